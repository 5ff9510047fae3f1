//! A project with its own home folder, and the real binary to run in it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use assert_cmd::assert::{Assert, OutputAssertExt};
use serde_json::{Value, json};
use tempfile::TempDir;

pub const BRAID: &str = env!("CARGO_BIN_EXE_braid");

pub struct Project {
    home: TempDir,
}

impl Project {
    /// A folder with no skein.
    pub fn empty() -> Self {
        let project = Self { home: TempDir::new().unwrap() };
        fs::create_dir(project.folder()).unwrap();
        project
    }

    pub fn new() -> Self {
        let project = Self::empty();
        project.ok(&["init"]);
        project
    }

    pub fn with(records: impl IntoIterator<Item = Value>) -> Self {
        let project = Self::new();
        project.write_jsonl("seed.jsonl", records);
        project.ok(&["import", "seed.jsonl"]);
        project
    }

    pub fn home(&self) -> PathBuf {
        self.home.path().canonicalize().unwrap()
    }

    pub fn folder(&self) -> PathBuf {
        self.home().join("demo")
    }

    pub fn write_jsonl(&self, name: &str, records: impl IntoIterator<Item = Value>) {
        let lines: String = records.into_iter().map(|record| format!("{record}\n")).collect();
        fs::write(self.folder().join(name), lines).unwrap();
    }

    /// Any program, started in the project with nothing of the caller's environment but `PATH`.
    pub fn program(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        command.env("HOME", self.home()).env("BRAID_AUTHOR", "tester");
        command.current_dir(self.folder()).stdin(Stdio::null());
        command
    }

    pub fn braid(&self, args: &[&str]) -> Command {
        let mut command = self.program(BRAID);
        command.args(args);
        command
    }

    /// The stdout of a command that must succeed.
    pub fn ok(&self, args: &[&str]) -> String {
        stdout(&self.braid(args).assert().success())
    }

    pub fn json(&self, args: &[&str]) -> Value {
        serde_json::from_str(&self.ok(&[args, &["--json"]].concat())).unwrap()
    }

    pub fn export(&self) -> Vec<Value> {
        self.ok(&["export"]).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// Each command, from `braid` down, with its help.
    pub fn every_help(&self) -> Vec<(String, String)> {
        let (mut all, mut commands) = (Vec::new(), vec!["braid".to_owned()]);
        while let Some(command) = commands.pop() {
            let help = self.ok(&command.split(' ').skip(1).chain(["--help"]).collect::<Vec<_>>());
            let listed =
                help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
            let names: Vec<_> = listed.filter_map(|line| line.split_whitespace().next()).collect();
            commands.extend(names.iter().rev().filter(|name| **name != "help").map(|name| format!("{command} {name}")));
            all.push((command, help));
        }
        all
    }

    pub fn database(&self) -> PathBuf {
        Path::new(self.json(&["config"])["store"].as_str().unwrap()).join("skein.db")
    }

    /// Sends each request to `braid mcp` after the opening, and returns the replies in order.
    pub fn mcp(&self, flags: &[&str], requests: &[(&str, Value)]) -> Vec<Value> {
        let opening = json!({
            "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}
        });
        let mut input = String::new();
        for (id, (method, params)) in [("initialize", opening)].iter().chain(requests).enumerate() {
            input += &format!("{}\n", json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}));
        }
        let mut server = assert_cmd::Command::from_std(self.braid(&[&["mcp"], flags].concat()));
        let output = stdout(&server.write_stdin(input).assert().success());
        let mut replies: Vec<Value> = output.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        replies.sort_by_key(|reply| reply["id"].as_u64());
        assert_eq!(replies.len(), requests.len() + 1, "{output}");
        replies.into_iter().map(|reply| reply["result"].clone()).collect()
    }
}

/// A file system of 1 MB that holds a project's data and state folders. Mounting it needs root.
pub struct SmallDisk(pub PathBuf);

impl SmallDisk {
    pub fn under(project: &Project) -> Self {
        let disk = Self(project.home().join(".local"));
        fs::create_dir(&disk.0).unwrap();
        disk.mount("size=1m");
        disk
    }

    pub fn mount(&self, options: &str) {
        Command::new("mount").args(["-t", "tmpfs", "-o", options, "tmpfs"]).arg(&self.0).assert().success();
    }
}

impl Drop for SmallDisk {
    fn drop(&mut self) {
        Command::new("umount").arg(&self.0).status().ok();
    }
}

pub fn stdout(outcome: &Assert) -> String {
    String::from_utf8(outcome.get_output().stdout.clone()).unwrap().trim_end().to_owned()
}

/// The stderr of a command that must be refused.
pub fn refusal(command: &mut Command) -> String {
    String::from_utf8(command.assert().code(1).get_output().stderr.clone()).unwrap()
}

#[track_caller]
pub fn assert_mentions(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in {text:?}");
    }
}
