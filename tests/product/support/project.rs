//! A project with its own home folder, and the real binary to run in it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use rusqlite::Connection;
use serde_json::Value;
use tempfile::TempDir;

use super::mcp;
use super::output::{json_lines, stdout_of};
use super::paths::BRAID;

/// A folder named `demo`, in a temporary home folder. Each project stands for a separate machine.
pub struct Project {
    home: TempDir,
    /// Environment variables for each of its commands.
    pub(super) variables: Vec<(&'static str, String)>,
}

/// What `COMMAND --help` prints.
pub struct HelpPage {
    /// The command in full, such as `braid dep add`.
    pub command: String,
    pub text: String,
}

/// Making a project.
impl Project {
    /// A project with no skein.
    pub fn empty() -> Self {
        let project = Self { home: TempDir::new().unwrap(), variables: Vec::new() };
        fs::create_dir(project.folder()).unwrap();
        project
    }

    /// A project with a new skein, which has no relay.
    pub fn with_skein() -> Self {
        let project = Self::empty();
        project.run(&["init"]);
        project
    }

    /// A project whose skein has imported `records`. They stay in the file `seed.jsonl`.
    pub fn with_strands(records: impl IntoIterator<Item = Value>) -> Self {
        let project = Self::with_skein();
        project.write_jsonl("seed.jsonl", records);
        project.run(&["import", "seed.jsonl"]);
        project
    }

    /// Makes a node for tool sharing in this project's home folder.
    pub fn init_node(&self, name: &str, relay_url: &str) {
        self.run(&["node", "init", "--name", name, "--relay", relay_url]);
    }
}

/// A project's files.
impl Project {
    pub fn home(&self) -> PathBuf {
        self.home.path().canonicalize().unwrap()
    }

    /// The folder in which commands run.
    pub fn folder(&self) -> PathBuf {
        self.home().join("demo")
    }

    /// The folder that holds the skein's store.
    pub fn store_folder(&self) -> PathBuf {
        let config = self.run_json(&["config"]);
        config["store"].as_str().unwrap().into()
    }

    /// The store's SQLite file.
    pub fn store_file(&self) -> PathBuf {
        self.store_folder().join("skein.db")
    }

    /// Opens the store with SQLite itself, so that a test can read, lock or damage it behind braid's back.
    pub fn open_store(&self) -> Connection {
        Connection::open(self.store_file()).unwrap()
    }

    /// The folder that holds the node's store.
    pub fn node_folder(&self) -> PathBuf {
        self.home().join(".local/share/braid/node")
    }

    pub fn read_file(&self, name: &str) -> String {
        fs::read_to_string(self.folder().join(name)).unwrap()
    }

    pub fn write_file(&self, name: &str, contents: &str) {
        fs::write(self.folder().join(name), contents).unwrap();
    }

    /// Writes a file with one record on each line.
    pub fn write_jsonl(&self, name: &str, records: impl IntoIterator<Item = Value>) {
        let lines: String = records.into_iter().map(|record| format!("{record}\n")).collect();
        self.write_file(name, &lines);
    }
}

/// Commands that a test may change before it runs them.
impl Project {
    /// A command for any program. It runs in the project, with nothing of the test's environment but `PATH`.
    pub fn program(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.env_clear();
        if let Some(path) = std::env::var_os("PATH") {
            command.env("PATH", path);
        }
        command.env("HOME", self.home()).env("BRAID_AUTHOR", "tester");
        command.envs(self.variables.clone());
        command.current_dir(self.folder()).stdin(Stdio::null());
        command
    }

    /// The command `braid ARGS`.
    pub fn braid(&self, args: &[&str]) -> Command {
        let mut command = self.program(BRAID);
        command.args(args);
        command
    }

    /// The command `braid ARGS`, under the limit that `ulimit OPTION` sets. It leaves no core dump.
    pub fn braid_under_ulimit(&self, option: &str, args: &[&str]) -> Command {
        // With SIGXFSZ ignored, a write past a file size limit fails as it would on a full disk, and kills nothing.
        let script = format!(r#"trap "" XFSZ; ulimit -c 0; ulimit {option}; exec "$@""#);
        let mut command = self.program("sh");
        command.args(["-c", &script, "sh", BRAID]).args(args);
        command
    }
}

/// Commands that run at once, and must succeed.
impl Project {
    /// Runs `braid ARGS`, and returns its stdout.
    #[track_caller]
    pub fn run(&self, args: &[&str]) -> String {
        stdout_of(&mut self.braid(args))
    }

    /// Runs `braid ARGS --json`, and parses its stdout.
    #[track_caller]
    pub fn run_json(&self, args: &[&str]) -> Value {
        let stdout = self.run(&[args, &["--json"]].concat());
        serde_json::from_str(&stdout).unwrap()
    }

    /// Runs `braid ARGS` with `input` on its stdin, and returns its stdout.
    #[track_caller]
    pub fn run_with_stdin(&self, args: &[&str], input: &str) -> String {
        let mut command = assert_cmd::Command::from_std(self.braid(args));
        let outcome = command.write_stdin(input).assert().success();
        String::from_utf8(outcome.get_output().stdout.clone()).unwrap()
    }

    /// The record of each strand.
    pub fn export(&self) -> Vec<Value> {
        json_lines(&self.run(&["export"]))
    }

    pub fn doc_id(&self) -> String {
        let secret = self.run_json(&["secret"]);
        secret["doc_id"].as_str().unwrap().to_owned()
    }

    /// Sends `initialize` to `braid mcp FLAGS`, and then each of `requests`, which are a method and its parameters.
    /// Returns the results in the same order, so that of `initialize` is first.
    pub fn run_mcp(&self, flags: &[&str], requests: &[(&str, Value)]) -> Vec<Value> {
        let mut input = format!("{}\n", mcp::request(0, "initialize", &mcp::initialize_params()));
        for (index, (method, params)) in requests.iter().enumerate() {
            input += &format!("{}\n", mcp::request(index + 1, method, params));
        }

        let output = self.run_with_stdin(&[&["mcp"], flags].concat(), &input);

        let mut replies = json_lines(&output);
        assert_eq!(replies.len(), requests.len() + 1, "{output}");
        replies.sort_by_key(|reply| reply["id"].as_u64());
        replies.iter().map(|reply| reply["result"].clone()).collect()
    }

    /// The help of every command, starting with `braid`. Each command is followed by its subcommands.
    pub fn help_pages(&self) -> Vec<HelpPage> {
        self.help_pages_below("braid")
    }

    /// The help of `command`, such as `braid dep`, and then that of all its subcommands.
    fn help_pages_below(&self, command: &str) -> Vec<HelpPage> {
        let mut args: Vec<_> = command.split(' ').skip(1).collect();
        args.push("--help");
        let text = self.run(&args);

        let mut pages = vec![HelpPage { command: command.to_owned(), text: text.clone() }];
        for name in subcommands_in(&text) {
            pages.extend(self.help_pages_below(&format!("{command} {name}")));
        }
        pages
    }
}

/// The names that a help page lists under `Commands:`, except `help`.
fn subcommands_in(help: &str) -> Vec<&str> {
    let after_heading = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let section = after_heading.take_while(|line| !line.is_empty());
    let names = section.filter_map(|line| line.split_whitespace().next());
    names.filter(|name| *name != "help").collect()
}
