//! A process that ends with its test, and a port for it to listen on.

use std::fmt::Display;
use std::fs;
use std::io::Write;
use std::net::SocketAddr;
use std::process::{Child, Command, ExitStatus};

use rustix::process::{Pid, Signal, kill_process};
use tempfile::NamedTempFile;
use tokio::net::TcpSocket;

use super::waiting::{wait_for, wait_until};

/// A process that is killed when this is dropped. Its output goes to files, so it never blocks on a full pipe.
pub struct Process {
    child: Child,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
}

impl Process {
    pub fn spawn(command: &mut Command) -> Self {
        let stdout = NamedTempFile::new().unwrap();
        let stderr = NamedTempFile::new().unwrap();
        command.stdout(stdout.reopen().unwrap()).stderr(stderr.reopen().unwrap());

        let child = command.spawn().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
        Self { child, stdout, stderr }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// All that it has written to stdout so far.
    pub fn stdout(&self) -> String {
        fs::read_to_string(&self.stdout).unwrap()
    }

    /// All that it has written to stderr so far.
    pub fn stderr(&self) -> String {
        fs::read_to_string(&self.stderr).unwrap()
    }

    /// Writes a line to its stdin, which must have been piped.
    pub fn write_line(&mut self, line: impl Display) {
        let stdin = self.child.stdin.as_mut().unwrap();
        writeln!(stdin, "{line}").unwrap();
    }

    /// Waits until `condition` is true, and fails at once if the process ends first.
    #[track_caller]
    pub fn wait_until(&mut self, description: &str, mut condition: impl FnMut(&Self) -> bool) {
        wait_until(description, || {
            assert_eq!(self.child.try_wait().unwrap(), None, "the process ended");
            condition(self)
        });
    }

    /// Waits until it has printed a whole line, and returns that line.
    #[track_caller]
    pub fn wait_for_line(&mut self) -> String {
        self.wait_until("it prints a line", |process| process.stdout().ends_with('\n'));
        self.stdout().trim_end().to_owned()
    }

    /// Waits until one of braid's servers is listening, and returns the URL that it printed.
    #[track_caller]
    pub fn wait_for_url(&mut self) -> String {
        let line = self.wait_for_line();
        line.strip_prefix("listening on ").unwrap().to_owned()
    }

    pub fn wait_for_exit(&mut self) -> ExitStatus {
        wait_for("the process ends", || self.child.try_wait().unwrap())
    }

    /// Sends a signal to a process that is still running.
    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    /// Sends a signal that ends the process, and waits until it has ended.
    pub fn stop(&mut self, signal: Signal) -> ExitStatus {
        // Once a child has been waited for, its id may be reused by another process, which must not get the signal.
        let is_running = self.child.try_wait().unwrap().is_none();
        if is_running {
            self.signal(signal);
        }
        self.wait_for_exit()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.stop(Signal::KILL);
        if std::thread::panicking() {
            eprint!("{}", self.stderr());
        }
    }
}

/// A loopback port that no other test is given, even while its server is down.
///
/// A socket that does not listen holds the port. Linux lets a server bind beside such a socket.
pub struct ReservedPort(TcpSocket);

impl ReservedPort {
    pub fn new() -> Self {
        let socket = TcpSocket::new_v4().unwrap();
        socket.set_reuseaddr(true).unwrap();
        socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
        Self(socket)
    }

    pub fn address(&self) -> SocketAddr {
        self.0.local_addr().unwrap()
    }

    /// The URL that a relay on this port would have.
    pub fn relay_url(&self) -> String {
        format!("ws://{}", self.address())
    }
}
