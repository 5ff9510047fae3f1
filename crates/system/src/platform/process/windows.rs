//! On Windows a tree of processes is a *job object*. The system kills a job's processes when the last handle of the job
//! closes, as it does when this process dies.

use std::any::Any;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::{env, io};

use process_wrap::tokio::{
    ChildWrapper, CommandWrap, CreationFlags, JobObject, JobObjectChild, JobObjectHandle, KillOnDrop,
};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout, Command};

use super::ending::Ending;

/// The flag of `CreateProcess` that keeps Ctrl-C from the new process.
const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
const EXIT_CODE_WHEN_KILLED: u32 = 1;

/// The variables that programs need on this system alone: where Windows and the user's folders are, and how to run a
/// batch file.
pub const SYSTEM_VARIABLES: &[&str] = &[
    "APPDATA",
    "COMSPEC",
    "HOMEDRIVE",
    "HOMEPATH",
    "LOCALAPPDATA",
    "PATHEXT",
    "PROCESSOR_ARCHITECTURE",
    "PROGRAMDATA",
    "PROGRAMFILES",
    "PROGRAMFILES(X86)",
    "SYSTEMDRIVE",
    "SYSTEMROOT",
    "TEMP",
    "TMP",
    "USERNAME",
    "USERPROFILE",
    "WINDIR",
];

/// What to start, in order to run the program of this name in a folder.
///
/// Left to itself, [`Command`] would look only for an `.exe`, and so would miss `npx.cmd`. It would also take a relative
/// path from our own folder. It does quote arguments safely for a batch file, once it is given the file's full name.
pub fn find_program(name: &str, folder: &Path) -> PathBuf {
    which::which_in(name, env::var_os("PATH"), folder).unwrap_or_else(|_| name.into())
}

/// The first process of a tree.
pub struct Process(Box<dyn ChildWrapper>);

/// Kills a tree of processes when it is dropped, or when this process dies.
pub struct KillSwitch(JobObjectHandle);

impl KillSwitch {
    /// On Unix this lets what is left of the tree live on. A job cannot outlive its handle, so here it is ended.
    pub async fn disarm(self) {}
}

impl Drop for KillSwitch {
    fn drop(&mut self) {
        self.0.terminate(EXIT_CODE_WHEN_KILLED).ok();
    }
}

impl Process {
    /// Starts the command in a new job. It is suspended until it is in the job, so nothing that it starts is left out.
    pub(super) fn spawn(command: Command, _ending: Ending) -> io::Result<(Self, KillSwitch)> {
        let mut command = CommandWrap::from(command);
        command.wrap(CreationFlags(CREATE_NEW_PROCESS_GROUP)).wrap(KillOnDrop).wrap(JobObject);
        let child = command.spawn()?;

        let outermost_wrapper: &dyn Any = child.as_ref();
        let Some(in_job) = outermost_wrapper.downcast_ref::<JobObjectChild>() else {
            unreachable!("the job is the last wrapper");
        };
        let kill_switch = KillSwitch(in_job.job_handle().clone());
        Ok((Self(child), kill_switch))
    }

    pub(super) fn take_pipes(&mut self) -> (Option<ChildStdin>, Option<ChildStdout>, Option<ChildStderr>) {
        (self.0.stdin().take(), self.0.stdout().take(), self.0.stderr().take())
    }

    /// Waits until this process has ended. The rest of its tree may still be running.
    pub async fn wait(&mut self) -> io::Result<ExitStatus> {
        self.0.inner_mut().wait().await
    }
}
