//! Starts a command in such a way that neither it nor anything that it starts can outlive this process.

mod ending;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::io;
use std::process::Stdio;

use tokio::process::{ChildStderr, ChildStdin, ChildStdout, Command};

pub use ending::Ending;
#[cfg(unix)]
pub use unix::{KillSwitch, Process, SYSTEM_VARIABLES, find_program};
#[cfg(windows)]
pub use windows::{KillSwitch, Process, SYSTEM_VARIABLES, find_program};

/// A command that is running, and all the processes that it starts.
pub struct ProcessTree {
    /// The command's own process.
    pub root: Process,
    /// Dropping this kills every process of the tree.
    pub kill_switch: KillSwitch,
    /// The command's stdin.
    pub stdin: ChildStdin,
    /// The command's stdout.
    pub stdout: ChildStdout,
    /// The command's stderr.
    pub stderr: ChildStderr,
}

/// Starts a command with pipes for its three streams. A Ctrl-C at our terminal does not reach it.
pub fn spawn_tree(mut command: Command, ending: Ending) -> io::Result<ProcessTree> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let (mut root, kill_switch) = Process::spawn(command, ending)?;

    let (Some(stdin), Some(stdout), Some(stderr)) = root.take_pipes() else {
        unreachable!("all three streams are piped");
    };
    Ok(ProcessTree { root, kill_switch, stdin, stdout, stderr })
}
