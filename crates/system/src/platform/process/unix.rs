//! On Unix a tree of processes is a process group. Its first member is a *watchdog*: a shell that kills the group when
//! its stdin closes.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Stdio};

use tokio::io::AsyncWriteExt;
use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command};

use super::ending::Ending;

/// The script ignores the usual signals, and kills its own group if stdin ends. A line on stdin calls it off.
const KILL_SCRIPT: &str = "trap '' HUP INT TERM; read _ || kill -s KILL 0";
/// The same, but the group gets half a second to end by itself, and two more once it has been asked to. A process that is
/// suspended is resumed for that.
///
/// A signal that reaches git just as it takes a lock leaves the lock behind. After the first pause, a git that is still
/// running is waiting for something else.
const ASK_FIRST_SCRIPT: &str =
    "trap '' HUP INT TERM; read _ && exit; sleep 0.5; kill -s TERM 0; kill -s CONT 0; sleep 2; kill -s KILL 0";
const NEW_GROUP: i32 = 0;

/// The variables that programs need on this system alone. Unix has none.
pub const SYSTEM_VARIABLES: &[&str] = &[];

/// What to start, in order to run the program of this name in a folder. Unix makes the search itself.
pub fn find_program(name: &str, _folder: &Path) -> PathBuf {
    name.into()
}

/// The first process of a tree.
pub struct Process(Child);

/// Kills a tree of processes when it is dropped, or when this process dies.
pub struct KillSwitch {
    watchdog_stdin: Option<ChildStdin>,
}

impl KillSwitch {
    /// Lets what is left of the tree live on, such as a daemon that the command meant to leave behind.
    pub async fn disarm(self) {
        if let Some(mut stdin) = self.watchdog_stdin {
            // This fails only if the watchdog has gone.
            stdin.write_all(b"\n").await.ok();
        }
    }
}

impl Process {
    /// Starts a watchdog, and then the command in the watchdog's group.
    pub(super) fn spawn(mut command: Command, ending: Ending) -> io::Result<(Self, KillSwitch)> {
        let script = match ending {
            Ending::Kill => KILL_SCRIPT,
            Ending::AskFirst => ASK_FIRST_SCRIPT,
        };
        let mut watchdog = Command::new("/bin/sh")
            .args(["-c", script])
            .env_clear()
            .process_group(NEW_GROUP)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;

        // A process group's id is that of its first process.
        let group = watchdog.id().map_or(NEW_GROUP, u32::cast_signed);
        let child = command.process_group(group).kill_on_drop(ending == Ending::Kill).spawn()?;
        Ok((Self(child), KillSwitch { watchdog_stdin: watchdog.stdin.take() }))
    }

    pub(super) fn take_pipes(&mut self) -> (Option<ChildStdin>, Option<ChildStdout>, Option<ChildStderr>) {
        (self.0.stdin.take(), self.0.stdout.take(), self.0.stderr.take())
    }

    /// Waits until this process has ended. The rest of its tree may still be running.
    pub async fn wait(&mut self) -> io::Result<ExitStatus> {
        self.0.wait().await
    }
}
