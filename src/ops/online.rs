//! How long an ordinary operation waits for the relay, and what it may then say.

use std::fs::{self, File};
use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;

use super::{Session, SyncStatus};
use crate::config::{Config, servers};
use crate::error::{Error, Result};
use crate::relay::Endpoint;
use crate::store::{Store, Waiting};
use crate::sync::{Keys, Line, Place, Remote, Replica, Report, Sealed, Stall, Standing, Syncer, Watch};

/// For this long after one command has waited in vain, others wait only a moment.
const QUIET: Duration = Duration::from_secs(5);
const MOMENT: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, PartialEq)]
pub enum Pace {
    /// One operation, then exit: whatever is to be sent must be sent now.
    Command,
    Server,
}

pub(super) struct Online {
    /// In a mutex only so that sessions on several threads can share it.
    _syncer: Mutex<Syncer>,
    watch: Watch,
    /// Shows when the sync thread is waiting for the store's lock.
    store_lock: Waiting,
    patience: Duration,
    pace: Pace,
    /// The file whose age says when a wait last timed out. `None` if this process is not to write it.
    marker: Option<PathBuf>,
    /// Whether the first wait timed out.
    timed_out: OnceLock<bool>,
}

/// What an operation that catches up is about to do.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Access {
    Read,
    Write,
}

/// What came of sending a claim to the relay.
pub(super) enum BidOutcome {
    /// The log took it, and the store has read that far.
    Accepted,
    /// The log has another claim in its place, and the store has read that far.
    Beaten,
    /// The log has another claim in its place, but the store could not read whose.
    BeatenUnread(Error),
    /// It is not known to have been beaten.
    Undecided(Stall),
}

/// What it takes to learn whether one change reaches the relay.
pub(super) struct Receipt {
    watch: Watch,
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
pub(super) fn syncer(config: &Config, pace: Pace, report: Report) -> Result<Option<(Syncer, Waiting)>> {
    if pace == Pace::Command && config.sync_server.is_none() {
        return Ok(None);
    }
    if let Some(server) = config.sync_server.as_ref().filter(|server| !server.is_from_project()) {
        servers::choose(&server.value);
    }
    let store = Store::open(&config.store)?.without_waiting_for_disk()?;
    let store_lock = store.waiting().clone();
    let replica = Replica::new(store, Keys::of(&config.doc_id.value), report.clone())?;
    let mut config = config.clone();
    let latest = move || {
        let reloaded = (pace == Pace::Server).then(|| super::settings::load(&config.project).ok()).flatten();
        config = reloaded.filter(|reloaded| reloaded.store == config.store).unwrap_or(config.clone());
        remote(&config)
    };
    Ok(Some((Syncer::start(replica, latest, report)?, store_lock)))
}

pub(super) fn quiet_marker(config: &Config) -> PathBuf {
    config.store.join("timed-out")
}

impl Online {
    pub fn start(config: &Config, pace: Pace, report: Report) -> Result<Option<Self>> {
        let Some((syncer, store_lock)) = syncer(config, pace, report)? else { return Ok(None) };
        let marker = Some(quiet_marker(config)).filter(|_| pace == Pace::Command);
        let age = |marker: &PathBuf| fs::metadata(marker).ok()?.modified().ok()?.elapsed().ok();
        let (patience, marker) = match marker.as_ref().and_then(age) {
            // A short wait must not renew the marker, or a slow relay would never get a long one.
            Some(age) if age < QUIET => (config.sync_timeout.value.min(MOMENT), None),
            _ => (config.sync_timeout.value, marker),
        };
        let watch = syncer.watch.clone();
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

    pub fn watch(&self) -> &Watch {
        &self.watch
    }

    /// The first time only, waits for the log; a command also waits for what others left in the outbox.
    pub fn catch_up(&self, store: &Store, access: Access) -> Result<()> {
        if self.timed_out.get().is_none() {
            let revision = if self.pace == Pace::Command { store.read(|store| store.revision())? } else { -1 };
            let is_settled = |standing: &Standing| standing.settles(revision);
            // A write needs the store's lock in any case, but a read must not wait for it.
            let stall = match access {
                Access::Read => self.watch.wait_unless_held(self.patience, &self.store_lock, is_settled).err(),
                Access::Write => self.watch.wait(self.patience, is_settled).err(),
            };
            if let Some(stall) = &stall {
                self.watch().warn_offline(&stall.why);
                note(stall, self.marker.as_ref());
            }
            self.timed_out.get_or_init(|| stall.is_some_and(|stall| stall.timed_out));
        }
        Ok(())
    }

    /// Sends a claim's entry, once the log has all that the store had at `revision`, and then reads the log up to it.
    pub fn submit_claim(&self, entry: &Sealed, revision: i64, session: &Session) -> Result<BidOutcome> {
        let Receipt { watch, patience, marker, .. } = self.receipt(revision);
        let undecided = |stall: Stall| {
            note(&stall, marker.as_ref());
            Ok(BidOutcome::Undecided(stall))
        };
        let failed = |why| undecided(Stall { had_link: true, timed_out: false, why });

        let settled = watch.wait(patience, |standing| standing.settles(revision));
        let place = session.view(|view| view.store.place::<Place>())?;
        match settled {
            Err(stall) => return undecided(stall),
            Ok(Standing { refusal: Some(refusal), .. }) => return failed(refusal),
            Ok(_) => {}
        }
        let Some(remote) = watch.remote() else { return failed(Error::new("the relay has gone")) };
        let remote = Remote { timeout: patience, ..remote };
        let keys = Keys::of(&session.config.doc_id.value);
        let (seq, is_fresh) = match Line::open(&remote, &keys, Some(place.at)).and_then(|line| line.append(entry)) {
            Ok(answer) => answer,
            Err(why) => return failed(why),
        };

        match watch.wait(patience, |standing| standing.applied >= seq || standing.ended) {
            Ok(_) if is_fresh => Ok(BidOutcome::Accepted),
            Ok(_) => Ok(BidOutcome::Beaten),
            Err(stall) if is_fresh => undecided(Stall { had_link: true, ..stall }),
            Err(stall) => Ok(BidOutcome::BeatenUnread(stall.why)),
        }
    }

    pub fn receipt(&self, revision: i64) -> Receipt {
        let is_spent = self.pace == Pace::Command && self.timed_out.get() == Some(&true);
        let patience = if is_spent { Duration::ZERO } else { self.patience };
        Receipt { watch: self.watch().clone(), revision, patience, marker: self.marker.clone() }
    }
}

impl Receipt {
    pub fn redeem(self, warnings: &mut Vec<String>) -> Result<SyncStatus> {
        let why = match self.watch.wait(self.patience, |standing| standing.settles(self.revision)) {
            Ok(standing) if standing.confirms(self.revision) => return Ok(SyncStatus::Confirmed),
            Ok(Standing { ended: true, refusal: Some(rotated), .. }) => {
                let message =
                    format!("{}; adopting finds this change in the new skein or among the stragglers", rotated.message);
                return Err(Error { message, ..rotated });
            }
            Ok(standing) => standing.refusal.map(|refusal| refusal.message).unwrap_or_default(),
            Err(stall) => {
                note(&stall, self.marker.as_ref());
                match stall {
                    Stall { had_link: false, .. } => return Ok(SyncStatus::Offline),
                    Stall { timed_out: true, .. } => "no acknowledgement came in time".to_owned(),
                    Stall { why, .. } => why.message,
                }
            }
        };
        warnings.push(format!("unconfirmed: {why} (the change is saved here, and will be sent again)"));
        Ok(SyncStatus::Unconfirmed)
    }
}

fn note(stall: &Stall, marker: Option<&PathBuf>) {
    if let Some(marker) = marker.filter(|_| stall.timed_out) {
        // Without the marker, the next command merely waits as long.
        File::create(marker).and_then(|file| file.set_modified(SystemTime::now())).ok();
    }
}
