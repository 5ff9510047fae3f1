//! The signals that ask a server to stop.

use std::io;

/// Sets handlers for SIGTERM and Ctrl-C at once. The future ends when either comes. Call this inside a runtime.
#[cfg(unix)]
pub fn listen_for_stop_signal() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};

    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

/// Sets handlers for Ctrl-C, Ctrl-Break and the closing of the console at once. The future ends when any comes. Call
/// this inside a runtime.
///
/// Ctrl-Break is the nearest thing to SIGTERM: it is the only one that a program can send to just one of its children.
#[cfg(windows)]
pub fn listen_for_stop_signal() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close};

    let mut interrupt = ctrl_c()?;
    let mut terminate = ctrl_break()?;
    let mut close = ctrl_close()?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
            _ = close.recv() => {}
        }
    })
}
