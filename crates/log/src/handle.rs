//! What the sync thread has achieved, for other threads to read and wait on.

use std::sync::Arc;
use std::time::{Duration, Instant};

use braid_base::error::{Result, UserError};
use jiff::SignedDuration;
use parking_lot::{Condvar, Mutex};
use tokio::sync::Notify;

use super::{Remote, SyncProgress, WarningSink};

/// The warning that work goes on without the relay.
pub fn offline_warning(cause: &UserError) -> String {
    format!("working offline: {}", cause.message)
}

/// How an [`offline_warning`] starts.
// SHIM: use `offline_warning` to word the warning. Nothing need look for it: `SyncNow::run` and `Rotate::run` never
// report it, so `cli/sync.rs` needs no filter, and `init` calls `braid_tracker::ops::sync::first_sync`, which returns
// `FirstSync::Offline { warning }`.
pub const OFFLINE_WARNING_PREFIX: &str = "working offline";
pub const NO_SERVER: &str = "no sync server is set";
/// How often a wait looks at whether the store is held.
const LOCK_POLL: Duration = Duration::from_millis(100);

#[derive(Clone)]
pub struct SyncHandle(Arc<Shared>);

struct Shared {
    state: Mutex<State>,
    changed: Condvar,
    poked: Notify,
    report: WarningSink,
}

struct State {
    /// `None` until the first attempt to connect has come to something.
    link: Option<Result<SyncProgress>>,
    /// When any byte last came, and when a transfer last advanced.
    heard: Instant,
    advanced: Instant,
    /// Time spent on the store is not time spent waiting for the relay.
    is_working: bool,
    reported: String,
    remote: Option<Remote>,
    /// From the latest connection.
    clock_offset: Option<SignedDuration>,
}

/// Why a wait came to nothing.
pub struct WaitFailure {
    pub was_connected: bool,
    pub timed_out: bool,
    pub cause: UserError,
}

/// The time by which leases and deferrals end: the relay's while there is a connection, so that
/// replicas agree on it, and otherwise this machine's.
pub fn shared_time(watch: Option<&SyncHandle>) -> SignedDuration {
    braid_system::clock::now() + watch.and_then(SyncHandle::clock_offset).unwrap_or_default()
}

impl SyncHandle {
    pub fn new(remote: Option<Remote>, report: WarningSink) -> Self {
        let now = Instant::now();
        let state = State {
            link: None,
            heard: now,
            advanced: now,
            is_working: false,
            reported: String::new(),
            remote,
            clock_offset: None,
        };
        Self(Arc::new(Shared { state: Mutex::new(state), changed: Condvar::new(), poked: Notify::new(), report }))
    }

    /// Waits until `is_done`, the link is down, or nothing has advanced for `patience`.
    pub fn wait(
        &self,
        patience: Duration,
        is_done: impl Fn(&SyncProgress) -> bool,
    ) -> Result<SyncProgress, WaitFailure> {
        self.wait_unless_held(patience, || false, is_done)
    }

    /// As [`Watch::wait`], but it also gives up once the sync thread has waited long for the store's lock.
    pub fn wait_unless_held(
        &self,
        patience: Duration,
        is_held: impl Fn() -> bool,
        is_done: impl Fn(&SyncProgress) -> bool,
    ) -> Result<SyncProgress, WaitFailure> {
        self.wake();
        let (start, mut had_link, mut state) = (Instant::now(), false, self.0.state.lock());
        loop {
            match &state.link {
                Some(Ok(standing)) if is_done(standing) => return Ok(standing.clone()),
                Some(Ok(_)) => had_link = true,
                Some(Err(why)) => {
                    return Err(WaitFailure { was_connected: had_link, timed_out: false, cause: why.clone() });
                }
                None => {}
            }
            if is_held() {
                let why = UserError::new("another process is holding the store, so newer changes cannot be fetched");
                return Err(WaitFailure { was_connected: had_link, timed_out: false, cause: why });
            }
            let left = (state.advanced.max(start) + patience).saturating_duration_since(Instant::now());
            if !left.is_zero() {
                self.0.changed.wait_for(&mut state, left.min(LOCK_POLL));
            } else if state.is_working {
                self.0.changed.wait_for(&mut state, LOCK_POLL);
            } else {
                let why = super::unanswered(patience);
                state.link.get_or_insert(Err(why.clone()));
                return Err(WaitFailure { was_connected: had_link, timed_out: true, cause: why });
            }
        }
    }

    /// Says that work goes on without the relay, once for each reason in a row.
    pub fn warn_offline(&self, why: &UserError) {
        let is_news = std::mem::replace(&mut self.0.state.lock().reported, why.message.clone()) != why.message;
        if is_news && why.message != NO_SERVER {
            (self.0.report)(offline_warning(why));
        }
    }

    /// The relay that is set, whether or not it answers.
    pub fn remote(&self) -> Option<Remote> {
        self.0.state.lock().remote.clone()
    }

    /// What to add to this machine's time to get the relay's, if it is connected and gave its time.
    pub fn clock_offset(&self) -> Option<SignedDuration> {
        let offset = self.0.state.lock().clock_offset;
        offset.filter(|_| self.is_connected())
    }

    pub fn link(&self) -> Option<Result<SyncProgress>> {
        self.0.state.lock().link.clone()
    }

    pub fn is_connected(&self) -> bool {
        matches!(self.0.state.lock().link, Some(Ok(_)))
    }

    pub(super) fn set_clock_offset(&self, offset: Option<SignedDuration>) {
        self.0.state.lock().clock_offset = offset;
    }

    pub(super) fn set_remote(&self, remote: Option<Remote>) {
        self.0.state.lock().remote = remote;
    }

    /// Has the thread look for something to send now, not at its next poll.
    pub fn wake(&self) {
        self.0.poked.notify_one();
    }

    pub(super) async fn poked(&self) {
        self.0.poked.notified().await;
    }

    /// Bytes have come. They are progress if they are known to be, or entries are expected.
    pub(super) fn hear(&self, is_progress: bool) {
        let mut state = self.0.state.lock();
        state.heard = Instant::now();
        if is_progress || matches!(&state.link, Some(Ok(standing)) if standing.expects_entries) {
            state.advanced = state.heard;
        }
    }

    pub(super) fn silence(&self) -> Duration {
        self.0.state.lock().heard.elapsed()
    }

    /// Runs a step of the link, and publishes its standing if it has one.
    pub fn work(&self, step: impl FnOnce() -> Result<Option<SyncProgress>>) -> Result<()> {
        self.0.state.lock().is_working = true;
        let (start, outcome) = (Instant::now(), step());
        let mut state = self.0.state.lock();
        state.is_working = false;
        state.heard += start.elapsed();
        if let Ok(Some(standing)) = &outcome {
            // Others' entries are no progress for a change that is stuck on its way out.
            let is_advance = |old: &SyncProgress| {
                standing.confirmed_before != old.confirmed_before
                    || standing.answers != old.answers
                    || (!old.caught_up && standing.applied_seq != old.applied_seq)
            };
            if !matches!(&state.link, Some(Ok(old)) if !is_advance(old)) {
                state.advanced = Instant::now();
            }
            if standing.caught_up {
                state.reported.clear();
            }
            state.link = Some(Ok(standing.clone()));
        }
        self.0.changed.notify_all();
        outcome.map(drop)
    }

    pub(super) fn went_down(&self, why: UserError) {
        self.warn_offline(&why);
        let mut state = self.0.state.lock();
        (state.link, state.is_working) = (Some(Err(why)), false);
        self.0.changed.notify_all();
    }
}
