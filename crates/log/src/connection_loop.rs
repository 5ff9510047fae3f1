//! Runs one connection of the sync thread: it passes frames between a transport and a [`ProtocolClient`], and checks by
//! a heartbeat that the relay is still there.

use std::convert::Infallible;
use std::time::{Duration, Instant};

use braid_base::error::UserError;
use braid_system::clock::now;
use futures_util::StreamExt;
use futures_util::stream::{BoxStream, ReadyChunks};
use jiff::SignedDuration;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::time::{sleep, timeout};
use tokio_util::bytes::Bytes;

use crate::handle::SyncHandle;
use crate::progress::SyncProgress;
use crate::protocol_client::{ProtocolClient, Step};
use crate::remote::Remote;
use crate::transport::git::FetchMarker;
use crate::transport::{Connection, Fetch, FrameSender, Incoming, TransportError};

/// How often the client is asked whether other processes have left it something to send.
const POLL_INTERVAL: Duration = Duration::from_millis(250);
const SHORTEST_PING_INTERVAL: Duration = Duration::from_secs(1);
/// The most frames that are taken from the transport at once.
const MAX_FRAMES_PER_READ: usize = 256;
/// A backlog is gathered for a short time, so that little is lost if the process is killed. That time is longer on a
/// fast link, where merging is the slower part.
const SHORTEST_GATHERING: Duration = Duration::from_millis(250);
const LONGEST_GATHERING: Duration = Duration::from_secs(2);
const FAST_LINK_BYTES_PER_SECOND: f64 = 4e6;
const MAX_GATHERED_BYTES: usize = 64 << 20;
/// A change of this machine's clock by more than this ends the connection.
const MAX_CLOCK_JUMP: Duration = Duration::from_secs(30);

/// Why a connection ended, or could not be made.
#[derive(Debug, thiserror::Error)]
pub(crate) enum ConnectionError {
    /// Connecting or sending failed.
    #[error(transparent)]
    Transport(#[from] TransportError),
    #[error("the connection was lost: {0}")]
    ReceiveFailed(#[source] TransportError),
    #[error("the sync server closed the connection")]
    ClosedByServer,
    #[error("the sync server has stopped answering")]
    Silent,
    #[error("this machine's clock has jumped")]
    ClockJumped,
    /// The protocol client could not go on, for a reason that it has worded.
    #[error(transparent)]
    Client(UserError),
    #[error("internal error: sync failed")]
    Panicked,
    /// This process could not connect for itself, for the reason given, and the link's holder did not answer.
    #[error("{0}; and the braid server that syncs this store is suspended or busy")]
    HolderStalled(#[source] Box<Self>),
    /// The same, but nobody holds the link.
    #[error("{0}; in a sandbox braid syncs through the host's `braid mcp`, and none is connected to this server")]
    NoHolder(#[source] Box<Self>),
    /// The same, but this process cannot write the files through which it would ask the holder.
    #[error(
        "{0}; a running braid server could sync for it, but the store cannot be written: \
         if a sandbox is in the way, run `braid setup HOST --write` outside it"
    )]
    HolderOutOfReach(#[source] Box<Self>),
}

impl From<ConnectionError> for UserError {
    fn from(error: ConnectionError) -> Self {
        match error {
            ConnectionError::Client(error) => error,
            other => Self::new(other.to_string()),
        }
    }
}

/// What waits in the queue to be sent.
enum Outgoing {
    Frame(Vec<u8>),
    Ping,
}

/// How long a relay may be silent before it is pinged.
pub(crate) fn ping_interval(sync_timeout: Duration) -> Duration {
    sync_timeout.max(SHORTEST_PING_INTERVAL)
}

/// Connects, and runs the client until the connection fails. Returns why it did.
pub(crate) async fn connect_and_run(
    client: &mut impl ProtocolClient,
    remote: &Remote,
    handle: &SyncHandle,
) -> ConnectionError {
    match connect(remote, handle).await {
        Ok(connection) => run_connection(connection, client, remote, handle).await,
        Err(failure) => failure,
    }
}

/// Runs the client until the connection fails, and returns why it did.
pub(crate) async fn run_connection(
    connection: Connection,
    client: &mut impl ProtocolClient,
    remote: &Remote,
    handle: &SyncHandle,
) -> ConnectionError {
    handle.set_clock_offset(connection.clock_offset);

    let mut client_state = client.new_connection(&remote.endpoint.url(), connection.hello);
    let (outgoing, queue) = unbounded_channel();
    let receiver = Receiver {
        handle,
        incoming: connection.incoming.ready_chunks(MAX_FRAMES_PER_READ),
        outgoing,
        heartbeat: Heartbeat::new(remote.timeout),
        clock: ClockJumpDetector::start(),
        fetch_marker: remote.endpoint.fetch_marker(),
        unapplied_fetch: None,
    };

    let mut last_job_given = 0;
    let step = |frames: &[Bytes]| {
        for job in handle.unfinished_jobs() {
            if job.number > last_job_given {
                client.accept_job(&mut client_state, &job);
                last_job_given = job.number;
            }
        }
        client.advance(&mut client_state, frames)
    };

    // Receiving goes on during a long upload, or each side could wait for the other to read.
    tokio::select! {
        biased;
        Err(failure) = receiver.run(step) => failure,
        Err(error) = send_queued(queue, connection.sender) => error.into(),
    }
}

/// Connects to the relay, unless it stays silent for too long. The transport tells `handle` whenever bytes arrive.
pub(crate) async fn connect(remote: &Remote, handle: &SyncHandle) -> Result<Connection, ConnectionError> {
    let time_limit = Heartbeat::new(remote.timeout).longest_silence();
    let transport = remote.endpoint.transport_for(handle.is_between_fetches());
    let handle = handle.clone();
    let on_activity = Box::new(move || handle.record_activity());

    match timeout(time_limit, transport.connect(on_activity)).await {
        Ok(connection) => Ok(connection?),
        Err(_elapsed) => Err(ConnectionError::Silent),
    }
}

/// Sends whatever is put in the queue, in order.
async fn send_queued(
    mut queue: UnboundedReceiver<Outgoing>,
    mut sender: Box<dyn FrameSender>,
) -> Result<(), TransportError> {
    while let Some(outgoing) = queue.recv().await {
        match outgoing {
            Outgoing::Frame(frame) => sender.send_frame(frame).await?,
            Outgoing::Ping => sender.send_ping().await?,
        }
    }
    Ok(())
}

/// The half of a connection's work that receives frames, gives them to the client, and queues its answers.
struct Receiver<'a> {
    handle: &'a SyncHandle,
    incoming: ReadyChunks<BoxStream<'static, Result<Incoming, TransportError>>>,
    outgoing: UnboundedSender<Outgoing>,
    heartbeat: Heartbeat,
    clock: ClockJumpDetector,
    fetch_marker: Option<&'a FetchMarker>,
    /// The latest fetch from a git remote, until the store has all that it brought.
    unapplied_fetch: Option<Fetch>,
}

/// What came from the relay in one go.
#[derive(Default)]
struct Received {
    frames: Vec<Bytes>,
    frame_bytes: usize,
    /// Why no more will come, if the connection ended after these frames.
    ending: Option<ConnectionError>,
}

impl Receiver<'_> {
    /// Gives the client the frames that have come, checks the connection, and waits for more, until the connection
    /// fails. The first step has no frames, which lets the client send its opening requests.
    async fn run(
        mut self,
        mut advance_client: impl FnMut(&[Bytes]) -> Result<Step, UserError>,
    ) -> Result<Infallible, ConnectionError> {
        let mut received = Received::default();
        loop {
            // The last frames of a connection may say why it ended, so the client gets them before `ending` is acted
            // on.
            let Received { frames, ending, .. } = received;
            let backlog = self.run_step(|| advance_client(&frames))?;
            drop(frames);

            // The offset from the relay's clock is measured only on connecting. If this machine's clock has been set
            // since then, the offset is wrong, so end the connection and let the next one measure it.
            if self.clock.has_jumped() {
                return Err(ConnectionError::ClockJumped);
            }
            if let Some(ending) = ending {
                return Err(ending);
            }
            match self.heartbeat.check(self.handle.silence()) {
                HeartbeatAction::Wait => {}
                HeartbeatAction::Ping => self.enqueue(Outgoing::Ping),
                HeartbeatAction::GiveUp => return Err(ConnectionError::Silent),
            }

            received = if backlog > 0 { self.gather(backlog).await } else { self.receive().await };
        }
    }

    /// Lets the client take one step, queues its frames, and publishes its progress. Returns its backlog.
    fn run_step(&mut self, step: impl FnOnce() -> Result<Step, UserError>) -> Result<usize, ConnectionError> {
        self.handle.begin_step();
        let started = Instant::now();
        match step() {
            Ok(Step { frames_to_send, progress, backlog }) => {
                for frame in frames_to_send {
                    self.enqueue(Outgoing::Frame(frame));
                }
                if let Some(progress) = &progress {
                    self.mark_fetch_if_applied(progress);
                }
                self.handle.end_step(started.elapsed(), progress);
                Ok(backlog)
            }
            Err(error) => {
                self.handle.end_step(started.elapsed(), None);
                Err(ConnectionError::Client(error))
            }
        }
    }

    fn mark_fetch_if_applied(&mut self, progress: &SyncProgress) {
        let is_applied = |fetch: &mut Fetch| progress.caught_up && progress.applied_seq >= fetch.head;
        if let Some(fetch) = self.unapplied_fetch.take_if(is_applied)
            && let Some(marker) = self.fetch_marker
        {
            marker.record(fetch.time);
        }
    }

    fn enqueue(&self, outgoing: Outgoing) {
        // This fails only if sending has failed, which ends the connection.
        self.outgoing.send(outgoing).ok();
    }

    /// Waits for frames from the relay. The result is empty if another thread wakes this one first, or if
    /// `POLL_INTERVAL` passes.
    async fn receive(&mut self) -> Received {
        let handle = self.handle;
        let mut received = Received::default();
        tokio::select! {
            () = self.receive_into(&mut received) => {}
            () = handle.woken() => {}
            () = sleep(POLL_INTERVAL) => {}
        }
        received
    }

    /// Waits until `count` frames have come, the connection has ended, or a limit on gathering is reached.
    async fn gather(&mut self, count: usize) -> Received {
        let started = Instant::now();
        let mut received = Received::default();
        while received.frames.len() < count && received.frame_bytes < MAX_GATHERED_BYTES && received.ending.is_none() {
            let time_on_fast_link = Duration::from_secs_f64(received.frame_bytes as f64 / FAST_LINK_BYTES_PER_SECOND);
            let time_limit = LONGEST_GATHERING.min(SHORTEST_GATHERING + time_on_fast_link);
            let Some(time_left) = time_limit.checked_sub(started.elapsed()) else {
                break;
            };
            timeout(time_left, self.receive_into(&mut received)).await.ok();
        }
        received
    }

    /// Waits for the transport, and adds all that it has ready. Nothing is lost if the wait is cancelled.
    async fn receive_into(&mut self, received: &mut Received) {
        let Some(events) = self.incoming.next().await else {
            received.ending = Some(ConnectionError::ClosedByServer);
            return;
        };
        for event in events {
            match event {
                Ok(Incoming::Frame(frame)) => {
                    received.frame_bytes += frame.len();
                    received.frames.push(frame);
                }
                Ok(Incoming::TransferAdvanced) => self.handle.record_transfer_advance(),
                Ok(Incoming::Fetched(fetch)) => {
                    self.handle.record_contact();
                    self.unapplied_fetch = Some(fetch);
                }
                Ok(Incoming::SignOfLife) => {}
                Ok(Incoming::Closing) => received.ending = Some(ConnectionError::ClosedByServer),
                Err(error @ TransportError::Broken(_)) => received.ending = Some(ConnectionError::ReceiveFailed(error)),
                // The git transport connects anew for each exchange, so it has no connection to lose.
                Err(error) => received.ending = Some(error.into()),
            }
        }
    }
}

/// Pings a relay once when it has been silent for an interval, and gives it up after a second interval.
struct Heartbeat {
    ping_interval: Duration,
    ping_sent: bool,
}

enum HeartbeatAction {
    Wait,
    Ping,
    GiveUp,
}

impl Heartbeat {
    fn new(sync_timeout: Duration) -> Self {
        Self { ping_interval: ping_interval(sync_timeout), ping_sent: false }
    }

    /// How long the relay may be silent before it is given up: one interval before the ping, and one after it.
    fn longest_silence(&self) -> Duration {
        2 * self.ping_interval
    }

    /// What to do, now that the relay has been silent for this long.
    fn check(&mut self, silence: Duration) -> HeartbeatAction {
        if silence > self.longest_silence() {
            return HeartbeatAction::GiveUp;
        }
        let is_quiet = silence > self.ping_interval;
        let is_ping_due = is_quiet && !self.ping_sent;
        self.ping_sent = is_quiet;
        if is_ping_due { HeartbeatAction::Ping } else { HeartbeatAction::Wait }
    }
}

/// Notices when this machine's clock is set, by comparing it with a clock that cannot be.
struct ClockJumpDetector {
    wall_clock_start: SignedDuration,
    monotonic_start: Instant,
}

impl ClockJumpDetector {
    fn start() -> Self {
        Self { wall_clock_start: now(), monotonic_start: Instant::now() }
    }

    fn has_jumped(&self) -> bool {
        let wall_clock_elapsed = (now() - self.wall_clock_start).unsigned_abs();
        wall_clock_elapsed.abs_diff(self.monotonic_start.elapsed()) > MAX_CLOCK_JUMP
    }
}
