//! Async runtimes, and the signals that stop a server.

use std::{io, thread};

use tokio::runtime::{Builder, Runtime};
use tokio_util::sync::CancellationToken;

/// A runtime with no threads of its own: it works on whichever thread waits on it.
pub fn single_threaded() -> io::Result<Runtime> {
    Builder::new_current_thread().enable_all().build()
}

/// A token that is cancelled on SIGTERM or Ctrl-C. From this call on, those signals do not end the process.
pub fn stop_token() -> io::Result<CancellationToken> {
    let runtime = single_threaded()?;
    // The handlers are set here and not on the thread, so that no signal can come before them.
    let stop_signal = {
        let _inside_runtime = runtime.enter();
        listen_for_stop_signal()?
    };

    let token = CancellationToken::new();
    let cancel_on_drop = token.clone().drop_guard();
    thread::Builder::new().name("signals".into()).spawn(move || {
        runtime.block_on(stop_signal);
        drop(cancel_on_drop);
    })?;
    Ok(token)
}

/// Sets the signal handlers at once. The future ends when either signal comes.
fn listen_for_stop_signal() -> io::Result<impl Future<Output = ()>> {
    #[cfg(unix)]
    use tokio::signal::unix::{SignalKind, signal};
    #[cfg(unix)]
    let mut terminate = signal(SignalKind::terminate())?;
    #[cfg(unix)]
    let mut interrupt = signal(SignalKind::interrupt())?;

    #[cfg(windows)]
    let mut terminate = tokio::signal::windows::ctrl_close()?;
    #[cfg(windows)]
    let mut interrupt = tokio::signal::windows::ctrl_c()?;

    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}
