//! A server that is a command. It runs as a [`Child`] process, which gets little of our environment and cannot outlive
//! this process.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use braid_system::platform::{self, KillSwitch, Process, ProcessTree};
use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::{ChildStderr, ChildStdin, Command};
use tokio::task::JoinHandle;
use tokio::time::timeout;
use tokio_util::io::InspectReader;

use super::environment;
use super::error::UpstreamError;
use super::recorder::ListingRecorder;
use crate::model::server::Server;

/// How much a child may write, to stdout and stderr together, between the start of one call and the next.
const OUTPUT_ALLOWANCE_MIB: usize = 64;
const OUTPUT_ALLOWANCE_BYTES: usize = OUTPUT_ALLOWANCE_MIB << 20;

/// At least this much of the end of a child's stderr is kept.
const KEPT_STDERR_BYTES: usize = 128 << 10;
/// How many of its last lines an error shows.
const SHOWN_STDERR_LINES: usize = 5;
/// A line this long is left out. To shorten it might cut a secret in two, which the redactor would then miss.
const TOO_LONG_LINE_BYTES: usize = 1000;
/// How long to wait for the rest of a killed child's stderr.
const STDERR_DRAIN_TIMEOUT: Duration = Duration::from_millis(200);

/// A running command. Dropping it kills the process, and all that the process started.
pub struct Child {
    process: Process,
    supervision: Arc<Mutex<Supervision>>,
    stderr_reader: JoinHandle<()>,
}

/// What the readers of a child's stdout and stderr share.
struct Supervision {
    /// `None` once the child has been killed.
    kill_switch: Option<KillSwitch>,
    /// How much of its allowance the child has used.
    bytes_written: usize,
    stderr_tail: Vec<u8>,
}

impl Supervision {
    /// Kills the child and all that it started.
    fn kill_process_tree(&mut self) {
        self.kill_switch = None;
    }

    /// Counts output against the allowance, and kills a child that has gone over it.
    fn count_output(&mut self, bytes: &[u8]) {
        self.bytes_written += bytes.len();
        if self.bytes_written > OUTPUT_ALLOWANCE_BYTES {
            self.kill_process_tree();
        }
    }

    /// Adds to the tail of stderr. Old output is dropped in large steps, so that the rest is seldom moved.
    fn keep_stderr(&mut self, bytes: &[u8]) {
        self.stderr_tail.extend(bytes);
        if self.stderr_tail.len() > 2 * KEPT_STDERR_BYTES {
            self.stderr_tail.drain(..KEPT_STDERR_BYTES);
        }
    }
}

impl Child {
    /// Starts a server's command. Returns the child, and its stdout and stdin as the pair that rmcp takes.
    ///
    /// `words` is the program and then its arguments. All that is read from stdout is also shown to `recorder`.
    pub fn spawn(
        words: &[String],
        folder: &Path,
        server: &Server,
        caller_name: &str,
        recorder: ListingRecorder,
    ) -> Result<(Self, (impl AsyncRead + use<>, ChildStdin)), UpstreamError> {
        let command = build_command(words, folder, server, caller_name);
        let program = &words[0];
        let ProcessTree { root: process, kill_switch, stdin, stdout, stderr } =
            platform::spawn_tree(command, platform::Ending::Kill)
                .map_err(|error| UpstreamError::Failed(format!("cannot run {program}: {error}")))?;

        let supervision = Supervision { kill_switch: Some(kill_switch), bytes_written: 0, stderr_tail: Vec::new() };
        let supervision = Arc::new(Mutex::new(supervision));
        let stderr_reader = tokio::spawn(read_stderr(stderr, supervision.clone()));

        let stdout_supervision = supervision.clone();
        let stdout = InspectReader::new(stdout, move |bytes: &[u8]| {
            recorder.record_bytes(bytes);
            stdout_supervision.lock().count_output(bytes);
        });
        Ok((Self { process, supervision, stderr_reader }, (stdout, stdin)))
    }

    /// Starts the count of the child's output again from zero. A child that writes too much between resets is killed.
    pub fn reset_output_allowance(&self) {
        self.supervision.lock().bytes_written = 0;
    }

    pub async fn wait_for_exit(mut self) {
        self.process.wait().await.ok();
    }

    /// Kills a child that has failed, and returns what is known of the cause: that it wrote too much, or else the last
    /// lines of its stderr.
    ///
    /// The text may contain secrets, so the caller must redact it.
    pub async fn kill_and_explain(&mut self) -> Option<String> {
        // If the child has been killed already, `count_output` did it.
        let wrote_too_much = self.supervision.lock().kill_switch.is_none();
        self.supervision.lock().kill_process_tree();
        let _ = timeout(STDERR_DRAIN_TIMEOUT, &mut self.stderr_reader).await;

        if wrote_too_much {
            return Some(format!("it was stopped for writing over {OUTPUT_ALLOWANCE_MIB} MiB"));
        }
        let last_lines = last_lines(&self.supervision.lock().stderr_tail);
        if last_lines.is_empty() { None } else { Some(format!("its stderr ends: {last_lines}")) }
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.supervision.lock().kill_process_tree();
    }
}

/// Prepares a server's command. `words` is the program and then its arguments, in which `{person}` is replaced by the
/// caller's name.
///
/// The command's environment has only the server's secrets and a fixed list of our own variables.
fn build_command(words: &[String], folder: &Path, server: &Server, caller_name: &str) -> Command {
    // If the command's folder is gone, it runs in `/`. Any other folder might hold a project that the owner did not
    // mean to share.
    let working_folder = if folder.is_dir() { folder } else { Path::new("/") };

    let mut command = Command::new(platform::find_program(&words[0], working_folder));
    command.current_dir(working_folder);
    for argument in &words[1..] {
        command.arg(argument.replace("{person}", caller_name));
    }

    command.env_clear();
    command.envs(environment::inherited_variables());
    command.envs(server.given_secrets());
    command
}

/// Reads a child's stderr until it closes.
async fn read_stderr(mut stderr: ChildStderr, supervision: Arc<Mutex<Supervision>>) {
    let mut buffer = [0; 4096];
    loop {
        let bytes = match stderr.read(&mut buffer).await {
            Ok(0) | Err(_) => return,
            Ok(count) => &buffer[..count],
        };
        let mut supervision = supervision.lock();
        supervision.count_output(bytes);
        supervision.keep_stderr(bytes);
    }
}

/// The last few lines of a child's output, leaving out any that is too long.
fn last_lines(output: &[u8]) -> String {
    let text = String::from_utf8_lossy(output);
    let lines: Vec<_> = text.trim_end().lines().filter(|line| line.len() < TOO_LONG_LINE_BYTES).collect();
    let first_shown = lines.len().saturating_sub(SHOWN_STDERR_LINES);
    lines[first_shown..].join("\n")
}
