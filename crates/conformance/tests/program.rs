//! Tests `braid-conformance` as an implementer uses it: from a folder of their own, with no checkout.
//!
//! A shell script stands in for the implementation, so these tests need no braid.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use rustix::fs::{Mode, OFlags};
use rustix::process::{Pid, Signal, kill_process_group};
use rustix::pty::{self, OpenptFlags};
use tempfile::TempDir;

/// The implementation: it prints its arguments.
const ECHOING_SCRIPT: &str = "#!/bin/sh\necho \"$@\"\n";

const SMALL_SPEC: &str = "| ECHO-1 | core | It echoes |\n| ECHO-2 | sync | It shouts |\n";
const SMALL_SCHEMA: &str = r#"{"required": ["colour"]}"#;
/// The script passes the first scenario and fails the second.
const SMALL_FEATURE: &str = r#"Feature: Echo

  @core @ECHO-1
  Scenario: It echoes
    When I run `braid hello`
    Then the output is "hello"

  @sync @ECHO-2
  Scenario: It shouts
    When I run `braid hello`
    Then the output is "HELLO"
"#;

/// An implementer's folder, with the script as `my-braid` and a suite of two scenarios in `small`.
struct Project {
    folder: TempDir,
}

/// What a run of the program gave.
struct Run {
    exit_code: i32,
    stdout: String,
    stderr: String,
}

impl Project {
    fn new() -> Self {
        let project = Self { folder: TempDir::new().unwrap() };
        project.write("small/spec/echo.md", SMALL_SPEC);
        project.write("small/spec/strand.schema.json", SMALL_SCHEMA);
        project.write("small/features/echo.feature", SMALL_FEATURE);
        project.write_script("my-braid");
        project
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    /// A child process makes the copy. If this process had the script open for writing while another test started a
    /// command, running the script could fail with "Text file busy".
    fn write_script(&self, name: &str) {
        self.write("script.txt", ECHOING_SCRIPT);
        let copied = Command::new("cp").arg(self.path("script.txt")).arg(self.path(name)).status().unwrap();
        assert!(copied.success());
        fs::set_permissions(self.path(name), fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// Adds a core scenario with these steps to the small suite.
    fn add_scenario(&self, title: &str, steps: &str) {
        let feature = format!("Feature: More\n\n  @core @ECHO-1\n  Scenario: {title}\n{steps}\n");
        self.write("small/features/more.feature", &feature);
    }

    /// The program in this folder, with none of the caller's settings. `arguments` are split as a shell would.
    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_braid-conformance"));
        command.args(shlex::split(arguments).unwrap()).current_dir(self.folder.path());
        for variable in ["BRAID_UNDER_TEST", "BRAID_RELAY_COMMAND", "BRAID_KNOWN_FAILURES"] {
            command.env_remove(variable);
        }
        command
    }

    fn run(&self, arguments: &str) -> Run {
        Run::of(&mut self.command(arguments))
    }
}

impl Run {
    fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        Self {
            exit_code: output.status.code().unwrap(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    /// Checks the exit code, and that stdout or stderr holds each of `fragments`.
    #[track_caller]
    fn assert(&self, exit_code: i32, fragments: &[&str]) {
        let printed = format!("{}{}", self.stdout, self.stderr);
        assert_eq!(self.exit_code, exit_code, "{printed}");
        for fragment in fragments {
            assert!(printed.contains(fragment), "no {fragment:?} in:\n{printed}");
        }
    }
}

#[test]
fn the_embedded_suite_runs_from_any_folder() {
    let run = Project::new().run("./my-braid --tags @core 'A whole session never shows it [2025-11-25]'");

    // The one failure also shows that the embedded features and spec agree.
    run.assert(1, &["FAILED secret.feature:", "init wrote no doc id", "SECRET-2", "\n0 passed, 1 failed\n"]);
}

#[test]
fn the_embedded_suite_has_the_scenarios_of_the_checkout() {
    let project = Project::new();
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let one_scenario = "./my-braid 'A whole session never shows it [2025-11-25]'";

    let embedded = project.run(one_scenario);
    let from_checkout = Run::of(project.command(one_scenario).arg("--suite").arg(checkout));

    // The table counts every requirement of the spec.
    let table = |run: &Run| run.stdout.split_once("Profile").unwrap().1.to_owned();
    assert_eq!(table(&embedded), table(&from_checkout));
}

#[test]
fn a_run_that_passes_exits_with_0() {
    let run = Project::new().run("./my-braid --suite small --tags @core");

    run.assert(0, &["core                1 of 1            1 of 1        0  none", "\n1 passed, 0 failed\n"]);
}

#[test]
fn a_failure_exits_with_1_and_names_its_requirement() {
    let run = Project::new().run("./my-braid --suite small");

    let failure = "FAILED echo.feature:9: It shouts\n  @sync @ECHO-2\n  Then the output is \"HELLO\"";
    run.assert(1, &[failure, "0  ECHO-2\n", "\n1 passed, 1 failed\n"]);
}

#[test]
fn scenarios_are_chosen_by_name_and_by_place() {
    let project = Project::new();

    for selection in ["echoes", "--skip shouts", "echo.feature:4:", "--tags 'not @ECHO-2' --test-threads 1"] {
        project.run(&format!("./my-braid --suite small {selection}")).assert(0, &["\n1 passed, 0 failed\n"]);
    }
}

#[test]
fn a_run_that_selects_nothing_fails() {
    Project::new().run("./my-braid --suite small whispers").assert(1, &["FAILED no scenario was selected"]);
}

#[test]
fn records_are_held_to_the_schema_of_the_chosen_suite() {
    let project = Project::new();
    // The script echoes this JSON. The runner takes an object with a title and more than four keys for a record.
    project.add_scenario("A record", r#"When I run `braid '{"title": "T", "a": 1, "b": 2, "c": 3, "d": 4}'`"#);

    project.run("./my-braid --suite small record").assert(1, &["breaks the strand schema", "colour"]);
}

#[test]
fn a_suite_that_disagrees_with_its_spec_fails() {
    let project = Project::new();
    project.write("small/spec/more.md", "| ECHO-3 | core | It whispers |\n");

    project.run("./my-braid --suite small --tags @core").assert(1, &["FAILED ECHO-3 has no @core scenario"]);
}

#[test]
fn a_step_that_the_program_does_not_know_fails() {
    let project = Project::new();
    project.add_scenario("A new step", "When pigs fly");

    project.run("./my-braid --suite small step").assert(1, &["needs exactly one definition of: When pigs fly"]);
}

#[test]
fn a_suite_that_cannot_be_read_is_named() {
    let project = Project::new();
    project.run("./my-braid --suite nowhere").assert(1, &["error: nowhere is not a copy of the suite"]);

    project.write("small/features/bad.feature", "This is prose.\n");
    project.run("./my-braid --suite small").assert(1, &["error: small/features/bad.feature is not Gherkin"]);

    fs::remove_file(project.path("small/features/bad.feature")).unwrap();
    project.write("small/spec/strand.schema.json", "{");
    project.run("./my-braid --suite small").assert(1, &["strand.schema.json is not a JSON Schema"]);
}

#[test]
fn a_binary_that_cannot_run_is_named_before_any_scenario() {
    let project = Project::new();

    let missing = project.run("./no-braid");
    missing.assert(1, &["error: there is no file", "no-braid"]);
    assert_eq!(missing.stdout, "");

    project.run("small").assert(1, &["error: there is no file"]);
    project.run("script.txt").assert(1, &["script.txt is not executable"]);
}

#[test]
fn a_usage_error_exits_with_2() {
    let project = Project::new();

    project.run("").assert(2, &["give the path of the braid to test"]);
    project.run("./my-braid --tags '@core and'").assert(2, &["--tags"]);
    project.run("./my-braid --test-threads 0").assert(2, &["--test-threads"]);
}

#[test]
fn the_variable_names_the_binary_unless_the_command_line_does() {
    let project = Project::new();

    let mut without_argument = project.command("--suite small --tags @core");
    Run::of(without_argument.env("BRAID_UNDER_TEST", "my-braid")).assert(0, &["1 passed"]);

    let mut with_argument = project.command("./my-braid --suite small --tags @core");
    Run::of(with_argument.env("BRAID_UNDER_TEST", "no-braid")).assert(0, &["1 passed"]);
}

#[test]
fn known_failures_are_excused() {
    let project = Project::new();
    let mut command = project.command("./my-braid --suite small");
    command.env("BRAID_KNOWN_FAILURES", "known.txt");
    Run::of(&mut command).assert(1, &["error: cannot read known.txt"]);

    project.write("known.txt", "echo.feature: It shouts\n");
    Run::of(&mut command).assert(0, &["1 passed, 0 failed, 1 known to fail"]);
}

#[test]
fn the_relay_command_can_be_replaced() {
    let project = Project::new();
    project.add_scenario("A relay", "Given a relay");
    let mut command = project.command("./my-braid --suite small relay");

    command.env("BRAID_RELAY_COMMAND", "sh -c 'echo my own relay >&2'");
    Run::of(&mut command).assert(1, &["the relay ended: my own relay"]);

    command.env("BRAID_RELAY_COMMAND", "sh -c 'echo");
    Run::of(&mut command).assert(1, &["error: BRAID_RELAY_COMMAND is not a command line"]);
}

#[test]
fn junit_is_written_only_if_asked_for() {
    let project = Project::new();
    let file_count = || fs::read_dir(project.folder.path()).unwrap().count();

    let count_before = file_count();
    project.run("./my-braid --suite small");
    assert_eq!(file_count(), count_before);

    project.run("./my-braid --suite small --junit results.xml");
    let xml = fs::read_to_string(project.path("results.xml")).unwrap();
    assert!(xml.contains(r#"<testsuite name="sync" tests="1" failures="1" skipped="0">"#), "{xml}");

    project.run("./my-braid --suite small --tags @core --junit nowhere/results.xml").assert(1, &["cannot write"]);
}

#[test]
fn the_self_check_wraps_the_given_binary() {
    let run = Project::new().run("./my-braid --self-check");

    // The script is no braid, so every check fails, and quotes what the script printed.
    run.assert(1, &["FAILED self-check: braid-that-leaks fails SECRET-2", "last output: init --name demo"]);
}

#[test]
fn a_log_gets_a_plain_line_of_progress_for_each_tenth() {
    let project = Project::new();
    let examples: String = (1..=30).map(|number| format!("      | {number} |\n")).collect();
    let outline = "Feature: Many\n  @core @ECHO-1\n  Scenario Outline: Many\n    When I run `braid <n>`\n";
    project.write("small/features/many.feature", &format!("{outline}    Examples:\n      | n |\n{examples}"));

    let run = project.run("./my-braid --suite small many.feature");

    run.assert(0, &["running 30 scenarios against /"]);
    for tenth in 1..=10 {
        let line_end = format!("] {} of 30 done ({tenth}0%), 0 failed\n", tenth * 3);
        assert!(run.stderr.contains(&line_end), "{}", run.stderr);
    }
    assert!(run.stderr.lines().count() < 30, "{}", run.stderr);
    assert!(!run.stderr.contains(['\r', '\x1b']));
    assert!(!run.stdout.contains(" done "));
}

#[test]
fn a_terminal_gets_one_line_of_progress_that_is_erased_for_other_output() {
    const ERASE_LINE: &str = "\r\x1b[K";
    let project = Project::new();
    let mut command = project.command("./my-braid --suite small --test-threads 1");
    command.env("TERM", "xterm");

    let shown = run_on_terminal(command);

    for count in ["0 of 2 done (0%)", "1 of 2 done (50%)", "2 of 2 done (100%), 1 failed"] {
        assert!(shown.contains(count), "{shown:?}");
    }
    // Only the text after a line's last erasure stays on the screen.
    let screen: Vec<_> = shown.split("\r\n").map(|line| line.rsplit(ERASE_LINE).next().unwrap()).collect();
    assert!(screen.contains(&"FAILED echo.feature:9: It shouts"), "{screen:?}");
    assert!(screen.iter().all(|line| !line.contains(" done ")), "{screen:?}");
}

/// Runs `command` with a new pseudo-terminal as its stdout and stderr, and returns all that it wrote there.
fn run_on_terminal(mut command: Command) -> String {
    let controller = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
    pty::grantpt(&controller).unwrap();
    pty::unlockpt(&controller).unwrap();
    let device_path = pty::ptsname(&controller, Vec::new()).unwrap();
    let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
    let device = rustix::fs::open(device_path, flags, Mode::empty()).unwrap();

    command.stdin(Stdio::null()).stdout(device.try_clone().unwrap()).stderr(device);
    let mut child = command.spawn().unwrap();
    // `command` holds this process's copies of the device. The read below ends only once they are closed.
    drop(command);

    // On Linux the read ends with an error when the device is closed. `shown` keeps what was read before that.
    let mut shown = Vec::new();
    let _ = File::from(controller).read_to_end(&mut shown);
    child.wait().unwrap();
    String::from_utf8(shown).unwrap()
}

#[test]
fn a_failure_names_the_last_command_and_quotes_the_requirement() {
    let run = Project::new().run("./my-braid --suite small");

    run.assert(1, &["last command: braid hello\n", "last status: success\n", "ECHO-2 requires: It shouts\n"]);
    assert!(!run.stdout.contains("ECHO-1 requires"), "{}", run.stdout);
}

#[test]
fn a_name_or_tag_that_matches_nothing_is_warned_of() {
    let run = Project::new().run("./my-braid --suite small --tags '@core or @snyc' echoes whispers");

    run.assert(0, &["warning: the tag @snyc matches no", "warning: the name \"whispers\" matches no"]);
    assert_eq!(run.stderr.matches("warning:").count(), 2, "{}", run.stderr);
}

#[test]
fn a_log_gets_progress_while_no_scenario_ends() {
    let project = Project::new();
    project.add_scenario("It is slow", "    When I run `sleep 50`");
    let mut command = project.command("./my-braid --suite small slow");
    let mut runner = command.stdout(Stdio::null()).stderr(Stdio::piped()).process_group(0).spawn().unwrap();

    let mut lines = BufReader::new(runner.stderr.take().unwrap()).lines();
    let line_after_the_announcement = lines.nth(1).unwrap().unwrap();
    kill_process_group(Pid::from_child(&runner), Signal::KILL).unwrap();
    runner.wait().unwrap();

    assert!(line_after_the_announcement.contains("0 of 1 done"), "{line_after_the_announcement}");
}
