//! Plays the relay's part for one connection: it answers the client's requests from a mirror, and fetches and pushes as
//! they call for.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::fs;
use std::time::{Duration, SystemTime};

use tokio::sync::mpsc::{Sender, UnboundedReceiver};
use tokio::task::yield_now;
use tokio::time::{Instant, sleep, timeout_at};

use super::error::{GitError, Result, advice_on};
use super::index::{LogState, Snapshot};
use super::layout::{CommitFile, Entry};
use super::mirror::Mirror;
use super::remote::{GitRemote, RefFolder};
use super::requests::{Plan, Request, describe, leading_appends, plan};
use super::turn::Turns;
use crate::position::LogPosition;
use crate::transport::interface::{ActivityListener, Fetch, Incoming};
use crate::wire::{self, Append, LogAddress, LogStatus, RefusalCode, Reply};

/// How often a push is made again after others have got in first.
const MAX_PUSH_ATTEMPTS: u32 = 40;
/// How often it is made if another push holds the remote's lock on the ref. One that was killed holds it for good.
const MAX_ATTEMPTS_WHILE_LOCKED: u32 = 4;
/// What git says of a push that met another, which may not have landed yet.
const COLLISIONS: [&str; 3] = ["cannot lock ref", "failed to update ref", "stale info"];
const LONGEST_RETRY_PAUSE: Duration = Duration::from_secs(1);
/// After waiting for its turn, a session gives its client this long to send what others have written meanwhile.
const GATHERING_TIME: Duration = Duration::from_millis(2);

/// The two queues between a session and its client.
pub(super) struct Client {
    pub requests: UnboundedReceiver<Request>,
    pub events: Sender<Incoming>,
    pub on_activity: ActivityListener,
}

/// Serves a client until something fails. Returns `Ok` if the client goes without opening a log.
pub(super) async fn serve(remote: GitRemote, may_skip_fetch: bool, mut client: Client) -> Result<()> {
    let first_request = client.requests.recv().await;
    let Some(open @ Request::Open { log, .. }) = first_request else {
        return Ok(());
    };

    let mirror = Mirror::open(&remote, log)?;
    let folder = mirror.folder.clone();
    let session = Session {
        log,
        turns: Turns::open(&folder, remote.timeout)?,
        mirror,
        client,
        queue: VecDeque::from([open]),
        sent: None,
        may_skip_fetch,
        was_declined: false,
        next_poll: Instant::now() + remote.poll_interval(),
        remote,
    };

    let Err(error) = session.run().await;
    if matches!(error, GitError::MirrorDamaged) {
        fs::remove_dir_all(folder).ok();
    }
    Err(error)
}

/// A connection has one log, which is the first that its client opens.
struct Session {
    remote: GitRemote,
    log: LogAddress,
    mirror: Mirror,
    turns: Turns,
    client: Client,
    /// The requests that have not been answered yet.
    queue: VecDeque<Request>,
    /// How far the client has been sent the log. `None` while it has yet to open the log, or to open it again.
    sent: Option<LogPosition>,
    /// Whether the first opening of the log may go by the mirror as it is.
    may_skip_fetch: bool,
    /// Whether a push has been declined since the log was opened. The client then sends nothing more.
    was_declined: bool,
    next_poll: Instant,
}

impl Session {
    async fn run(mut self) -> Result<Infallible> {
        loop {
            match self.queue.front() {
                Some(&Request::Open { position, asked_at, .. }) => {
                    self.queue.pop_front();
                    self.open(position, asked_at).await?;
                }
                Some(Request::Append(..)) => self.append().await?,
                Some(Request::Ping) => {
                    self.queue.pop_front();
                    (self.client.on_activity)();
                    self.emit(Incoming::SignOfLife).await;
                }
                None => match timeout_at(self.next_poll, self.client.requests.recv()).await {
                    Ok(Some(request)) => self.queue.push_back(request),
                    Ok(None) => std::future::pending().await,
                    Err(_elapsed) => self.poll().await?,
                },
            }
        }
    }

    /// Says where the log stands, and sends the entries that the client lacks.
    async fn open(&mut self, position: LogPosition, asked_at: SystemTime) -> Result<()> {
        // Only the remote can say that a log is closed, or is not the one that the client knows.
        let is_mirror_enough = std::mem::take(&mut self.may_skip_fetch)
            && self.mirror.index.read(|log| Ok(log.contains(position)? && log.state.status() == LogStatus::Open))?;
        if !is_mirror_enough {
            self.fetch_in_turn(asked_at).await?;
        }

        let address = self.log;
        let (opened, closing_entry) = self.mirror.index.read(|log| describe(log, address, position))?;
        self.sent = Some(LogPosition { seq: opened.after, chain: opened.chain });
        self.was_declined = false;
        self.reply(&Reply::Opened(opened), &closing_entry).await;
        self.send_new_entries().await
    }

    async fn poll(&mut self) -> Result<()> {
        self.next_poll = Instant::now() + self.remote.poll_interval();
        if self.was_declined {
            // Opening the log fetches it too, and has the client send its changes again.
            self.ask_to_reopen().await;
            return Ok(());
        }
        self.fetch_in_turn(SystemTime::now()).await?;
        self.send_new_entries().await
    }

    /// Answers the appends at the front of the queue, with one push if nobody else is pushing.
    async fn append(&mut self) -> Result<()> {
        if self.begin_turn().await {
            // Any event makes the client look in its outbox.
            self.emit(Incoming::SignOfLife).await;
            sleep(GATHERING_TIME).await;
        }
        let replies = self.push_until_decided().await?;
        self.turns.end();

        // The entries go first, so that a client whose bid is refused has read why.
        self.send_new_entries().await?;
        self.queue.drain(..replies.len());
        for reply in replies {
            self.reply(&reply, &[]).await;
        }
        Ok(())
    }

    /// Pushes until the remote has the appends that the log takes, or has declined them. Returns the replies to them.
    async fn push_until_decided(&mut self) -> Result<Vec<Reply>> {
        let mut attempts_while_locked = 0;
        for attempt in 1..=MAX_PUSH_ATTEMPTS {
            self.send_new_entries().await?;
            self.take_waiting_requests().await;
            let is_client_current = self.sent.is_some();
            let Plan { known, entries, replies } =
                self.mirror.index.read(|log| plan(log, &self.queue, is_client_current))?;
            if entries.is_empty() {
                return Ok(replies);
            }

            let started = Instant::now();
            let words = match self.push(&known, entries).await {
                Ok(()) => return Ok(replies),
                Err(GitError::Failed(words)) => words,
                Err(other) => return Err(other),
            };
            // Rivals that all tried again at once would meet again. The pause comes first, so that the fetch is fresh.
            if attempt > 1 {
                sleep(LONGEST_RETRY_PAUSE.min(started.elapsed() * attempt).mul_f64(rand::random())).await;
            }

            // Hosts differ in their words, but a fetch tells the cases apart. If it fails, the remote is out of reach. If
            // the ref has moved, another push came first, or this one landed and its answer was lost.
            let has_moved = self.fetch(SystemTime::now()).await?.commit != known.commit;
            if !has_moved {
                attempts_while_locked += 1;
                let has_collided = COLLISIONS.iter().any(|collision| words.contains(collision));
                if !has_collided || attempts_while_locked == MAX_ATTEMPTS_WHILE_LOCKED {
                    return Ok(self.decline(&with_next_step(&words, &self.remote.place.refs)));
                }
            }
        }
        Ok(self.decline("others kept pushing first; run `braid sync` to try again"))
    }

    /// Refuses every append at the front of the queue.
    fn decline(&mut self, message: &str) -> Vec<Reply> {
        self.was_declined = true;
        let refuse = |(append, _body): (&Append, _)| Reply::Refused(append.refuse(RefusalCode::Declined, message));
        leading_appends(&self.queue).map(refuse).collect()
    }

    /// Queues all that the client has sent. It runs on this thread, and hands over a long run of frames in pieces.
    async fn take_waiting_requests(&mut self) {
        loop {
            yield_now().await;
            if self.client.requests.is_empty() {
                return;
            }
            while let Ok(request) = self.client.requests.try_recv() {
                self.queue.push_back(request);
            }
        }
    }

    /// Sends the entries that the client has not had. If the log has lost some that it has had, it must start again.
    async fn send_new_entries(&mut self) -> Result<()> {
        while let Some(sent) = self.sent {
            let next_page = |log: &Snapshot<'_>| log.contains(sent)?.then(|| log.page_after(sent.seq)).transpose();
            let Some(page) = self.mirror.index.read(next_page)? else {
                self.ask_to_reopen().await;
                break;
            };
            if page.is_empty() {
                break;
            }
            for entry in page {
                let LogPosition { seq, chain } = entry.position;
                self.reply(&Reply::Entry { log: self.log, seq, id: entry.id, chain }, &entry.body).await;
                self.sent = Some(entry.position);
            }
        }
        Ok(())
    }

    async fn ask_to_reopen(&mut self) {
        self.sent = None;
        self.reply(&Reply::Reopen, &[]).await;
    }

    async fn reply(&mut self, header: &Reply, body: &[u8]) {
        (self.client.on_activity)();
        self.emit(Incoming::Frame(wire::encode_frame(header, body).into())).await;
    }

    async fn emit(&mut self, event: Incoming) {
        // This fails only if the client has gone, which ends this task too.
        self.client.events.send(event).await.ok();
    }
}

/// The exchanges with the remote.
impl Session {
    async fn begin_turn(&mut self) -> bool {
        (self.client.on_activity)();
        let events = &self.client.events;
        self.turns.begin(|| report_advance(events)).await
    }

    async fn fetch_in_turn(&mut self, wanted_at: SystemTime) -> Result<()> {
        self.begin_turn().await;
        self.fetch(wanted_at).await?;
        self.turns.end();
        Ok(())
    }

    async fn fetch(&mut self, wanted_at: SystemTime) -> Result<LogState> {
        let state = self.mirror.fetch(wanted_at, &advance_reporter(&self.turns, &self.client.events)).await?;
        self.record_exchange(&state).await;
        Ok(state)
    }

    async fn push(&mut self, known: &LogState, entries: Vec<Entry>) -> Result<()> {
        let file = CommitFile { relay: known.relay, entries };
        let state = self.mirror.push(known, file, &advance_reporter(&self.turns, &self.client.events)).await?;
        self.record_exchange(&state).await;
        Ok(())
    }

    async fn record_exchange(&mut self, state: &LogState) {
        self.next_poll = Instant::now() + self.remote.poll_interval();
        if let Some(time) = state.last_fetch() {
            self.emit(Incoming::Fetched(Fetch { time, head: state.end.seq })).await;
        }
    }
}

/// Tells the client, and the processes that wait for their turn, that a transfer has moved on.
fn advance_reporter<'a>(turns: &'a Turns, events: &'a Sender<Incoming>) -> impl Fn() + Sync + 'a {
    || {
        turns.record_advance();
        report_advance(events);
    }
}

fn report_advance(events: &Sender<Incoming>) {
    // If the queue is full, the client is not waiting.
    events.try_send(Incoming::TransferAdvanced).ok();
}

/// The host's reason for declining a push, and what the user can do about it.
fn with_next_step(words: &str, refs: &RefFolder) -> String {
    if let Some(advice) = advice_on(words) {
        return format!("{words}; {advice}");
    }
    let mut message = format!("{words}; check that you may push there, then run `braid sync`");
    if matches!(refs, RefFolder::Hidden) {
        message += "; if the host takes only branches, give `braid sync --server` the remote with #branch at its end";
    }
    message
}
