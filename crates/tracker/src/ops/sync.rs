//! `braid sync`: waiting until the store and the log agree, and moving a skein to another relay.

use std::fs;
use std::sync::Arc;

use braid_base::error::{Result, UserError, counted};
use braid_log::wire::{AppendEffect, Hex, RelayId};
use braid_log::{EntryKind, LogKeys, OneShotClient, Remote, SyncProgress, SyncThread, WarningSink};
use braid_system::clock::now;
use braid_system::environment;
use clap::Args;
use schemars::JsonSchema;
use serde::Serialize;

use super::online::{self, SessionMode, remote};
use super::session::{check_usable, open_store};
use crate::config::{self, Config, Setting};
use crate::store::{Reader, Store};
use crate::sync::SyncCursor;

/// How often a notice is tried before the log counts as too busy.
pub(super) const ATTEMPTS: usize = 200;

#[derive(Args, Default)]
pub struct SyncNow {
    /// Move the skein to this sync server, and record it
    #[arg(long, value_name = "URL")]
    server: Option<String>,
    /// Upload the whole skein again, to fill a gap in the log
    #[arg(long)]
    resend: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Synced {
    pub sync_server: String,
    pub strands: usize,
}

/// What came of the sync that follows `braid init`.
pub enum FirstSync {
    /// The store and the log agree, or there is no sync server.
    Done,
    /// The skein can be used all the same.
    Offline {
        /// The whole warning to show, which starts with `working offline`.
        warning: String,
    },
}

/// Uploads a new skein, or fetches a joined one. Unlike `braid sync`, it does not fail if the relay is out of reach.
pub fn first_sync(config: Config, report: &WarningSink) -> FirstSync {
    if config.sync_server.is_none() {
        return FirstSync::Done;
    }
    match SyncNow::default().run(config, report) {
        Ok(_) => FirstSync::Done,
        Err(error) => {
            let cause = UserError::new(error.message.trim_start_matches("cannot sync: "));
            FirstSync::Offline { warning: braid_log::offline_warning(&cause) }
        }
    }
}

/// A store with its syncer, for operations that need the relay, and so always wait for it.
pub(super) struct SyncedStore {
    // Dropped before the store.
    syncer: Option<SyncThread>,
    pub config: Config,
    pub keys: LogKeys,
    pub store: Store,
}

impl SyncedStore {
    pub fn open(config: Config, report: WarningSink) -> Result<Self> {
        let store = open_store(&config)?;
        Ok(Self {
            syncer: online::syncer(&config, SessionMode::Command, report, Arc::new(drop))?.map(|(syncer, _)| syncer),
            keys: crate::sync::log_keys_of(&config.doc_id.value),
            store,
            config,
        })
    }

    /// What to add to this machine's time to get the relay's, if it is connected and gave its time.
    pub fn clock_offset(&self) -> Option<jiff::SignedDuration> {
        self.syncer.as_ref()?.handle.clock_offset()
    }

    /// With no sync server there is nothing to wait for, and no standing.
    pub fn wait(&self, is_done: impl Fn(&SyncProgress) -> bool) -> Result<Option<SyncProgress>> {
        let wait = |syncer: &SyncThread| syncer.handle.wait(self.config.sync_timeout.value, is_done);
        self.syncer.as_ref().map(wait).transpose().map_err(|stall| unreachable(stall.cause))
    }

    /// Waits until the log has been read, and all that the store has now is in it or refused.
    pub fn settle(&self) -> Result<Option<UserError>> {
        let revision = self.store.read(|store| store.revision())?;
        let standing = self.wait(|standing| standing.is_settled(revision))?;
        Ok(standing.filter(|standing| !standing.is_confirmed(revision)).and_then(|standing| standing.refusal))
    }

    /// As [`Linked::settle`], but a refusal is an error.
    pub fn flush(&self) -> Result<()> {
        self.settle()?.map_or(Ok(()), Err)
    }
}

pub(super) fn unreachable(why: UserError) -> UserError {
    why.context("cannot sync").hint("all that this replica has is saved here; try again when that is mended")
}

/// What to say if some strand has an update that waits for one which never came.
pub(super) fn missing_update_error(store: &Reader<'_>) -> Result<Option<UserError>> {
    Ok(Some(store.count_documents_with_pending_updates()?).filter(|count| *count > 0).map(|count| {
        UserError::new(format!("the log lacks an update to {}", counted(count, "strand")))
            .hint("run `braid sync --resend` on a replica that has it")
    }))
}

impl SyncNow {
    /// Naming a server is choosing it. This comes before the settings are read, which depend on that.
    pub fn record_server_choice(&self) {
        self.server.iter().for_each(|url| config::servers::record_choice(url));
    }

    pub fn run(self, mut config: Config, report: &WarningSink) -> Result<Synced> {
        if let Some(url) = self.server {
            config = move_to(config, url.trim().to_owned(), report)?;
        }
        let Some(Setting { value: sync_server, .. }) = config.sync_server.clone() else {
            return Err(
                UserError::new("no sync server is set").hint("run `braid sync --server URL`; `braid relay` is one")
            );
        };
        if self.resend {
            open_store(&config)?.write(|store| store.queue_whole_store())?;
        }
        let linked = SyncedStore::open(config, report.clone())?;
        linked.flush()?;
        fs::remove_file(online::quiet_marker(&linked.config)).ok();
        linked.store.read(|store| {
            check_usable(&linked.config, store)?;
            missing_update_error(store)?.iter().for_each(|gap| report(gap.on_one_line()));
            Ok(Synced { sync_server, strands: store.counts(now())?.total })
        })
    }
}

/// Leaves word on the old relay, then records the new one. Returns the settings that name it.
fn move_to(config: Config, url: String, report: &WarningSink) -> Result<Config> {
    config.doc_id.value.check_absent_from(&url)?;
    let mut moved = config.clone();
    moved.sync_server = Some(Setting::new(url.clone(), "--server"));
    moved.relay_token = moved.withheld_token.take().or(moved.relay_token);
    let (keys, new) =
        (crate::sync::log_keys_of(&config.doc_id.value), remote(&moved).ok_or_else(|| UserError::new("no URL"))?);
    let mut line = OneShotClient::open(&new, &keys, None).map_err(unreachable)?;
    let (arriving, leaving) =
        (line.hello.relay, open_store(&moved)?.read(|store| store.sync_cursor::<SyncCursor>())?.relay);
    match &line.closed_by {
        Some(EntryKind::Moved { relay, .. }) if Some(*relay) == leaving => {
            line.post(&keys.encrypt_notice(Hex(rand::random()), &EntryKind::Resumed), AppendEffect::Resume)?;
        }
        Some(EntryKind::Moved { to, .. }) => return Err(crate::sync::moved(to).context(&url)),
        _ => {}
    }
    drop(line);
    if let Some(old) = remote(&config)
        && let Err(error) = leave_word(&config, &old, &url, arriving)
    {
        let old = &old.endpoint.url;
        report(format!("left no word at {old} ({}): run this command on each other replica too", error.message));
    }

    let variable = environment::variable("BRAID_SYNC_URL");
    match config.sync_server.and_then(|setting| setting.location).or(config.doc_id.location) {
        Some(place) => place.write_value("sync_server", &url)?,
        None if variable.is_none() => report("the settings come from the environment: set BRAID_SYNC_URL".to_owned()),
        None => {}
    }
    if variable.is_some_and(|variable| variable != url) {
        report("BRAID_SYNC_URL names another sync server, and overrides any file: change or unset it".to_owned());
    }
    Ok(moved)
}

/// Closes the old log right after the last entry that this store has, so that no confirmed write is left behind.
fn leave_word(config: &Config, old: &Remote, to: &str, relay: RelayId) -> Result<()> {
    let keys = crate::sync::log_keys_of(&config.doc_id.value);
    let line = OneShotClient::open(old, &keys, None)?;
    if line.hello.relay == relay {
        return Ok(());
    }
    if matches!(line.closed_by, Some(EntryKind::Moved { relay: known, .. }) if known == relay) {
        return Ok(());
    }
    let (was_closed, linked) = (line.closed_by.is_some(), SyncedStore::open(config.clone(), Arc::new(drop))?);
    drop(line);
    let notice = keys.encrypt_notice(Hex(rand::random()), &EntryKind::Moved { to: to.to_owned(), relay });
    if was_closed {
        // Nothing more can be read there. This replaces an earlier notice, and a seal refuses it.
        linked.wait(|standing| standing.caught_up).ok();
        return OneShotClient::open(old, &keys, None)?.post(&notice, AppendEffect::Pause).map(drop);
    }
    linked.wait(|standing| standing.caught_up)?;
    for _ in 0..ATTEMPTS {
        let at = linked.store.read(|store| store.sync_cursor::<SyncCursor>())?.at;
        if OneShotClient::open(old, &keys, Some(at))?.post(&notice, AppendEffect::Pause)? {
            return Ok(());
        }
        linked.wait(|standing| standing.applied_seq != at.seq)?;
    }
    Err(UserError::new("others keep writing to its log"))
}
