//! The thread that keeps a link up: it dials, checks by heartbeat, and dials again.

use std::convert::Infallible;
use std::panic::AssertUnwindSafe;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use braid_base::error::{Result, UserError};
use braid_system::clock::now;
use futures_util::{FutureExt, SinkExt, StreamExt};
use tokio::time::{sleep, timeout};
use tokio_tungstenite::tungstenite::{Bytes, Message};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::handle::NO_SERVER;
use super::{Remote, SyncHandle, SyncProgress, WarningSink};
use crate::wire::Hello;
use crate::{Dialled, UPLOAD_PING, dial, upload};

/// How often the outbox is checked for what other processes left there.
const POLL: Duration = Duration::from_millis(250);
const CLOCK_JUMP: Duration = Duration::from_secs(30);
const SHORTEST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(3);

/// One side of the protocol, with no socket: a skein's replica, or a node.
pub trait ProtocolClient: Send + 'static {
    /// What it keeps for as long as a connection lasts.
    type Link;

    fn link(&self, url: &str, hello: Hello) -> Self::Link;

    /// Takes the frames that have come, which may be none. Returns those to send, and where things stand if it knows.
    fn step(
        &mut self,
        link: &mut Self::Link,
        frames: &[impl AsRef<[u8]>],
    ) -> Result<(Vec<Vec<u8>>, Option<SyncProgress>)>;
}

/// Stops when dropped.
pub struct SyncThread {
    pub handle: SyncHandle,
    running: Option<DropGuard>,
    stopped: mpsc::Receiver<Infallible>,
}

impl SyncThread {
    /// `remote` is asked before each attempt to connect, and says `None` while there is no relay to use.
    pub fn start(
        mut party: impl ProtocolClient,
        mut remote: impl FnMut() -> Option<Remote> + Send + 'static,
        report: WarningSink,
    ) -> Result<Self> {
        let runtime = braid_system::runtime::single_threaded()?;
        let (watch, stop, (alive, stopped)) =
            (SyncHandle::new(remote(), report), CancellationToken::new(), mpsc::channel());
        let syncer = Self { handle: watch.clone(), running: Some(stop.clone().drop_guard()), stopped };
        std::thread::Builder::new().name("sync".into()).spawn(move || {
            runtime.block_on(stop.run_until_cancelled(keep_linked(&mut party, remote, &watch)));
            // Dropping the runtime would wait for a name lookup that may never end.
            runtime.shutdown_background();
            drop((party, alive));
        })?;
        Ok(syncer)
    }
}

impl Drop for SyncThread {
    /// Gives the thread a moment to close the store. If it is busy, it is safe to leave.
    fn drop(&mut self) {
        self.running = None;
        self.stopped.recv_timeout(POLL).ok();
    }
}

async fn keep_linked(party: &mut impl ProtocolClient, mut remote: impl FnMut() -> Option<Remote>, watch: &SyncHandle) {
    let mut pause = SHORTEST_PAUSE;
    loop {
        let start = Instant::now();
        if let Some(remote) = watch.remote() {
            let outcome = AssertUnwindSafe(attend(party, &remote, watch)).catch_unwind().await;
            let Err(why) = outcome.unwrap_or_else(|_| Err(UserError::new("internal error: sync failed")));
            watch.went_down(why);
        } else {
            watch.went_down(UserError::new(NO_SERVER));
        }
        pause = if start.elapsed() > LONGEST_PAUSE { SHORTEST_PAUSE } else { LONGEST_PAUSE.min(pause * 2) };
        // Clients that lost one relay should not all come back at once.
        sleep(pause.mul_f64(rand::random_range(0.5..1.0))).await;
        watch.set_remote(remote());
    }
}

async fn attend(party: &mut impl ProtocolClient, remote: &Remote, watch: &SyncHandle) -> Result<Infallible> {
    let beat = remote.timeout.max(Duration::from_secs(1));
    let silent = || UserError::new("the sync server has stopped answering");
    let ears = watch.clone();
    let dialled = timeout(2 * beat, dial(&remote.endpoint, move || ears.hear(false))).await;
    let Dialled { socket, hello, clock_offset } = dialled.map_err(|_| silent())??;
    watch.set_clock_offset(clock_offset);
    let started = Instant::now();
    let started_by_clock = now();
    let (mut sink, stream) = socket.split();
    let (mut stream, mut link) = (stream.ready_chunks(256), party.link(&remote.endpoint.url, hello));

    // Reading goes on during a long upload, or each side could wait for the other. `None` is a ping.
    let (queue, mut queued) = tokio::sync::mpsc::unbounded_channel();
    let write = async {
        loop {
            match queued.recv().await.flatten() {
                Some(frame) => upload(&mut sink, frame).await?,
                None => sink.send(Message::Ping(Bytes::new())).await?,
            }
        }
    };
    let read = async {
        let (mut frames, mut has_pinged, mut ending) = (Vec::new(), false, None);
        loop {
            watch.work(|| {
                let (out, standing) = party.step(&mut link, &std::mem::take(&mut frames))?;
                out.into_iter().for_each(|frame| _ = queue.send(Some(frame)));
                Ok(standing)
            })?;
            // The offset is of no use once this machine's clock has been set, and dialling again measures it anew.
            if (now() - started_by_clock).unsigned_abs().abs_diff(started.elapsed()) > CLOCK_JUMP {
                return Err(UserError::new("this machine's clock has jumped"));
            }
            let silence = watch.silence();
            if let Some(why) = ending.take().or_else(|| (silence > 2 * beat).then(silent)) {
                return Err(why);
            }
            if !std::mem::replace(&mut has_pinged, silence > beat) && has_pinged {
                queue.send(None).ok();
            }
            let messages = tokio::select! {
                messages = stream.next() => messages.unwrap_or(vec![Ok(Message::Close(None))]),
                () = watch.poked() => continue,
                () = sleep(POLL) => continue,
            };
            for message in messages {
                match message {
                    Ok(Message::Binary(frame)) => frames.push(frame),
                    Ok(Message::Pong(echo)) if echo == UPLOAD_PING => watch.hear(true),
                    Ok(Message::Close(_)) => ending = Some(UserError::new("the sync server closed the connection")),
                    Ok(_) => {}
                    Err(error) => ending = Some(UserError::from(error).context("the connection was lost")),
                }
            }
        }
    };
    tokio::select! { biased; outcome = read => outcome, outcome = write => outcome }
}
