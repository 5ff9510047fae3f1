//! How long an ordinary operation waits for the relay, and what it may then say.

use std::fs::{self, File};
use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::{Duration, SystemTime};

use braid_base::error::{Result, UserError};
use braid_log::{
    EncryptedEntry, Endpoint, OneShotClient, Remote, SyncHandle, SyncProgress, SyncThread, WaitFailure, WarningSink,
};
use parking_lot::Mutex;

use super::{Session, SyncStatus};
use crate::config::{Config, servers};
use crate::store::{Store, WaitIndicator};
use crate::sync::{Replica, SyncCursor};

/// For this long after one command has waited in vain, others wait only a moment.
const QUIET: Duration = Duration::from_secs(5);
const MOMENT: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, PartialEq)]
pub enum SessionMode {
    /// One operation, then exit: whatever is to be sent must be sent now.
    Command,
    Server,
}

pub(super) struct OnlineSync {
    /// In a mutex only so that sessions on several threads can share it.
    _syncer: Mutex<SyncThread>,
    watch: SyncHandle,
    /// Shows when the sync thread is waiting for the store's lock.
    store_lock: WaitIndicator,
    patience: Duration,
    pace: SessionMode,
    /// The file whose age says when a wait last timed out. `None` if this process is not to write it.
    marker: Option<PathBuf>,
    /// Whether the first wait timed out.
    timed_out: OnceLock<bool>,
}

/// What an operation that catches up is about to do.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum StoreAccess {
    Read,
    Write,
}

/// What came of sending a claim to the relay.
pub(super) enum ClaimSubmission {
    /// The log took it, and the store has read that far.
    Accepted,
    /// The log has another claim in its place, and the store has read that far.
    Lost,
    /// The log has another claim in its place, but the store could not read whose.
    LostToUnknown(UserError),
    /// It is not known to have been beaten.
    Undecided(WaitFailure),
}

/// What it takes to learn whether one change reaches the relay.
pub(super) struct PendingConfirmation {
    watch: SyncHandle,
    revision: i64,
    patience: Duration,
    marker: Option<PathBuf>,
}

pub(super) fn remote(config: &Config) -> Option<Remote> {
    let token = config.relay_token.as_ref().map(|token| token.value.clone());
    let endpoint = Endpoint { url: config.sync_server.as_ref()?.value.clone(), token };
    Some(Remote { endpoint, timeout: config.sync_timeout.value })
}

/// A server follows its settings, so that it need not be restarted after `braid sync --server`.
pub(super) fn syncer(
    config: &Config,
    pace: SessionMode,
    report: WarningSink,
    report_offline: WarningSink,
) -> Result<Option<(SyncThread, WaitIndicator)>> {
    if pace == SessionMode::Command && config.sync_server.is_none() {
        return Ok(None);
    }
    if let Some(server) = config.sync_server.as_ref().filter(|server| !server.is_from_project_file()) {
        servers::record_choice(&server.value);
    }
    let store = Store::open(&config.store_folder)?.without_waiting_for_disk()?;
    let store_lock = store.wait_indicator().clone();
    let replica = Replica::new(store, crate::sync::log_keys_of(&config.doc_id.value), report)?;
    let mut config = config.clone();
    let latest = move || {
        let reloaded =
            (pace == SessionMode::Server).then(|| super::settings::load(&config.project_folder).ok()).flatten();
        config = reloaded.filter(|reloaded| reloaded.store_folder == config.store_folder).unwrap_or(config.clone());
        remote(&config)
    };
    Ok(Some((SyncThread::start(replica, latest, report_offline)?, store_lock)))
}

pub(super) fn quiet_marker(config: &Config) -> PathBuf {
    config.store_folder.join("timed-out")
}

impl OnlineSync {
    pub fn start(config: &Config, pace: SessionMode, report: WarningSink) -> Result<Option<Self>> {
        let Some((syncer, store_lock)) = syncer(config, pace, report.clone(), report)? else { return Ok(None) };
        let marker = Some(quiet_marker(config)).filter(|_| pace == SessionMode::Command);
        let age = |marker: &PathBuf| fs::metadata(marker).ok()?.modified().ok()?.elapsed().ok();
        let (patience, marker) = match marker.as_ref().and_then(age) {
            // A short wait must not renew the marker, or a slow relay would never get a long one.
            Some(age) if age < QUIET => (config.sync_timeout.value.min(MOMENT), None),
            _ => (config.sync_timeout.value, marker),
        };
        let watch = syncer.handle.clone();
        Ok(Some(Self {
            _syncer: Mutex::new(syncer),
            watch,
            store_lock,
            patience,
            pace,
            marker,
            timed_out: OnceLock::new(),
        }))
    }

    pub fn sync_handle(&self) -> &SyncHandle {
        &self.watch
    }

    /// The first time only, waits for the log; a command also waits for what others left in the outbox.
    pub fn catch_up(&self, store: &Store, access: StoreAccess) -> Result<()> {
        if self.timed_out.get().is_none() {
            let revision = if self.pace == SessionMode::Command { store.read(|store| store.revision())? } else { -1 };
            let is_settled = |standing: &SyncProgress| standing.is_settled(revision);
            // A write needs the store's lock in any case, but a read must not wait for it.
            let stall = match access {
                StoreAccess::Read => {
                    self.watch.wait_unless_held(self.patience, || self.store_lock.is_long(), is_settled).err()
                }
                StoreAccess::Write => self.watch.wait(self.patience, is_settled).err(),
            };
            if let Some(stall) = &stall {
                self.sync_handle().warn_offline(&stall.cause);
                note(stall, self.marker.as_ref());
            }
            self.timed_out.get_or_init(|| stall.is_some_and(|stall| stall.timed_out));
        }
        Ok(())
    }

    /// Sends a claim's entry, once the log has all that the store had at `revision`, and then reads the log up to it.
    pub fn submit_claim(&self, entry: &EncryptedEntry, revision: i64, session: &Session) -> Result<ClaimSubmission> {
        let PendingConfirmation { watch, patience, marker, .. } = self.pending_confirmation(revision);
        let undecided = |stall: WaitFailure| {
            note(&stall, marker.as_ref());
            Ok(ClaimSubmission::Undecided(stall))
        };
        let failed = |why| undecided(WaitFailure { was_connected: true, timed_out: false, cause: why });

        let settled = watch.wait(patience, |standing| standing.is_settled(revision));
        let place = session.read(|view| view.store.sync_cursor::<SyncCursor>())?;
        match settled {
            Err(stall) => return undecided(stall),
            Ok(SyncProgress { refusal: Some(refusal), .. }) => return failed(refusal),
            Ok(_) => {}
        }
        let Some(remote) = watch.remote() else { return failed(UserError::new("the relay has gone")) };
        let remote = Remote { timeout: patience, ..remote };
        let keys = crate::sync::log_keys_of(&session.config.doc_id.value);
        let (seq, is_fresh) =
            match OneShotClient::open(&remote, &keys, Some(place.at)).and_then(|line| line.append(entry)) {
                Ok(answer) => answer,
                Err(why) => return failed(why),
            };

        match watch.wait(patience, |standing| standing.applied_seq >= seq || standing.is_rotated) {
            Ok(_) if is_fresh => Ok(ClaimSubmission::Accepted),
            Ok(_) => Ok(ClaimSubmission::Lost),
            Err(stall) if is_fresh => undecided(WaitFailure { was_connected: true, ..stall }),
            Err(stall) => Ok(ClaimSubmission::LostToUnknown(stall.cause)),
        }
    }

    pub fn pending_confirmation(&self, revision: i64) -> PendingConfirmation {
        let is_spent = self.pace == SessionMode::Command && self.timed_out.get() == Some(&true);
        let patience = if is_spent { Duration::ZERO } else { self.patience };
        PendingConfirmation { watch: self.sync_handle().clone(), revision, patience, marker: self.marker.clone() }
    }
}

impl PendingConfirmation {
    pub fn wait(self, warnings: &mut Vec<String>) -> Result<SyncStatus> {
        let why = match self.watch.wait(self.patience, |standing| standing.is_settled(self.revision)) {
            Ok(standing) if standing.is_confirmed(self.revision) => return Ok(SyncStatus::Confirmed),
            Ok(SyncProgress { is_rotated: true, refusal: Some(rotated), .. }) => {
                let message =
                    format!("{}; adopting finds this change in the new skein or among the stragglers", rotated.message);
                return Err(UserError { message, ..rotated });
            }
            Ok(standing) => standing.refusal.map(|refusal| refusal.message).unwrap_or_default(),
            Err(stall) => {
                note(&stall, self.marker.as_ref());
                match stall {
                    WaitFailure { was_connected: false, .. } => return Ok(SyncStatus::Offline),
                    WaitFailure { timed_out: true, .. } => "no acknowledgement came in time".to_owned(),
                    WaitFailure { cause: why, .. } => why.message,
                }
            }
        };
        warnings.push(format!("unconfirmed: {why} (the change is saved here, and will be sent again)"));
        Ok(SyncStatus::Unconfirmed)
    }
}

fn note(stall: &WaitFailure, marker: Option<&PathBuf>) {
    if let Some(marker) = marker.filter(|_| stall.timed_out) {
        // Without the marker, the next command merely waits as long.
        File::create(marker).and_then(|file| file.set_modified(SystemTime::now())).ok();
    }
}
