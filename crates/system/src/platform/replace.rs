//! Hands this process over to another program.

use std::io;
use std::process::Command;

/// Runs `command` in place of this program. It returns only if that cannot be done.
#[cfg(unix)]
pub fn replace_process(mut command: Command) -> io::Error {
    std::os::unix::process::CommandExt::exec(&mut command)
}

/// Windows cannot replace a process, so this runs `command` on the same streams, and exits as it does. It returns only
/// if that cannot be done.
#[cfg(windows)]
pub fn replace_process(mut command: Command) -> io::Error {
    match command.status() {
        Ok(status) => std::process::exit(status.code().unwrap_or(1)),
        Err(error) => error,
    }
}
