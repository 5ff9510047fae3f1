//! A `Machine` is one user's computer: a home folder, a project folder and an environment.

use std::{
    collections::BTreeMap,
    env, fs,
    net::{TcpListener, TcpStream},
    path::{self, Path, PathBuf},
    process::{ExitStatus, Output, Stdio},
    sync::LazyLock,
    time::Duration,
};

use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;
use tokio::{
    io::AsyncWriteExt,
    process::{Child, Command},
};

/// Turns a hang into a failure. No scenario that passes comes near it.
pub const DEADLINE: Duration = Duration::from_secs(60);

pub async fn in_time<T>(awaited: &str, work: impl Future<Output = T>) -> T {
    let result = tokio::time::timeout(DEADLINE, work).await;
    result.unwrap_or_else(|_| panic!("gave up waiting for {awaited}"))
}

/// The gap between two looks at a condition that is awaited.
pub async fn pause() {
    tokio::time::sleep(Duration::from_millis(10)).await;
}

/// A loopback URL that refuses connections for the whole run.
pub fn dead_sync_server() -> String {
    // The client end of an open connection does not listen, and keeps others off its port.
    static HELD: LazyLock<(TcpStream, TcpListener)> = LazyLock::new(|| {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let client = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
        (client, listener)
    });
    format!("ws://{}", HELD.0.local_addr().unwrap())
}

/// One of the runner's own variables. An empty one counts as unset.
pub fn setting(variable: &str) -> Option<String> {
    env::var_os(variable).map(|value| value.into_string().expect("UTF-8")).filter(|value| !value.is_empty())
}

/// The braid that was built with the runner.
pub static THIS_BUILD: std::sync::OnceLock<&str> = std::sync::OnceLock::new();

pub fn binary() -> PathBuf {
    path::absolute(setting("BRAID_UNDER_TEST").as_deref().unwrap_or(THIS_BUILD.get().unwrap())).unwrap()
}

#[derive(Debug)]
pub struct Machine {
    _root: TempDir,
    /// Only the machines of a scenario with a relay have names.
    pub name: Option<String>,
    pub home: PathBuf,
    pub project: PathBuf,
    pub working_directory: PathBuf,
    /// The scenario's changes to the standard environment; `None` unsets a variable.
    pub variables: BTreeMap<String, Option<String>>,
}

impl Default for Machine {
    fn default() -> Self {
        let root = TempDir::new().unwrap();
        let [home, project] = ["home", "project"].map(|name| {
            let folder = root.path().canonicalize().unwrap().join(name);
            fs::create_dir(&folder).unwrap();
            folder
        });
        Self { _root: root, name: None, home, working_directory: project.clone(), project, variables: BTreeMap::new() }
    }
}

impl Machine {
    /// A machine that syncs where its files say, and waits long enough for a relay on a busy computer.
    pub fn named(name: &str) -> Self {
        let variables = [("BRAID_AUTHOR", Some(name)), ("BRAID_SYNC_URL", None), ("BRAID_SYNC_TIMEOUT", Some("30"))];
        let variables = variables.map(|(variable, value)| (variable.into(), value.map(String::from))).into();
        Self { name: Some(name.into()), variables, ..Self::default() }
    }

    /// Resolves a path from the project folder, or after `~/` from the home folder.
    pub fn path(&self, name: &str) -> PathBuf {
        match name.strip_prefix("~/") {
            Some(rest) => self.home.join(rest),
            None => self.project.join(name),
        }
    }

    /// The bytes of each of its files.
    pub fn contents(&self) -> Vec<Vec<u8>> {
        [&self.project, &self.home].into_iter().flat_map(|folder| files(folder)).flat_map(fs::read).collect()
    }

    /// A command that sees nothing of what the scenario did to variables or the project folder.
    pub fn standard_command(&self, program: &str) -> Command {
        let mut command = Command::new(match program {
            "braid" => binary(),
            other => other.into(),
        });
        command
            .env_clear()
            .envs(env::var_os("PATH").map(|path| ("PATH", path)))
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

    /// A command as the scenario's user would start it.
    pub fn command(&self, words: &[String]) -> Command {
        let mut command = self.standard_command(&words[0]);
        command.args(&words[1..]).current_dir(&self.working_directory);
        for (name, value) in &self.variables {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        command
    }
}

/// Runs a command to its end, with `input` on its stdin.
pub async fn run(command: &mut Command, input: &str) -> Output {
    finish(command.spawn().expect("the program should start"), input).await
}

pub async fn finish(mut child: Child, input: &str) -> Output {
    let mut stdin = child.stdin.take().unwrap();
    // A program may rightly exit before it has read everything.
    let feed = async move { drop(stdin.write_all(input.as_bytes()).await) };
    let ((), output) = tokio::join!(feed, in_time("the exit", child.wait_with_output()));
    output.unwrap()
}

pub fn signal(child: &Child, signal: Signal) {
    let pid = child.id().and_then(|id| Pid::from_raw(id.try_into().ok()?));
    kill_process(pid.unwrap(), signal).unwrap();
}

pub async fn stop(mut child: Child, how: Signal) -> ExitStatus {
    signal(&child, how);
    in_time("the exit", child.wait()).await.unwrap()
}

/// Every file at or under `path`.
pub fn files(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flatten().flat_map(|entry| files(&entry.path())).collect(),
        Err(_) => path.is_file().then(|| path.into()).into_iter().collect(),
    }
}

/// Replaces the folder `to`, if there is one, with a copy of `from`.
pub async fn copy_folder(from: &Path, to: &Path) {
    drop(fs::remove_dir_all(to));
    assert!(Command::new("cp").arg("-Rp").args([from, to]).status().await.unwrap().success());
}
