//! The state that the sync thread shares with other threads, which read it and wait on it through a [`SyncHandle`].

use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use braid_base::error::UserError;
use jiff::SignedDuration;
use parking_lot::{Condvar, Mutex};
use tokio::sync::Notify;

use crate::job::{Job, JobKind};
use crate::progress::SyncProgress;
use crate::remote::{Destination, NoAnswer};
use crate::warnings::{WarningSink, offline_warning};

/// The reason for being offline when the settings name no sync server.
pub const NO_SERVER: &str = "no sync server is set";

/// How often a wait checks conditions that send no notification, such as whether the store is locked.
const POLL_INTERVAL: Duration = Duration::from_millis(100);

/// Whether the sync thread has a connection.
#[derive(Clone)]
pub enum ConnectionState {
    /// The first attempt to connect has neither succeeded nor failed yet.
    Connecting,
    /// The relay has answered, and the connection has got this far.
    Online(SyncProgress),
    /// The last connection, or the last attempt to make one, failed for this reason.
    Offline(UserError),
    /// The settings name no sync server.
    NoServer,
}

/// A wait that ended before its condition held.
pub struct WaitFailure {
    /// What ended it.
    pub kind: WaitFailureKind,
    /// Whether there was a connection at any time during the wait. If so, the relay may have what was sent.
    pub was_connected: bool,
    /// The reason, for the user.
    pub cause: UserError,
}

/// What can end a wait before its condition holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum WaitFailureKind {
    /// The settings name no sync server.
    NoServer,
    /// The connection failed, or could not be made.
    ConnectionFailed,
    /// Another process keeps the sync thread out of the store.
    StoreHeld,
    /// Nothing advanced for the whole of the timeout.
    TimedOut,
}

/// Lets any thread see how sync is going, and wait for it. Its clones share one state.
#[derive(Clone)]
pub struct SyncHandle(Arc<Shared>);

struct Shared {
    state: Mutex<State>,
    /// Wakes the threads that are waiting on `state`.
    state_changed: Condvar,
    /// Wakes the sync thread.
    wake_signal: Notify,
    report_offline: WarningSink,
}

struct State {
    connection: ConnectionState,
    /// `None` until a thread that starts only when it is needed has read the settings.
    destination: Option<Destination>,
    /// Whether this process goes by a recent fetch, and has itself heard nothing from the server yet.
    is_between_fetches: bool,
    /// Whether a holder is answering for this process. `None` until that is known.
    has_holder: Option<bool>,
    /// The jobs that may be unfinished, oldest first.
    jobs: Vec<Weak<Job>>,
    last_job_number: u64,
    /// How many threads are in a wait.
    waiters: usize,
    start_of_latest_wait: Instant,
    /// As the latest connection measured it.
    clock_offset: Option<SignedDuration>,
    /// When any bytes last came from the relay. The heartbeat goes by this.
    last_activity: Instant,
    /// When an upload or an awaited download last moved on. Timeouts go by this.
    last_advance: Instant,
    /// Whether the sync thread is working on the store, which is not time spent waiting for the relay.
    is_using_store: bool,
    /// The reason in the latest offline warning, so that the same one is not given twice in a row.
    last_offline_reason: Option<String>,
}

/// The time by which leases and deferrals end.
///
/// It is the relay's while there is a connection, so that replicas agree on it, and otherwise this machine's.
pub fn shared_time(handle: Option<&SyncHandle>) -> SignedDuration {
    let clock_offset = handle.and_then(SyncHandle::clock_offset);
    braid_system::clock::now() + clock_offset.unwrap_or_default()
}

/// What any thread may call.
impl SyncHandle {
    /// Waits until `is_done`, and returns the progress that made it so.
    ///
    /// It fails when there is no connection, or when nothing has advanced for `timeout`. A transfer that keeps
    /// advancing may take any time.
    pub fn wait(
        &self,
        timeout: Duration,
        is_done: impl Fn(&SyncProgress) -> bool,
    ) -> Result<SyncProgress, WaitFailure> {
        self.wait_unless_held(timeout, || false, is_done)
    }

    /// As [`SyncHandle::wait`], but it also gives up once `is_store_held` says that the sync thread is locked out.
    pub fn wait_unless_held(
        &self,
        timeout: Duration,
        is_store_held: impl Fn() -> bool,
        is_done: impl Fn(&SyncProgress) -> bool,
    ) -> Result<SyncProgress, WaitFailure> {
        self.wake();
        let started = Instant::now();
        let mut was_online = false;
        let mut state = self.0.state.lock();
        state.start_of_latest_wait = started;

        let (kind, cause) = loop {
            match &state.connection {
                ConnectionState::Connecting => {}
                ConnectionState::Online(progress) if is_done(progress) => return Ok(progress.clone()),
                ConnectionState::Online(_) => was_online = true,
                ConnectionState::Offline(cause) => break (WaitFailureKind::ConnectionFailed, cause.clone()),
                ConnectionState::NoServer => break (WaitFailureKind::NoServer, UserError::new(NO_SERVER)),
            }
            if is_store_held() {
                let cause = UserError::new("another process is holding the store, so newer changes cannot be fetched");
                break (WaitFailureKind::StoreHeld, cause);
            }

            let deadline = state.last_advance.max(started) + timeout;
            let time_left = deadline.saturating_duration_since(Instant::now());
            if time_left.is_zero() && !state.is_using_store {
                let mut cause = UserError::from(NoAnswer { timeout });
                // The first attempt to connect has still not ended. Count it as offline, so that later waits fail at
                // once and do not each wait for a whole timeout.
                if matches!(state.connection, ConnectionState::Connecting) || state.is_between_fetches {
                    if let Some(destination) = &state.destination {
                        cause = destination.name_intermediary(cause);
                    }
                    state.connection = ConnectionState::Offline(cause.clone());
                }
                break (WaitFailureKind::TimedOut, cause);
            }

            // If no time is left, the wait goes on only because the sync thread is busy with the store.
            let pause = if time_left.is_zero() { POLL_INTERVAL } else { time_left.min(POLL_INTERVAL) };
            state.waiters += 1;
            self.0.state_changed.wait_for(&mut state, pause);
            state.waiters -= 1;
        };

        // A process that is between fetches has not waited to catch up, which is when others learn of being offline.
        let is_between_fetches = state.is_between_fetches;
        drop(state);
        if is_between_fetches {
            self.warn_offline(&cause);
        }
        Err(WaitFailure { kind, was_connected: was_online && !is_between_fetches, cause })
    }

    /// Waits to learn whether this process syncs through a holder. That takes no answer from the relay.
    pub fn wait_for_holder(&self, timeout: Duration) -> bool {
        let mut state = self.0.state.lock();
        let is_unknown =
            |state: &mut State| state.has_holder.is_none() && matches!(state.connection, ConnectionState::Connecting);
        self.0.state_changed.wait_while_for(&mut state, is_unknown, timeout);
        state.has_holder == Some(true)
    }

    /// Gives the sync thread a job. Dropping the result withdraws it, unless it has been sent.
    pub fn submit(&self, kind: JobKind) -> Arc<Job> {
        let mut state = self.0.state.lock();
        state.last_job_number += 1;
        let job = Arc::new(Job::new(kind, state.last_job_number));
        state.jobs.push(Arc::downgrade(&job));
        self.wake();
        job
    }

    /// Tells the sync thread to look for something to send now, without waiting for its next poll.
    pub fn wake(&self) {
        self.0.wake_signal.notify_one();
    }

    /// Warns that work goes on without the relay, unless the last such warning gave the same reason.
    pub fn warn_offline(&self, cause: &UserError) {
        let previous_reason = self.0.state.lock().last_offline_reason.replace(cause.message.clone());
        if previous_reason.as_ref() != Some(&cause.message) {
            (self.0.report_offline)(offline_warning(cause));
        }
    }

    /// Warns of `cause`, and counts as offline until the first attempt to connect succeeds. Waits then fail at once.
    pub fn give_up(&self, cause: UserError) {
        self.warn_offline(&cause);
        let mut state = self.0.state.lock();
        if matches!(state.connection, ConnectionState::Connecting) {
            state.connection = ConnectionState::Offline(cause);
        }
    }

    /// Whether a sync server is set, whether or not it answers.
    pub fn has_server(&self) -> bool {
        !matches!(self.0.state.lock().destination, Some(Destination::NoServer))
    }

    /// Whether the sync server is one that sends nothing unasked, as a git remote is.
    pub fn is_server_polled(&self) -> bool {
        let state = self.0.state.lock();
        matches!(&state.destination, Some(Destination::Server(remote)) if remote.endpoint.poll_interval().is_some())
    }

    /// Whether there is a connection now, and how far it has got.
    pub fn connection_state(&self) -> ConnectionState {
        self.0.state.lock().connection.clone()
    }

    /// Whether there is a connection now.
    pub fn is_connected(&self) -> bool {
        let state = self.0.state.lock();
        matches!(state.connection, ConnectionState::Online(_)) && !state.is_between_fetches
    }

    /// Whether this process goes by a recent fetch from a git remote, and has itself heard nothing from it yet.
    pub fn is_between_fetches(&self) -> bool {
        self.0.state.lock().is_between_fetches
    }

    /// Has a process that has yet to connect begin with a fetch after all.
    pub fn insist_on_fetch(&self) {
        self.0.state.lock().is_between_fetches = false;
    }

    /// Whether there is a connection now, or the holder has said that it has one, or a fetch is recent.
    pub fn is_relay_in_reach(&self) -> bool {
        let state = self.0.state.lock();
        match state.connection {
            ConnectionState::Online(_) => true,
            ConnectionState::Connecting => state.has_holder == Some(true) || state.is_between_fetches,
            ConnectionState::Offline(_) | ConnectionState::NoServer => false,
        }
    }

    /// What to add to this machine's time to get the relay's, if the relay is in reach and gave its time.
    pub fn clock_offset(&self) -> Option<SignedDuration> {
        if self.is_relay_in_reach() { self.0.state.lock().clock_offset } else { None }
    }
}

/// What only the sync thread calls.
impl SyncHandle {
    /// With no `destination`, the process is between fetches.
    pub(crate) fn new(destination: Option<Destination>, report_offline: WarningSink) -> Self {
        let state = State {
            connection: ConnectionState::Connecting,
            is_between_fetches: destination.is_none(),
            destination,
            has_holder: None,
            jobs: Vec::new(),
            last_job_number: 0,
            waiters: 0,
            start_of_latest_wait: Instant::now(),
            clock_offset: None,
            last_activity: Instant::now(),
            last_advance: Instant::now(),
            is_using_store: false,
            last_offline_reason: None,
        };
        let shared = Shared {
            state: Mutex::new(state),
            state_changed: Condvar::new(),
            wake_signal: Notify::new(),
            report_offline,
        };
        Self(Arc::new(shared))
    }

    pub(crate) fn destination(&self) -> Option<Destination> {
        self.0.state.lock().destination.clone()
    }

    pub(crate) fn set_destination(&self, destination: Destination) {
        self.0.state.lock().destination = Some(destination);
    }

    /// The jobs that somebody is still waiting for, oldest first. It forgets the others.
    pub(crate) fn unfinished_jobs(&self) -> Vec<Arc<Job>> {
        let mut state = self.0.state.lock();
        let held = state.jobs.iter().filter_map(Weak::upgrade);
        let unfinished: Vec<_> = held.filter(|job| job.outcome().is_none()).collect();
        state.jobs = unfinished.iter().map(Arc::downgrade).collect();
        unfinished
    }

    pub(crate) fn set_clock_offset(&self, offset: Option<SignedDuration>) {
        self.0.state.lock().clock_offset = offset;
    }

    /// Ends when some thread calls [`SyncHandle::wake`].
    pub(crate) async fn woken(&self) {
        self.0.wake_signal.notified().await;
    }

    /// Notes that bytes have come from the relay. If the store is waiting for entries, this also counts as progress,
    /// and so restarts the timeout of every wait.
    pub(crate) fn record_activity(&self) {
        let mut state = self.0.state.lock();
        state.last_activity = Instant::now();
        if matches!(&state.connection, ConnectionState::Online(progress) if progress.expects_entries) {
            state.last_advance = state.last_activity;
        }
    }

    /// Notes that a large transfer has moved on. This restarts the timeout of every wait.
    pub(crate) fn record_transfer_advance(&self) {
        self.record_contact();
        let mut state = self.0.state.lock();
        state.last_advance = state.last_activity;
    }

    /// Notes that the server itself has been heard from.
    pub(crate) fn record_contact(&self) {
        let mut state = self.0.state.lock();
        state.last_activity = Instant::now();
        state.is_between_fetches = false;
    }

    /// How long the relay has sent nothing.
    pub(crate) fn silence(&self) -> Duration {
        self.0.state.lock().last_activity.elapsed()
    }

    /// Notes that the protocol client is at work on the store. No wait times out until that ends.
    pub(crate) fn begin_step(&self) {
        self.0.state.lock().is_using_store = true;
    }

    /// Notes that the protocol client has done its work, and shows its progress to the threads that are waiting.
    pub(crate) fn end_step(&self, time_taken: Duration, progress: Option<SyncProgress>) {
        let mut state = self.0.state.lock();
        state.is_using_store = false;
        // Nothing is read from the relay during a step, so `time_taken` must not count as the relay's silence.
        state.last_activity += time_taken;
        if let Some(progress) = progress {
            state.record_progress(progress);
        }
        self.0.state_changed.notify_all();
    }

    /// Warns that the connection failed, and ends all waits.
    pub(crate) fn record_connection_failure(&self, cause: UserError) {
        self.warn_offline(&cause);
        let mut state = self.0.state.lock();
        state.connection = ConnectionState::Offline(cause);
        // If a step panicked, `end_step` was never called to clear this flag.
        state.is_using_store = false;
        self.0.state_changed.notify_all();
    }

    /// Ends all waits. There is no warning, since a skein need not have a sync server.
    pub(crate) fn record_no_server(&self) {
        let mut state = self.0.state.lock();
        state.connection = ConnectionState::NoServer;
        state.last_offline_reason = None;
        self.0.state_changed.notify_all();
    }
}

/// What the sync thread calls to share a link, as its holder or as a follower.
impl SyncHandle {
    /// How far the connection has got, if there is one.
    pub(crate) fn progress(&self) -> Option<SyncProgress> {
        match self.connection_state() {
            ConnectionState::Online(progress) => Some(progress),
            _ => None,
        }
    }

    /// How long ago an upload or an awaited download last moved on.
    pub(crate) fn time_since_advance(&self) -> Duration {
        self.0.state.lock().last_advance.elapsed()
    }

    pub(crate) fn start_of_latest_wait(&self) -> Instant {
        self.0.state.lock().start_of_latest_wait
    }

    /// Whether any thread is in a wait, or any job is unfinished.
    pub(crate) fn is_awaited(&self) -> bool {
        let has_waiters = self.0.state.lock().waiters > 0;
        has_waiters || !self.unfinished_jobs().is_empty()
    }

    /// Notes that the holder's transfer moved on this long ago. Every wait's timeout then runs from there.
    pub(crate) fn record_earlier_advance(&self, ago: Duration) {
        if let Some(time) = Instant::now().checked_sub(ago) {
            let mut state = self.0.state.lock();
            state.last_advance = state.last_advance.max(time);
        }
    }

    /// Shows the holder's progress to the threads that are waiting.
    pub(crate) fn record_progress(&self, progress: SyncProgress) {
        self.0.state.lock().record_progress(progress);
        self.0.state_changed.notify_all();
    }

    pub(crate) fn set_has_holder(&self, has_holder: bool) {
        self.0.state.lock().has_holder = Some(has_holder);
        self.0.state_changed.notify_all();
    }

    /// Notes that this process has lost its holder, and is about to try another means. Waits go on.
    pub(crate) fn record_reconnecting(&self) {
        self.set_has_holder(false);
        let mut state = self.0.state.lock();
        if matches!(state.connection, ConnectionState::Online(_)) {
            state.connection = ConnectionState::Connecting;
        }
    }
}

impl State {
    /// Marks the connection as online with this progress. If it has advanced, the timeout of every wait restarts.
    fn record_progress(&mut self, progress: SyncProgress) {
        let has_advanced = match &self.connection {
            ConnectionState::Online(earlier) => progress.has_advanced_since(earlier),
            _ => true,
        };
        if has_advanced {
            self.last_advance = Instant::now();
        }
        if progress.caught_up {
            // Sync works again, so the next failure deserves a warning even if its reason is the same.
            self.last_offline_reason = None;
        }
        self.connection = ConnectionState::Online(progress);
    }
}
