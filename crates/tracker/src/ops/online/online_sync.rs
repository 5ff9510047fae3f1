//! A session's sync thread, and its wait to catch up with the log.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

use braid_base::error::{Result, UserError};
use braid_log::{Start, SyncHandle, SyncProgress, SyncThread, WaitFailure, WaitFailureKind, WarningSink, is_link_held};
use parking_lot::Mutex;

use super::confirmation::PendingConfirmation;
use super::destination::remote_of;
use super::silence::{Silence, SilenceMarker, StoreAccess};
use super::start::{SessionMode, open_replica, start_sync_thread};
use crate::config::Config;
use crate::config::git_server::GitServer;
use crate::store::{Store, WaitIndicator};
use crate::sync::Replica;

/// How long a write waits for the relay while commands are backing off. A read does not wait at all.
const TIMEOUT_WHILE_BACKING_OFF: Duration = Duration::from_millis(100);

/// A number below every real revision. Waiting for it to be settled waits only for the log to be read, and not for any
/// write to be sent.
const NO_REVISION: i64 = -1;

/// The sync thread of a process, which all its sessions share. Dropping it stops the thread.
pub(crate) struct OnlineSync {
    /// This is in a mutex only so that sessions on several threads can share it.
    _thread: Mutex<SyncThread>,
    handle: SyncHandle,
    /// Shows when the sync thread is waiting for the store's lock.
    store_lock_wait: WaitIndicator,
    mode: SessionMode,
    timeout: Duration,
    silence_marker: SilenceMarker,
    /// The silence that earlier commands had met when this one started.
    silence: Option<Silence>,
    /// Whether that silence keeps even a write from waiting in full.
    is_backing_off: bool,
    /// When this process last lost a bid for a claim.
    pub(super) last_lost_bid: Mutex<Option<Instant>>,
    /// Unset until the process has waited to catch up. It then says whether that wait timed out.
    catch_up_timed_out: OnceLock<bool>,
}

impl OnlineSync {
    /// Starts the sync thread. Returns `None` for a command whose settings name no relay. `SessionMode::Server` always
    /// gets a thread, because its settings may name a relay later.
    pub(crate) fn start(config: &Config, mode: SessionMode, report: WarningSink) -> Result<Option<Self>> {
        if mode == SessionMode::Command && config.sync_server.is_none() {
            return Ok(None);
        }
        let replica = open_replica(config, report.clone())?;
        let store_lock_wait = replica.store.wait_indicator().clone();
        let silence = if mode == SessionMode::Command { silence_before_command(config) } else { None };
        let is_between_fetches =
            mode == SessionMode::Command && silence.is_none() && is_fetch_recent(config, &replica)?;
        let start = if is_between_fetches { Start::WhenNeeded } else { Start::AtOnce };
        let thread = start_sync_thread(replica, config, mode, start, report)?;

        let is_backing_off = silence.is_some_and(|silence| silence.is_pausing(StoreAccess::Write));
        let full_timeout = config.sync_timeout.value;

        Ok(Some(Self {
            handle: thread.handle.clone(),
            _thread: Mutex::new(thread),
            store_lock_wait,
            mode,
            timeout: if is_backing_off { full_timeout.min(TIMEOUT_WHILE_BACKING_OFF) } else { full_timeout },
            silence_marker: SilenceMarker::of(config),
            silence,
            is_backing_off,
            last_lost_bid: Mutex::new(None),
            catch_up_timed_out: OnceLock::new(),
        }))
    }

    pub(crate) fn sync_handle(&self) -> &SyncHandle {
        &self.handle
    }

    /// Waits until the store has read the log, the first time that it is called. Being offline is only a warning.
    ///
    /// There is no wait soon after a fetch from a git remote. A write then learns of any newer entries from its push.
    pub(crate) fn catch_up(&self, store: &Store, access: StoreAccess) -> Result<()> {
        if self.has_caught_up() {
            return Ok(());
        }
        if self.handle.is_between_fetches() {
            // The sync thread can get ready while a write is made, unless it would push earlier changes without that one.
            if access == StoreAccess::Write && store.read(|reader| reader.oldest_unconfirmed_revision())?.is_none() {
                self.handle.wake();
            }
            self.catch_up_timed_out.set(false).ok();
            return Ok(());
        }
        let revision_to_send = match self.mode {
            // A command exits soon, so it also waits for what earlier commands left in the outbox.
            SessionMode::Command => store.read(|reader| reader.revision())?,
            SessionMode::Server => NO_REVISION,
        };

        let mut timed_out = false;
        if access == StoreAccess::Read && self.silence.is_some_and(|silence| silence.is_pausing(access)) {
            self.handle.give_up(backing_off_cause());
            timed_out = true;
        } else if let Err(failure) = self.wait_until_settled(revision_to_send, access) {
            timed_out = failure.kind == WaitFailureKind::TimedOut;
            if timed_out && self.is_backing_off {
                self.handle.warn_offline(&backing_off_cause());
            } else if failure.kind != WaitFailureKind::NoServer {
                self.handle.warn_offline(&failure.cause);
            }
            self.record_if_timed_out(&failure);
        } else if self.silence.is_some() || self.mode == SessionMode::Server {
            self.silence_marker.clear();
        }
        // This fails only if a session on another thread has caught up first.
        self.catch_up_timed_out.set(timed_out).ok();
        Ok(())
    }

    /// Waits until the log has been read, and the relay has accepted or refused the changes up to `revision`.
    fn wait_until_settled(&self, revision: i64, access: StoreAccess) -> Result<SyncProgress, WaitFailure> {
        let is_settled = |progress: &SyncProgress| progress.is_settled(revision);
        match access {
            // The sync thread needs the store's lock to apply entries. A read must not wait for another process's
            // write, so it gives up if the sync thread has waited long for that lock.
            StoreAccess::Read => {
                self.handle.wait_unless_held(self.timeout, || self.store_lock_wait.is_long(), is_settled)
            }
            // A write needs the store's lock in any case.
            StoreAccess::Write => self.handle.wait(self.timeout, is_settled),
        }
    }

    /// Returns a handle that can wait for the write that made `revision` to reach the log. It does not borrow the
    /// session.
    pub(crate) fn pending_confirmation(&self, revision: i64) -> PendingConfirmation {
        PendingConfirmation {
            handle: self.handle.clone(),
            revision,
            timeout: self.timeout_for_writes(),
            silence_marker: self.records_timeouts().then(|| self.silence_marker.clone()),
        }
    }

    /// How long a write may wait for the relay. This is zero for a command that has already timed out while catching
    /// up, so that it does not wait a second time.
    pub(super) fn timeout_for_writes(&self) -> Duration {
        let is_used_up = self.mode == SessionMode::Command && self.catch_up_timed_out.get() == Some(&true);
        if is_used_up { Duration::ZERO } else { self.timeout }
    }

    pub(super) fn record_if_timed_out(&self, failure: &WaitFailure) {
        if self.records_timeouts() {
            self.silence_marker.record_if_timed_out(failure);
        }
    }

    /// A brief wait is not recorded. If it were, the pause would never end, and a slow relay would never get a full
    /// wait.
    fn records_timeouts(&self) -> bool {
        self.mode == SessionMode::Command && !self.is_backing_off
    }

    /// Whether this process has waited to catch up, which it does only once.
    pub(super) fn has_caught_up(&self) -> bool {
        self.catch_up_timed_out.get().is_some()
    }
}

/// Whether the sync server is a git remote, and the store had all that was there a short while ago.
fn is_fetch_recent(config: &Config, replica: &Replica) -> Result<bool> {
    let has_fetched = |server: GitServer| server.has_fetched_within(config.fetch_interval.value, &config.store_folder);
    // A skein that has not come yet may come at any moment, and nothing can be done without it.
    Ok(config.git_server().is_some_and(has_fetched) && replica.store.read(|reader| reader.is_fetched())?)
}

fn backing_off_cause() -> UserError {
    UserError::new("the sync server has not answered lately; `braid sync` tries it again")
}

/// The silence that a command should allow for.
fn silence_before_command(config: &Config) -> Option<Silence> {
    let silence = SilenceMarker::of(config).read()?;
    // A holder soon gives up its link to a silent relay. So if there is one, the relay has answered not long ago. And a
    // command that fails without the relay has nothing to gain by a short wait.
    let remote = remote_of(config).ok().flatten();
    let is_held = remote.is_some_and(|remote| is_link_held(&config.store_folder, &remote.endpoint.url()));
    Some(if is_held || config.requires_sync { silence.shortened() } else { silence })
}
