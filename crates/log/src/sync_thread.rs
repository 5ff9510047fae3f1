//! The thread that keeps a [`ProtocolClient`] connected: whenever a connection fails, it pauses and makes another.

use std::convert::Infallible;
use std::panic::AssertUnwindSafe;
use std::sync::mpsc;
use std::time::{Duration, Instant};
use std::{io, thread};

use futures_util::FutureExt;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use crate::connection_loop::{ConnectionError, connect_and_run};
use crate::handle::SyncHandle;
use crate::link::{LinkSettings, sync_through_link};
use crate::protocol_client::ProtocolClient;
use crate::remote::{Destination, Remote};
use crate::warnings::WarningSink;

const SHORTEST_RETRY_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_RETRY_PAUSE: Duration = Duration::from_secs(3);
/// How long dropping a [`SyncThread`] waits for the thread to end.
const STOP_TIMEOUT: Duration = Duration::from_millis(250);

/// When a sync thread first connects.
#[derive(Clone, Copy, PartialEq)]
pub enum Start {
    /// Without being asked.
    AtOnce,
    /// Only once some thread waits for it, or gives it a job. This is for a process that can go by a recent fetch.
    WhenNeeded,
}

/// A running sync thread. Dropping this stops it.
pub struct SyncThread {
    /// Shows how far the thread has got.
    pub handle: SyncHandle,
    stop: CancellationToken,
    /// Nothing is sent on this channel. The thread drops the sender as it ends, which allows a join with a timeout.
    has_ended: mpsc::Receiver<Infallible>,
}

impl SyncThread {
    /// Starts the thread, and returns without waiting for a connection.
    ///
    /// `current_destination` is asked before each attempt to connect. With `link`, the thread shares one connection
    /// with the other processes on its store. `report_offline` is given the warning that the relay is out of reach.
    pub fn start(
        mut client: impl ProtocolClient,
        mut current_destination: Box<dyn FnMut() -> Destination + Send>,
        link: Option<LinkSettings>,
        start: Start,
        report_offline: WarningSink,
    ) -> io::Result<Self> {
        let runtime = braid_system::runtime::single_threaded()?;
        let destination = (start == Start::AtOnce).then(&mut current_destination);
        let handle = SyncHandle::new(destination, report_offline);
        let stop = CancellationToken::new();
        let (still_running, has_ended) = mpsc::channel();

        let thread_handle = handle.clone();
        let thread_stop = stop.clone();
        thread::Builder::new().name("sync".into()).spawn(move || {
            let work = stay_connected(&mut client, current_destination, link.as_ref(), &thread_handle);
            runtime.block_on(thread_stop.run_until_cancelled(work));

            // Dropping the runtime would wait for a name lookup that may never end.
            runtime.shutdown_background();
            // The client closes its store before the thread is seen to have ended.
            drop(client);
            drop(still_running);
        })?;
        Ok(Self { handle, stop, has_ended })
    }
}

impl Drop for SyncThread {
    /// Tells the thread to stop, and waits up to `STOP_TIMEOUT` for it to close its store. A thread that is still busy
    /// is abandoned. That is safe, because it changes the store only in transactions.
    fn drop(&mut self) {
        self.stop.cancel();
        self.has_ended.recv_timeout(STOP_TIMEOUT).ok();
    }
}

/// Makes one connection after another, for ever. The pause between them grows while they keep failing quickly.
async fn stay_connected(
    client: &mut impl ProtocolClient,
    mut current_destination: impl FnMut() -> Destination,
    link: Option<&LinkSettings>,
    handle: &SyncHandle,
) {
    let mut pause = SHORTEST_RETRY_PAUSE;
    loop {
        let Some(destination) = handle.destination() else {
            handle.woken().await;
            handle.set_destination(current_destination());
            continue;
        };

        let attempt_started = Instant::now();
        let mut longest_pause = LONGEST_RETRY_PAUSE;
        match destination {
            Destination::Server(remote) => {
                let failure = sync_catching_panics(client, &remote, link, handle).await;
                handle.record_connection_failure(failure.into());
                // A git host may lock out a client that keeps failing to sign in.
                longest_pause = longest_pause.max(remote.endpoint.poll_interval().unwrap_or_default());
            }
            Destination::Forbidden(cause) => handle.record_connection_failure(cause),
            Destination::NoServer => handle.record_no_server(),
        }

        let lasted_long = attempt_started.elapsed() > longest_pause;
        pause = if lasted_long { SHORTEST_RETRY_PAUSE } else { longest_pause.min(pause * 2) };
        // Clients that lost one relay should not all come back at once.
        let jitter = rand::random_range(0.5..1.0);
        sleep(pause.mul_f64(jitter)).await;

        handle.set_destination(current_destination());
    }
}

/// Syncs until that fails, and returns why. A panic is returned as an error, because if it ended the sync thread, the
/// threads that wait on `handle` would never be told.
async fn sync_catching_panics(
    client: &mut impl ProtocolClient,
    remote: &Remote,
    link: Option<&LinkSettings>,
    handle: &SyncHandle,
) -> ConnectionError {
    let sync = async {
        match link {
            Some(link) => sync_through_link(client, remote, handle, link).await,
            None => connect_and_run(client, remote, handle).await,
        }
    };
    AssertUnwindSafe(sync).catch_unwind().await.unwrap_or(ConnectionError::Panicked)
}
