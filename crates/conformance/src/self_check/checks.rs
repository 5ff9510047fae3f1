//! Each [`Check`] is a run of the suite against a faulty braid, and what must come of it.
//!
//! A faulty braid wraps a *sound* one, which has no faults, and breaks one behaviour. Each check runs two scenarios:
//! one that the fault must fail, and one that must still pass.

use std::os::unix::fs::symlink;
use std::path::{self, Path};
use std::{env, fs};

use futures_util::{StreamExt, stream};
use regex::Regex;
use tempfile::TempDir;
use tokio::process::Command;

use super::faults::{FAULTS, Fault, LEAK};
use super::faulty_braid::SOUND_BRAID_LINK;
use crate::runner::{Launcher, Report, Settings};

const CHECKS_AT_ONCE: usize = 3;

/// Runs every check, and adds each that fails to `report`.
pub async fn run(settings: &Settings, report: &mut Report) {
    let checks = all_checks();
    let runs = stream::iter(&checks).map(|check| async move { (check, check.run(settings).await) });

    let mut finished = runs.buffered(CHECKS_AT_ONCE);
    while let Some((check, result)) = finished.next().await {
        match result {
            Ok(()) => println!("self-check passed: {}", check.name),
            Err(reason) => {
                let quoted_reason = reason.replace('\n', "\n  | ");
                report.add_problem(format!("self-check: {}\n  {quoted_reason}", check.name));
            }
        }
    }
}

/// A run of a fault's two scenarios.
struct Check {
    name: String,
    fault: &'static Fault,
    /// The text of the run's file of known failures.
    known_failures: String,
    exit_code: i32,
    /// Regular expressions that must match what the run prints.
    output_patterns: Vec<String>,
    /// Regular expressions that must match its JUnit file.
    junit_patterns: Vec<&'static str>,
}

fn all_checks() -> Vec<Check> {
    let mut checks: Vec<Check> = FAULTS.iter().map(fault_is_caught).collect();
    checks.push(junit_is_complete());
    checks.extend(known_failure_checks());
    checks
}

/// The check that `fault` fails its scenario for the right reason, and that the summary shows its requirement as not
/// met.
fn fault_is_caught(fault: &'static Fault) -> Check {
    let scenario = regex::escape(fault.failing_scenario);
    let failure_text = regex::escape(fault.failure_text);
    let fails_for_the_fault = format!("(?s)FAILED [^\n]*{scenario}.*{failure_text}");
    // A row of the summary table: the profile, one of two scenarios passed, and last the requirements not met.
    let requirement_is_not_met = format!(r"(?m)^\w+ +1 of 2 .* {}(,|$)", fault.requirement);

    Check {
        name: format!("{} fails {}", fault.program_name, fault.requirement),
        fault,
        known_failures: String::new(),
        exit_code: 1,
        output_patterns: vec![fails_for_the_fault, requirement_is_not_met, "\n1 passed, 1 failed\n".into()],
        junit_patterns: Vec::new(),
    }
}

fn junit_is_complete() -> Check {
    Check {
        name: "JUnit holds each scenario, its requirements and its failure".into(),
        fault: &LEAK,
        known_failures: String::new(),
        exit_code: 1,
        output_patterns: vec!["1 passed, 1 failed".into()],
        junit_patterns: vec![
            r#"<testsuite name="core" tests="2" failures="1" skipped="0">"#,
            r#"classname="mcp-resources.feature" name="A strand is read .*</properties></testcase>"#,
            r#"value="SECRET-2".*<failure message="And I read &quot;braid://skein&quot;">"#,
        ],
    }
}

/// The checks of how a run treats known failures. Each one's file lists the scenario that `LEAK` fails, and one more
/// entry, which is the case that it tests.
fn known_failure_checks() -> [Check; 3] {
    let leak_and_entry = |entry: &str| format!("# It leaks.\n\nsecret.feature:1: {}\n{entry}", LEAK.failing_scenario);
    [
        Check {
            name: "a known failure is excused but not met, and one that did not run is not judged".into(),
            fault: &LEAK,
            known_failures: leak_and_entry("mcp-tiers.feature: The hints are honest"),
            exit_code: 0,
            output_patterns: vec!["(?s) SECRET-2\n.*1 passed, 0 failed, 1 known to fail".into()],
            junit_patterns: vec![r#"failures="0" skipped="1""#, r#"<skipped message="known failure">"#],
        },
        Check {
            name: "a known failure that passes fails the run".into(),
            fault: &LEAK,
            known_failures: leak_and_entry("mcp-resources.feature: A strand is read by its id or a fragment"),
            exit_code: 1,
            output_patterns: vec!["(?s)take it out of the known failures.*0 passed, 1 failed".into()],
            junit_patterns: vec![r#"failures="1" skipped="1""#],
        },
        Check {
            name: "a known failure that names no scenario fails the run".into(),
            fault: &LEAK,
            known_failures: leak_and_entry("secret.feature: A whole session never shows it [1999-01-01]"),
            exit_code: 1,
            output_patterns: vec!["(?s)names no scenario.*1 passed, 1 failed".into()],
            junit_patterns: vec![r#"<testsuite name="run" tests="1" failures="1">"#],
        },
    ]
}

impl Check {
    /// Starts the runner again, and checks its exit code, its output and its JUnit file. The error says how the run
    /// differed from what was expected.
    async fn run(&self, settings: &Settings) -> Result<(), String> {
        let folder = TempDir::new().unwrap();
        let junit_file = folder.path().join("junit.xml");
        let mut command = self.set_up_run(settings, folder.path());
        let output = command.arg("--junit").arg(&junit_file).output().await.unwrap();

        let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        if output.status.code() != Some(self.exit_code) {
            return Err(format!("it ended with {}:\n{printed}", output.status));
        }
        for pattern in &self.output_patterns {
            require_match(pattern, &printed)?;
        }

        let junit = fs::read_to_string(junit_file).unwrap_or_default();
        for pattern in &self.junit_patterns {
            require_match(pattern, &junit)?;
        }
        Ok(())
    }

    /// Puts the faulty braid and the known failures in `folder`, and returns the command that runs the two scenarios.
    fn set_up_run(&self, settings: &Settings, folder: &Path) -> Command {
        let runner = env::current_exe().unwrap();
        // The runner's executable acts as a faulty braid when it is started under the name of a fault.
        let faulty_braid = folder.join(self.fault.program_name);
        symlink(&runner, &faulty_braid).unwrap();
        symlink(path::absolute(&settings.sound_binary).unwrap(), folder.join(SOUND_BRAID_LINK)).unwrap();

        let known_failures_file = folder.join("known-failures");
        fs::write(&known_failures_file, &self.known_failures).unwrap();

        let mut command = Command::new(runner);
        match settings.launcher {
            Launcher::Program => command.arg(faulty_braid),
            Launcher::CargoTest => command.env("BRAID_UNDER_TEST", faulty_braid),
        };
        command.args([self.fault.failing_scenario, self.fault.passing_scenario]);
        // A scenario's twin has its title too.
        command.args(["--skip", ", over git"]);
        if let Some(suite_folder) = &settings.suite_folder {
            command.arg("--suite").arg(suite_folder);
        }
        command.env("BRAID_KNOWN_FAILURES", known_failures_file).env_remove("BRAID_RELAY_COMMAND");
        command
    }
}

fn require_match(pattern: &str, text: &str) -> Result<(), String> {
    if Regex::new(pattern).unwrap().is_match(text) {
        return Ok(());
    }
    Err(format!("nothing matches {pattern:?} in:\n{text}"))
}
