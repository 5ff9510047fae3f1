//! A server that is a command: a child process with little of our environment, which cannot outlive us.

use std::path::Path;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use braid_base::error::{Context, Result};
use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::{ChildStdin, Command};
use tokio::task::JoinHandle;
use tokio_util::io::InspectReader;

use super::{Tap, environment};
use crate::server::Server;

/// What it may write between the start of one call and the next.
const ALLOWANCE: usize = 64 << 20;
const KEPT_OF_STDERR: usize = 128 << 10;
const SHOWN_OF_STDERR: usize = 5;

pub struct Child {
    process: tokio::process::Child,
    state: Arc<Mutex<State>>,
    stderr: JoinHandle<()>,
}

struct State {
    /// Closing this pipe kills the child and all that it started. The system closes it if we die.
    leash: Option<ChildStdin>,
    written: usize,
    stderr: Vec<u8>,
}

impl State {
    fn count(&mut self, bytes: &[u8]) {
        self.written += bytes.len();
        if self.written > ALLOWANCE {
            self.leash = None;
        }
    }
}

impl Child {
    /// The child, with its stdout and stdin.
    pub fn spawn(
        words: &[String],
        folder: &Path,
        server: &Server,
        person: &str,
        tap: Tap,
    ) -> Result<(Self, (impl AsyncRead + use<>, ChildStdin))> {
        let program = &words[0];
        let mut command = Command::new(program);
        command.args(words[1..].iter().map(|word| word.replace("{person}", person)));
        command.env_clear().envs(environment::inherited());
        command.envs(server.given_secrets());
        // Any other folder might hold another project than the one that was meant.
        command.current_dir(if folder.is_dir() { folder } else { Path::new("/") });
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
        let leash = tie(&mut command)?;
        let mut process = command.spawn().context(format_args!("cannot run {program}"))?;
        let pipes = process.stdin.take().zip(process.stdout.take()).zip(process.stderr.take());
        let ((stdin, stdout), mut stderr) = pipes.expect("all three were piped");

        let state = Arc::new(Mutex::new(State { leash, written: 0, stderr: Vec::new() }));
        let (for_stdout, for_stderr) = (state.clone(), state.clone());
        let stderr = tokio::spawn(async move {
            let mut buffer = [0; 4096];
            while let Ok(count @ 1..) = stderr.read(&mut buffer).await {
                let mut state = for_stderr.lock();
                state.count(&buffer[..count]);
                state.stderr.extend(&buffer[..count]);
                if state.stderr.len() > 2 * KEPT_OF_STDERR {
                    state.stderr.drain(..KEPT_OF_STDERR);
                }
            }
        });
        let stdout = InspectReader::new(stdout, move |bytes: &[u8]| {
            tap.hear(bytes);
            for_stdout.lock().count(bytes);
        });
        Ok((Self { process, state, stderr }, (stdout, stdin)))
    }

    pub fn renew_allowance(&self) {
        self.state.lock().written = 0;
    }

    pub async fn exit(mut self) {
        self.process.wait().await.ok();
    }

    /// Ends a child that has failed, and returns what it last wrote to stderr, for the caller to redact.
    pub async fn last_words(&mut self) -> Option<String> {
        let is_flood = self.state.lock().leash.take().is_none() && cfg!(unix);
        tokio::time::timeout(Duration::from_millis(200), &mut self.stderr).await.ok();
        if is_flood {
            return Some(format!("it was stopped for writing over {} MiB", ALLOWANCE >> 20));
        }
        let text = String::from_utf8_lossy(&self.state.lock().stderr).into_owned();
        // Only whole lines, so that no secret is cut in two and so missed.
        let lines: Vec<_> = text.trim_end().lines().filter(|line| line.len() < 1000).collect();
        let shown = lines[lines.len().saturating_sub(SHOWN_OF_STDERR)..].join("\n");
        (!shown.is_empty()).then(|| format!("its stderr ends: {shown}"))
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.state.lock().leash = None;
    }
}

/// Puts the command in a process group with a shell, which kills the group when its stdin closes.
#[cfg(unix)]
fn tie(command: &mut Command) -> Result<Option<ChildStdin>> {
    let mut keeper = Command::new("/bin/sh");
    keeper.args(["-c", "trap '' HUP INT TERM; read _; kill -s KILL 0"]).env_clear().process_group(0);
    let mut keeper = keeper.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    command.process_group(keeper.id().unwrap_or(0).cast_signed());
    Ok(keeper.stdin.take())
}

#[cfg(not(unix))]
fn tie(_: &mut Command) -> Result<Option<ChildStdin>> {
    Ok(None)
}
