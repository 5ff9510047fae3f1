//! Starting, finishing and signalling child processes.

use std::process::{ExitStatus, Output};

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process, waitid};
use tokio::io::AsyncWriteExt;
use tokio::process::{Child, Command};

use super::wait::with_deadline;

/// Starts a command, and fails the step if it cannot be started.
pub fn start(command: &mut Command) -> Child {
    match command.spawn() {
        Ok(child) => child,
        Err(error) => panic!("cannot start {}: {error}", command.as_std().get_program().display()),
    }
}

/// Runs a command to its end, with `input` on its stdin.
pub async fn run(command: &mut Command, input: impl AsRef<[u8]>) -> Output {
    feed_and_finish(start(command), input.as_ref()).await
}

/// Closes a child's stdin, and waits for its exit.
pub async fn finish(child: Child) -> Output {
    feed_and_finish(child, b"").await
}

async fn feed_and_finish(mut child: Child, input: &[u8]) -> Output {
    let mut stdin = child.stdin.take().unwrap();
    let feed = async move {
        // A program may rightly exit before it has read everything.
        let _ = stdin.write_all(input).await;
    };

    // Both go on at once, since the child may fill its stdout before it has read all of its stdin.
    let ((), output) = tokio::join!(feed, with_deadline("the exit", child.wait_with_output()));
    output.unwrap()
}

/// Whether a child is still running. It does not wait.
pub fn is_running(child: &mut Child) -> bool {
    child.try_wait().unwrap().is_none()
}

/// Sends a signal to a running child. If that is `STOP`, it waits until the child has stopped.
pub fn send_signal(child: &Child, signal: Signal) {
    let id = child.id().expect("a running process");
    let pid = Pid::from_raw(id.try_into().unwrap()).unwrap();
    kill_process(pid, signal).unwrap();

    // The child's other threads run on until the one that got the signal has its turn, and could take a lock meanwhile.
    if signal == Signal::STOP {
        let stopped_or_exited = WaitIdOptions::STOPPED | WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
        waitid(WaitId::Pid(pid), stopped_or_exited).unwrap();
    }
}

/// Sends a signal to a running child, and waits for its exit.
pub async fn stop(mut child: Child, signal: Signal) -> ExitStatus {
    send_signal(&child, signal);
    with_deadline("the exit", child.wait()).await.unwrap()
}
