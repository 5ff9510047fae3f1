//! A [`Node`] is a machine's `braid node run`, which a scenario may start and stop many times.

use std::process::Output;

use rustix::process::Signal;
use tempfile::NamedTempFile;
use tokio::process::{Child, Command};

use crate::system::files::read_lossy;
use crate::system::process;
use crate::system::wait::wait_until;

/// A node's process, if it is running, and all that it has printed.
#[derive(Debug, Default)]
pub struct Node {
    process: Option<Child>,
    /// For each run, a file with both its stdout and its stderr.
    logs: Vec<NamedTempFile>,
}

impl Node {
    /// Whether it has been started and not stopped.
    pub fn is_started(&self) -> bool {
        self.process.is_some()
    }

    /// Starts `command`, and waits until it prints `node running`.
    pub async fn start(&mut self, mut command: Command) {
        assert!(!self.is_started(), "the node is running");
        let log = NamedTempFile::new().unwrap();
        let log_path = log.path().to_owned();
        let log_writer = log.reopen().unwrap();
        self.logs.push(log);

        command.stdout(log_writer.try_clone().unwrap()).stderr(log_writer);
        self.process = Some(process::start(&mut command));

        wait_until("the node to run", || {
            let is_ready = read_lossy(&log_path).contains("node running");
            if !is_ready {
                self.assert_alive();
            }
            is_ready
        })
        .await;
    }

    /// Signals the node and waits for its exit. The `stderr` of the result holds all that the node has printed, on both
    /// streams and in every run.
    pub async fn stop(&mut self, signal: Signal) -> Output {
        let running = self.process.take().expect("a running node");
        let status = process::stop(running, signal).await;
        Output { status, stdout: Vec::new(), stderr: self.printed().into() }
    }

    /// Kills the node if the scenario left it running. The scenario fails if the node has already ended by itself.
    pub async fn finish(&mut self) {
        if self.is_started() {
            self.assert_alive();
            self.stop(Signal::KILL).await;
        }
    }

    fn assert_alive(&mut self) {
        let started = self.process.as_mut().expect("a running node");
        assert!(process::is_running(started), "the node ended: {}", self.printed());
    }

    /// All that it has printed, in every run.
    pub fn printed(&self) -> String {
        self.logs.iter().map(|log| read_lossy(log.path())).collect()
    }
}
