//! How long an ordinary operation waits for the relay, and what it may then say.

use std::cell::OnceCell;
use std::fs::{self, File};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use super::{Session, SyncStatus};
use crate::config::Config;
use crate::error::{Error, Result};
use crate::relay::Endpoint;
use crate::store::Store;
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
    syncer: Syncer,
    patience: Duration,
    pace: Pace,
    /// The file whose age says when a wait last timed out. `None` if this process is not to write it.
    marker: Option<PathBuf>,
    /// Whether the first wait timed out.
    timed_out: OnceCell<bool>,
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
pub(super) fn syncer(config: &Config, pace: Pace, report: Report) -> Result<Option<Syncer>> {
    if pace == Pace::Command && config.sync_server.is_none() {
        return Ok(None);
    }
    let store = Store::open(&config.store)?.without_waiting_for_disk()?;
    let (replica, mut config) = (Replica::new(store, Keys::of(&config.doc_id.value), report.clone())?, config.clone());
    let latest = move || {
        let reloaded = (pace == Pace::Server).then(|| Config::load(&config.project).ok()).flatten();
        config = reloaded.filter(|reloaded| reloaded.store == config.store).unwrap_or(config.clone());
        remote(&config)
    };
    Syncer::start(replica, latest, report).map(Some)
}

pub(super) fn quiet_marker(config: &Config) -> PathBuf {
    config.store.join("timed-out")
}

impl Online {
    pub fn start(config: &Config, pace: Pace, report: Report) -> Result<Option<Self>> {
        let Some(syncer) = syncer(config, pace, report)? else { return Ok(None) };
        let marker = Some(quiet_marker(config)).filter(|_| pace == Pace::Command);
        let age = |marker: &PathBuf| fs::metadata(marker).ok()?.modified().ok()?.elapsed().ok();
        let (patience, marker) = match marker.as_ref().and_then(age) {
            // A short wait must not renew the marker, or a slow relay would never get a long one.
            Some(age) if age < QUIET => (config.sync_timeout.value.min(MOMENT), None),
            _ => (config.sync_timeout.value, marker),
        };
        Ok(Some(Self { syncer, patience, pace, marker, timed_out: OnceCell::new() }))
    }

    pub fn watch(&self) -> &Watch {
        &self.syncer.watch
    }

    /// The first time only, waits for the log; a command also waits for what others left in the outbox.
    pub fn catch_up(&self, store: &Store) -> Result<()> {
        if self.timed_out.get().is_none() {
            let revision = if self.pace == Pace::Command { store.read(|store| store.revision())? } else { -1 };
            let stall = self.watch().wait(self.patience, |standing| standing.settles(revision)).err();
            if let Some(stall) = &stall {
                self.watch().warn_offline(&stall.why);
                note(stall, self.marker.as_ref());
            }
            self.timed_out.get_or_init(|| stall.is_some_and(|stall| stall.timed_out));
        }
        Ok(())
    }

    /// Offers a claim's entry to the log, once that has all that the store had at `revision`, and then reads
    /// the log up to it. Returns whether it was this entry that got in, and not another with its id.
    pub fn place(&self, entry: &Sealed, revision: i64, session: &Session) -> Result<Result<bool, Stall>> {
        let Receipt { watch, patience, marker, .. } = self.receipt(revision);
        let failed = |why| Stall { had_link: true, timed_out: false, why };
        let settled = watch.wait(patience, |standing| standing.settles(revision));
        let place = session.view(|view| view.store.place::<Place>())?;
        let outcome = settled.and_then(|standing| {
            let remote = watch
                .remote()
                .filter(|_| standing.refusal.is_none())
                .map(|remote| Remote { timeout: patience, ..remote });
            let remote =
                remote.ok_or_else(|| failed(standing.refusal.unwrap_or_else(|| Error::new("the relay has gone"))))?;
            let keys = Keys::of(&session.config.doc_id.value);
            let (seq, is_fresh) =
                Line::open(&remote, &keys, Some(place.at)).and_then(|line| line.append(entry)).map_err(failed)?;
            let read = watch.wait(patience, |standing| standing.applied >= seq || standing.ended);
            read.map(|_| is_fresh).map_err(|stall| Stall { had_link: true, ..stall })
        });
        Ok(outcome.inspect_err(|stall| note(stall, marker.as_ref())))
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
