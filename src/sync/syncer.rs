//! The thread that keeps a link up: it dials, checks by heartbeat, and dials again.

use std::convert::Infallible;
use std::panic::AssertUnwindSafe;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use futures_util::{FutureExt, SinkExt, StreamExt};
use tokio::time::{sleep, timeout};
use tokio_tungstenite::tungstenite::{Bytes, Message};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::watch::NO_SERVER;
use super::{Link, Remote, Replica, Report, Standing, Watch};
use crate::error::{Error, Result};
use crate::relay::wire::Hello;
use crate::relay::{Dialled, UPLOAD_PING, dial, upload};
use crate::system::now;

/// How often the outbox is checked for what other processes left there.
const POLL: Duration = Duration::from_millis(250);
const CLOCK_JUMP: Duration = Duration::from_secs(30);
const SHORTEST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(3);

/// One side of the protocol, with no socket: a skein's replica, or a node.
pub trait Party: Send + 'static {
    /// What it keeps for as long as a connection lasts.
    type Link;

    fn link(&self, url: &str, hello: Hello) -> Self::Link;

    /// Takes the frames that have come, which may be none. Returns those to send, and where things stand if it knows.
    fn step(&mut self, link: &mut Self::Link, frames: &[impl AsRef<[u8]>]) -> Result<(Vec<Vec<u8>>, Option<Standing>)>;
}

impl Party for Replica {
    /// With whether the relay has ever said where the log stands.
    type Link = (Link, bool);

    fn link(&self, url: &str, hello: Hello) -> Self::Link {
        (Link::new(url, hello), false)
    }

    fn step(
        &mut self,
        (link, is_up): &mut Self::Link,
        frames: &[impl AsRef<[u8]>],
    ) -> Result<(Vec<Vec<u8>>, Option<Standing>)> {
        let (out, standing) = link.step(self, frames)?;
        *is_up |= !link.is_opening();
        Ok((out, is_up.then_some(standing)))
    }
}

/// Stops when dropped.
pub struct Syncer {
    pub watch: Watch,
    running: Option<DropGuard>,
    stopped: mpsc::Receiver<Infallible>,
}

impl Syncer {
    /// `remote` is asked before each attempt to connect, and says `None` while there is no relay to use.
    pub fn start(
        mut party: impl Party,
        mut remote: impl FnMut() -> Option<Remote> + Send + 'static,
        report: Report,
    ) -> Result<Self> {
        let runtime = crate::system::runtime()?;
        let (watch, stop, (alive, stopped)) = (Watch::new(remote(), report), CancellationToken::new(), mpsc::channel());
        let syncer = Self { watch: watch.clone(), running: Some(stop.clone().drop_guard()), stopped };
        std::thread::Builder::new().name("sync".into()).spawn(move || {
            runtime.block_on(stop.run_until_cancelled(keep_linked(&mut party, remote, &watch)));
            // Dropping the runtime would wait for a name lookup that may never end.
            runtime.shutdown_background();
            drop((party, alive));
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

async fn keep_linked(party: &mut impl Party, mut remote: impl FnMut() -> Option<Remote>, watch: &Watch) {
    let mut pause = SHORTEST_PAUSE;
    loop {
        let start = Instant::now();
        if let Some(remote) = watch.remote() {
            let outcome = AssertUnwindSafe(attend(party, &remote, watch)).catch_unwind().await;
            let Err(why) = outcome.unwrap_or_else(|_| Err(Error::new("internal error: sync failed")));
            watch.went_down(why);
        } else {
            watch.went_down(Error::new(NO_SERVER));
        }
        pause = if start.elapsed() > LONGEST_PAUSE { SHORTEST_PAUSE } else { LONGEST_PAUSE.min(pause * 2) };
        // Clients that lost one relay should not all come back at once.
        sleep(pause.mul_f64(rand::random_range(0.5..1.0))).await;
        watch.set_remote(remote());
    }
}

async fn attend(party: &mut impl Party, remote: &Remote, watch: &Watch) -> Result<Infallible> {
    let beat = remote.timeout.max(Duration::from_secs(1));
    let silent = || Error::new("the sync server has stopped answering");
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
                return Err(Error::new("this machine's clock has jumped"));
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
                    Ok(Message::Close(_)) => ending = Some(Error::new("the sync server closed the connection")),
                    Ok(_) => {}
                    Err(error) => ending = Some(Error::from(error).within("the connection was lost")),
                }
            }
        }
    };
    tokio::select! { biased; outcome = read => outcome, outcome = write => outcome }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::relay::wire::{self, Chain, Closed, Hex, Opened, Reply};
    use crate::secret::DocId;
    use crate::store::Store;
    use crate::sync::Keys;

    /// What a store that has never met a relay publishes after the greeting, and after the log is opened.
    fn first_standings(is_sealed: bool) -> [Option<Standing>; 2] {
        let (folder, keys) = (tempfile::tempdir().unwrap(), Keys::of(&DocId::from_bytes([1; 32])));
        Store::create(&folder.path().join("store"), None).unwrap();
        let mut store = Store::open(&folder.path().join("store")).unwrap();
        let closed = is_sealed.then_some(Closed { id: Hex([2; 16]), sealed: true });
        store.write(|store| if is_sealed { store.end(&[2; 64]) } else { Ok(()) }).unwrap();
        let opened = Opened { log: keys.log, agrees: true, after: 0, chain: Chain::START, head: 0, closed };
        let mut replica = Replica::new(store, keys, Arc::new(drop)).unwrap();
        let hello = Hello { relay: Hex(rand::random()), challenge: Hex([3; 32]), max_entry_bytes: 1 << 20 };
        let mut link = replica.link("ws://relay", hello);
        [vec![], vec![wire::encode(&Reply::Opened(opened), &[])]]
            .map(|frames| replica.step(&mut link, &frames).unwrap().1)
    }

    #[test]
    fn a_greeting_alone_is_not_being_online() {
        assert_eq!(first_standings(false).map(|standing| standing.is_some()), [false, true]);
    }

    #[test]
    fn a_store_that_was_sealed_before_it_met_a_relay_confirms_nothing() {
        let [_, standing] = first_standings(true);
        assert!(standing.is_some_and(|standing| standing.ended && !standing.confirms(0)));
    }
}
