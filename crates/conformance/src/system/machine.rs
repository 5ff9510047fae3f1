//! A [`Machine`] simulates one user's computer: a home folder, a project folder and an environment.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Stdio;
use std::{env, fs};

use tempfile::TempDir;
use tokio::process::Command;

use super::files::files_under;
use super::network::dead_sync_server;
use crate::context::RunContext;

/// One user's computer. Its folders are removed when it is dropped.
#[derive(Debug)]
pub struct Machine {
    _root: TempDir,
    /// Only the machines of a scenario with a relay have names.
    pub name: Option<String>,
    pub home: PathBuf,
    pub project: PathBuf,
    /// Where commands start. It is the project folder until a step changes it.
    pub working_directory: PathBuf,
    /// The scenario's changes to the standard environment. `None` unsets a variable.
    variables: BTreeMap<String, Option<String>>,
}

impl Default for Machine {
    fn default() -> Self {
        let root = TempDir::new().unwrap();
        // Scenarios compare paths with those that braid prints, which have no symbolic links.
        let real_root = root.path().canonicalize().unwrap();
        let home = real_root.join("home");
        let project = real_root.join("project");
        fs::create_dir(&home).unwrap();
        fs::create_dir(&project).unwrap();

        Self { _root: root, name: None, home, working_directory: project.clone(), project, variables: BTreeMap::new() }
    }
}

impl Machine {
    /// A machine for a scenario with a relay. Its name is also its author. It takes its sync server from its
    /// configuration files, and has a sync timeout that is long enough for a busy computer.
    pub fn named(name: &str) -> Self {
        let mut machine = Self { name: Some(name.to_owned()), ..Self::default() };
        machine.set_variable("BRAID_AUTHOR", name);
        machine.set_variable("BRAID_SYNC_TIMEOUT", "30");
        machine.unset_variable("BRAID_SYNC_URL");
        machine
    }

    /// The value that the scenario has given to an environment variable.
    pub fn variable(&self, name: &str) -> Option<&str> {
        self.variables.get(name)?.as_deref()
    }

    /// Sets an environment variable for later commands.
    pub fn set_variable(&mut self, name: &str, value: &str) {
        self.variables.insert(name.to_owned(), Some(value.to_owned()));
    }

    /// Removes a variable, even a standard one, from the environment of later commands.
    pub fn unset_variable(&mut self, name: &str) {
        self.variables.insert(name.to_owned(), None);
    }

    /// Resolves a path from the project folder or, after `~/`, from the home folder.
    pub fn path(&self, name: &str) -> PathBuf {
        match name.strip_prefix("~/") {
            Some(rest) => self.home.join(rest),
            None => self.project.join(name),
        }
    }

    /// The bytes of each of its files. A file that a running process has just removed is left out.
    pub fn file_contents(&self) -> Vec<Vec<u8>> {
        let files = [files_under(&self.project), files_under(&self.home)].concat();
        files.iter().filter_map(|file| fs::read(file).ok()).collect()
    }

    /// A command with the standard environment, which starts in the home folder. So it is not affected by the variables
    /// that the scenario has set, or by the files in the project folder. Its sync server refuses connections.
    ///
    /// The program `braid` stands for the binary under test.
    pub fn standard_command(&self, program: &str) -> Command {
        let mut command = match program {
            "braid" => Command::new(&RunContext::get().binary),
            other => Command::new(other),
        };

        command.env_clear();
        if let Some(search_path) = env::var_os("PATH") {
            command.env("PATH", search_path);
        }
        command
            .env("HOME", &self.home)
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("BRAID_AUTHOR", "tester")
            .env("BRAID_SYNC_URL", dead_sync_server())
            .env("BRAID_SYNC_TIMEOUT", "0.2")
            .current_dir(&self.home)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true);
        command
    }

    /// A command as the scenario's user would start it. The first word is the program.
    pub fn command(&self, words: &[String]) -> Command {
        let (program, arguments) = words.split_first().expect("a program");
        let mut command = self.standard_command(program);
        command.args(arguments).current_dir(&self.working_directory);

        for (name, value) in &self.variables {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        command
    }
}
