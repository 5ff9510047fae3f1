//! What the sync thread has achieved, for other threads to read and wait on.

use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::SignedDuration;
use parking_lot::{Condvar, Mutex};
use schemars::JsonSchema;
use serde::Serialize;
use tokio::sync::Notify;

use super::{Place, Remote, Report, Standing};
use crate::error::{Error, Result};
use crate::store::{Reader, Waiting};

/// How a warning of that starts.
pub const OFFLINE: &str = "working offline";
pub(super) const NO_SERVER: &str = "no sync server is set";
/// How often a wait looks at whether the store is held.
const LOCK_POLL: Duration = Duration::from_millis(100);

#[derive(Clone)]
pub struct Watch(Arc<Shared>);

struct Shared {
    state: Mutex<State>,
    changed: Condvar,
    poked: Notify,
    report: Report,
}

struct State {
    /// `None` until the first attempt to connect has come to something.
    link: Option<Result<Standing>>,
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
pub struct Stall {
    pub had_link: bool,
    pub timed_out: bool,
    pub why: Error,
}

/// The time by which leases and deferrals end: the relay's while there is a connection, so that
/// replicas agree on it, and otherwise this machine's.
pub fn shared_time(watch: Option<&Watch>) -> SignedDuration {
    crate::system::now() + watch.and_then(Watch::clock_offset).unwrap_or_default()
}

#[derive(Clone, PartialEq, Serialize, JsonSchema)]
pub struct Connection {
    pub online: bool,
    /// Null while offline: nobody can know.
    pub in_sync: Option<bool>,
    offline_reason: Option<String>,
}

impl Connection {
    /// Whether all is in sync is asked of the store, since another process may have written just now.
    pub fn of(watch: Option<&Watch>, store: &Reader<'_>) -> Result<Self> {
        let offline = |why: &str| Self { online: false, in_sync: None, offline_reason: Some(why.to_owned()) };
        Ok(match watch.map(|watch| watch.0.state.lock().link.clone()) {
            None => offline(NO_SERVER),
            Some(None) => offline("not connected yet"),
            Some(Some(Err(error))) => offline(&error.message),
            Some(Some(Ok(standing))) => {
                let place: Place = store.place()?;
                let has_head = standing.caught_up && place.at.seq >= standing.known && !place.mid_batch;
                let in_sync = has_head && store.oldest_unsent()?.is_none() && store.waiting()? == 0;
                Self { online: true, in_sync: Some(in_sync), offline_reason: None }
            }
        })
    }
}

impl std::fmt::Display for Connection {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match (&self.offline_reason, self.in_sync) {
            (Some(why), _) => write!(f, "offline ({why})"),
            (None, Some(true)) => f.write_str("online, and in sync"),
            (None, _) => f.write_str("online, with changes still to exchange"),
        }
    }
}

impl Watch {
    pub(super) fn new(remote: Option<Remote>, report: Report) -> Self {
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
    pub fn wait(&self, patience: Duration, is_done: impl Fn(&Standing) -> bool) -> Result<Standing, Stall> {
        self.wait_unless_held(patience, &Waiting::default(), is_done)
    }

    /// As [`Watch::wait`], but it also gives up once the sync thread has waited long for the store's lock.
    pub fn wait_unless_held(
        &self,
        patience: Duration,
        store_lock: &Waiting,
        is_done: impl Fn(&Standing) -> bool,
    ) -> Result<Standing, Stall> {
        self.poke();
        let (start, mut had_link, mut state) = (Instant::now(), false, self.0.state.lock());
        loop {
            match &state.link {
                Some(Ok(standing)) if is_done(standing) => return Ok(standing.clone()),
                Some(Ok(_)) => had_link = true,
                Some(Err(why)) => return Err(Stall { had_link, timed_out: false, why: why.clone() }),
                None => {}
            }
            if store_lock.is_long() {
                let why = Error::new("another process is holding the store, so newer changes cannot be fetched");
                return Err(Stall { had_link, timed_out: false, why });
            }
            let left = (state.advanced.max(start) + patience).saturating_duration_since(Instant::now());
            if !left.is_zero() {
                self.0.changed.wait_for(&mut state, left.min(LOCK_POLL));
            } else if state.is_working {
                self.0.changed.wait_for(&mut state, LOCK_POLL);
            } else {
                let why = super::unanswered(patience);
                state.link.get_or_insert(Err(why.clone()));
                return Err(Stall { had_link, timed_out: true, why });
            }
        }
    }

    /// Says that work goes on without the relay, once for each reason in a row.
    pub fn warn_offline(&self, why: &Error) {
        let is_news = std::mem::replace(&mut self.0.state.lock().reported, why.message.clone()) != why.message;
        if is_news && why.message != NO_SERVER {
            (self.0.report)(format!("{OFFLINE}: {}", why.message));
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
    pub fn poke(&self) {
        self.0.poked.notify_one();
    }

    pub(super) async fn poked(&self) {
        self.0.poked.notified().await;
    }

    /// Bytes have come. They are progress if they are known to be, or entries are expected.
    pub(super) fn hear(&self, is_progress: bool) {
        let mut state = self.0.state.lock();
        state.heard = Instant::now();
        if is_progress || matches!(&state.link, Some(Ok(standing)) if standing.expecting) {
            state.advanced = state.heard;
        }
    }

    pub(super) fn silence(&self) -> Duration {
        self.0.state.lock().heard.elapsed()
    }

    /// Runs a step of the link, and publishes its standing if it has one.
    pub(super) fn work(&self, step: impl FnOnce() -> Result<Option<Standing>>) -> Result<()> {
        self.0.state.lock().is_working = true;
        let (start, outcome) = (Instant::now(), step());
        let mut state = self.0.state.lock();
        state.is_working = false;
        state.heard += start.elapsed();
        if let Ok(Some(standing)) = &outcome {
            // Others' entries are no progress for a change that is stuck on its way out.
            let is_advance = |old: &Standing| {
                standing.confirmed_before != old.confirmed_before
                    || standing.answers != old.answers
                    || (!old.caught_up && standing.applied != old.applied)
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

    pub(super) fn went_down(&self, why: Error) {
        self.warn_offline(&why);
        let mut state = self.0.state.lock();
        (state.link, state.is_working) = (Some(Err(why)), false);
        self.0.changed.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::Store;
    use crate::sync::Mark;

    #[test]
    fn in_sync_takes_the_whole_log_as_far_as_it_is_known() {
        let (folder, watch) = (tempfile::tempdir().unwrap(), Watch::new(None, Arc::new(drop)));
        Store::create(&folder.path().join("store"), None).unwrap();
        let mut store = Store::open(&folder.path().join("store")).unwrap();
        let mut in_sync = |caught_up, known, mid_batch| {
            let place = Place { at: Mark { seq: 5, ..Mark::default() }, mid_batch, ..Place::default() };
            store.write(|store| store.set_place(&place)).unwrap();
            watch.work(|| Ok(Some(Standing { caught_up, known, ..Standing::default() }))).unwrap();
            store.read(|store| Connection::of(Some(&watch), store)).unwrap().in_sync
        };
        assert_eq!(in_sync(true, 5, false), Some(true));
        assert_eq!([in_sync(false, 5, false), in_sync(true, 6, false), in_sync(true, 5, true)], [Some(false); 3]);
    }
}
