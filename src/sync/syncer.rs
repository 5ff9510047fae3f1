//! The thread that keeps a link up: it dials, checks by heartbeat, and dials again.

use std::convert::Infallible;
use std::panic::AssertUnwindSafe;
use std::path::Path;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use futures_util::{FutureExt, SinkExt, StreamExt};
use tokio::time::{sleep, timeout};
use tokio_tungstenite::tungstenite::{Bytes, Message};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::{Keys, Link, Remote, Replica, Report, Watch};
use crate::error::{Error, Result};
use crate::relay::{UPLOAD_PING, dial, upload};
use crate::store::Store;

/// How often the outbox is checked for what other processes left there.
const POLL: Duration = Duration::from_millis(250);
const SHORTEST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(3);

/// Stops when dropped.
pub struct Syncer {
    pub watch: Watch,
    running: Option<DropGuard>,
    stopped: mpsc::Receiver<Infallible>,
}

impl Syncer {
    pub fn start(folder: &Path, keys: Keys, remote: Remote, report: Report) -> Result<Self> {
        let mut replica = Replica::new(Store::open(folder)?.without_waiting_for_disk()?, keys, report.clone())?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let (watch, stop, (alive, stopped)) = (Watch::new(report), CancellationToken::new(), mpsc::channel());
        let syncer = Self { watch: watch.clone(), running: Some(stop.clone().drop_guard()), stopped };
        std::thread::Builder::new().name("sync".into()).spawn(move || {
            runtime.block_on(stop.run_until_cancelled(keep_linked(&mut replica, &remote, &watch)));
            // Dropping the runtime would wait for a name lookup that may never end.
            runtime.shutdown_background();
            drop((replica, alive));
        })?;
        Ok(syncer)
    }
}

impl Drop for Syncer {
    /// Gives the thread a moment to close the store. If it is busy, it is safe to leave.
    fn drop(&mut self) {
        self.running = None;
        self.stopped.recv_timeout(POLL).ok();
    }
}

async fn keep_linked(replica: &mut Replica, remote: &Remote, watch: &Watch) {
    let mut pause = SHORTEST_PAUSE;
    loop {
        let start = Instant::now();
        let outcome = AssertUnwindSafe(attend(replica, remote, watch)).catch_unwind().await;
        let Err(why) = outcome.unwrap_or_else(|_| Err(Error::new("internal error: sync failed")));
        watch.went_down(why);
        pause = if start.elapsed() > LONGEST_PAUSE { SHORTEST_PAUSE } else { LONGEST_PAUSE.min(pause * 2) };
        // Clients that lost one relay should not all come back at once.
        sleep(pause.mul_f64(rand::random_range(0.5..1.0))).await;
    }
}

async fn attend(replica: &mut Replica, remote: &Remote, watch: &Watch) -> Result<Infallible> {
    let beat = remote.timeout.max(Duration::from_secs(1));
    let silent = || Error::new("the sync server has stopped answering");
    let ears = watch.clone();
    let dialled = timeout(2 * beat, dial(&remote.endpoint, move || ears.hear(false))).await;
    let (socket, hello) = dialled.map_err(|_| silent())??;
    let (mut sink, stream) = socket.split();
    let (mut stream, mut link) = (stream.ready_chunks(256), Link::new(hello));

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
        let (mut frames, mut is_up, mut has_pinged, mut ending) = (Vec::new(), false, false, None);
        loop {
            watch.work(|| {
                let (out, standing) = link.step(replica, &std::mem::take(&mut frames))?;
                out.into_iter().for_each(|frame| _ = queue.send(Some(frame)));
                is_up |= !link.is_opening();
                Ok(is_up.then_some(standing))
            })?;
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
                    Ok(Message::Close(_)) => ending = Some(Error::new("the sync server closed the connection")),
                    Ok(_) => {}
                    Err(error) => ending = Some(Error::from(error).within("the connection was lost")),
                }
            }
        }
    };
    tokio::select! { biased; outcome = read => outcome, outcome = write => outcome }
}
