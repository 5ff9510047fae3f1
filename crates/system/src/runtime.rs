//! Async runtimes, and the signals that stop a server.

use std::{io, thread};

use tokio::runtime::{Builder, Runtime};
use tokio_util::sync::CancellationToken;

use crate::platform::listen_for_stop_signal;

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
