//! `braid sync --server URL`: moves a skein to another sync server. A git remote counts as a relay here.
//!
//! The old log is closed with a notice that says where the skein has gone, so that other replicas can follow.
//! Nothing is uploaded here: a store that meets a different relay sends it everything in any case.

use std::sync::Arc;

use braid_base::error::{Result, UserError};
use braid_log::wire::{AppendEffect, Hex, RelayId};
use braid_log::{EncryptedEntry, Endpoint, EntryKind, NoticeOutcome, OneShotClient, Remote, WarningSink};
use braid_system::environment;

use super::synced_store::{MAX_NOTICE_ATTEMPTS, SyncError, SyncedStore};
use crate::config::{Config, Setting, git_server};
use crate::ops::online::{remote_at, remote_of};
use crate::ops::session::open_store;
use crate::sync::{SyncCursor, log_keys_of, moved_error};

/// Leaves a notice on the old relay and saves the new one in the settings. Returns the settings that name the new one.
pub(super) fn move_skein(config: Config, new_url: &str, report: &WarningSink) -> Result<Config> {
    config.doc_id.value.check_absent_from(new_url)?;
    let new_setting = &git_server::checked(new_url, &config.project_folder)?;
    let new_config = with_sync_server(&config, new_setting);
    let new_remote = remote_at(new_setting, &new_config)?;
    let new_relay = prepare_new_log(&new_config, &new_remote)?;

    // An old relay that has gone is the usual reason to move, so it does not stop the move.
    if let Err(error) = leave_old_server(&config, new_setting, &new_remote.endpoint.url(), new_relay, report) {
        report(format!(
            "could not leave a notice of the move at {} ({}): run this command on each other replica too",
            config.shown_server().unwrap_or_default(),
            error.message
        ));
    }

    git_server::record_choice(new_setting, new_config.skein_folder())?;
    save_sync_server(config, new_setting, report)?;
    Ok(new_config)
}

/// Leaves a notice at the server that the settings name, if there is one to leave.
fn leave_old_server(
    config: &Config,
    new_setting: &str,
    new_url: &str,
    new_relay: RelayId,
    report: &WarningSink,
) -> Result<()> {
    match remote_of(config) {
        Ok(Some(old_remote)) => close_old_log(config, &old_remote, new_url, new_relay),
        Ok(None) => Ok(()),
        // The user is choosing the git remote that the settings name. If that led elsewhere before, it may well lead to a
        // fork now, where nobody else should be sent.
        Err(_) if config.server_url() == Some(new_setting) => {
            let cursor: SyncCursor = open_store(config)?.read(|reader| reader.sync_cursor())?;
            if cursor.relay.is_some_and(|relay| relay != new_relay) {
                report(format!(
                    "no notice is left where this skein synced before, so replicas there go on without this one: if \
                     they should follow, run `braid sync --server {new_url}` on each"
                ));
            }
            Ok(())
        }
        Err(error) => Err(error),
    }
}

fn with_sync_server(config: &Config, url: &str) -> Config {
    let mut new_config = config.clone();
    new_config.sync_server = Some(Setting::new(url.to_owned(), "--server"));
    // The user has named this server, so it may have a token that was held back from the old one.
    if let Some(token) = new_config.withheld_token.take() {
        new_config.relay_token = Some(token);
    }
    new_config
}

/// Checks that the new relay answers, and returns its id.
///
/// The skein's log there may be closed, by a notice of an earlier move away from that relay. If the notice points to
/// the relay that this store now reads, the skein is moving back, and the log is reopened. If it points elsewhere, this
/// fails.
fn prepare_new_log(new_config: &Config, new_remote: &Remote) -> Result<RelayId> {
    let keys = log_keys_of(&new_config.doc_id.value);
    let client = OneShotClient::open(new_remote, &keys).map_err(SyncError::from)?;
    let new_relay = client.relay_id();
    let store = open_store(new_config)?;
    let cursor: SyncCursor = store.read(|reader| reader.sync_cursor())?;

    // A git remote may answer and yet take no push. That must be known before anyone is sent there, so its log is begun
    // with a notice that changes nothing.
    let is_git = matches!(new_remote.endpoint, Endpoint::Git(_));
    let mut needs_notice = is_git && client.is_empty() && store.read(|reader| reader.is_fetched())?;

    if let Some(EntryKind::Moved { to, relay }) = client.closing_entry() {
        let is_moving_back = Some(*relay) == cursor.relay;
        if !is_moving_back {
            // The skein left that relay for one which this store has not read, and the newest changes are there.
            return Err(moved_error(to).context(new_remote.endpoint.url()));
        }
        needs_notice = true;
    }

    if needs_notice {
        let notice = keys.encrypt_notice(Hex(rand::random()), &EntryKind::Resumed);
        client.append_notice(&notice, AppendEffect::Resume)?;
    }
    Ok(new_relay)
}

/// Closes the old log with a notice that points to the new relay. It does nothing if both URLs lead to the same relay,
/// or if the log already has such a notice.
fn close_old_log(config: &Config, old_remote: &Remote, new_url: &str, new_relay: RelayId) -> Result<()> {
    let keys = log_keys_of(&config.doc_id.value);
    let client = OneShotClient::open(old_remote, &keys)?;
    let is_same_relay = client.relay_id() == new_relay;
    let has_notice = matches!(client.closing_entry(), Some(EntryKind::Moved { relay, .. }) if *relay == new_relay);
    if is_same_relay || has_notice {
        return Ok(());
    }
    let is_closed = client.closing_entry().is_some();
    drop(client);

    let ignore_warnings = Arc::new(drop);
    let old = SyncedStore::open(config.clone(), ignore_warnings)?;
    let notice =
        keys.encrypt_notice(Hex(rand::random()), &EntryKind::Moved { to: new_url.to_owned(), relay: new_relay });
    if is_closed {
        // A closed log accepts no writes, so the notice need not be tied to a position. It replaces the notice of an
        // earlier move. If the log was closed by a seal, the relay rejects it.
        old.wait(|progress| progress.caught_up).ok();
        OneShotClient::open(old_remote, &keys)?.append_notice(&notice, AppendEffect::Pause)?;
        return Ok(());
    }
    append_after_last_entry(&old, old_remote, &notice)
}

/// Appends the notice right after the last entry that the store has, so that no confirmed write is left behind.
fn append_after_last_entry(old: &SyncedStore, old_remote: &Remote, notice: &EncryptedEntry) -> Result<()> {
    old.wait(|progress| progress.caught_up)?;
    for _ in 0..MAX_NOTICE_ATTEMPTS {
        let position = old.position()?;
        let client = OneShotClient::open_at(old_remote, &old.keys, position)?;
        if client.append_notice(notice, AppendEffect::Pause)? == NoticeOutcome::Appended {
            return Ok(());
        }
        // Someone else appended first. Their entry is read before the next attempt.
        old.wait(|progress| progress.applied_seq != position.seq)?;
    }
    Err(UserError::new("others keep writing to its log"))
}

/// Writes the URL in the file that named the old server, or else in the one that has the doc id.
fn save_sync_server(old_config: Config, new_url: &str, report: &WarningSink) -> Result<()> {
    let url_in_environment = environment::variable("BRAID_SYNC_URL");
    let old_server_location = old_config.sync_server.and_then(|setting| setting.location);

    if let Some(location) = old_server_location.or(old_config.doc_id.location) {
        location.set_value("sync_server", new_url)?;
    } else if url_in_environment.is_none() {
        report("the settings come from the environment: set BRAID_SYNC_URL".to_owned());
    }

    if url_in_environment.is_some_and(|url| url != new_url) {
        report("BRAID_SYNC_URL names another sync server, and overrides any file: change or unset it".to_owned());
    }
    Ok(())
}
