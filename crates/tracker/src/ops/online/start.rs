//! Starts the sync thread for a skein's settings.

use braid_base::error::Result;
use braid_log::{Endpoint, Remote, SyncThread, WarningSink};

use crate::config::{Config, servers};
use crate::ops::settings;
use crate::store::Store;
use crate::sync::{Replica, log_keys_of};

/// How long the process that has a session will run, which decides how it syncs.
#[derive(Clone, Copy, PartialEq)]
pub enum SessionMode {
    /// It runs one operation and exits, so whatever is to be sent must be sent now.
    Command,
    /// It runs until it is stopped, and syncs in the background.
    Server,
}

/// The sync server that the settings name, if they name one.
pub(crate) fn remote_of(config: &Config) -> Option<Remote> {
    let server = config.sync_server.as_ref()?;
    Some(remote_at(&server.value, config))
}

/// The sync server at `url`, with the token and the timeout that the settings give.
pub(crate) fn remote_at(url: &str, config: &Config) -> Remote {
    let token = config.relay_token.as_ref().map(|token| token.value.clone());
    Remote { endpoint: Endpoint { url: url.to_owned(), token }, timeout: config.sync_timeout.value }
}

/// Opens the store once more, for the sync thread to have to itself.
pub(crate) fn open_replica(config: &Config, report: WarningSink) -> Result<Replica> {
    // The log can give again whatever this connection writes, so its commits need not wait for the disk.
    let store = Store::open(&config.store_folder)?.without_waiting_for_disk()?;
    Replica::new(store, log_keys_of(&config.doc_id.value), report)
}

/// Starts to sync a replica. `report_offline` is given the warning that the relay is out of reach.
pub(crate) fn start_sync_thread(
    replica: Replica,
    config: &Config,
    mode: SessionMode,
    report_offline: WarningSink,
) -> Result<SyncThread> {
    // The relay token is sent only to servers that the user chose. A server in the project's file does not count, since
    // that file may have come with a clone. One that is named anywhere else does.
    if let Some(server) = &config.sync_server
        && !server.is_from_project_file()
    {
        servers::record_choice(&server.value);
    }

    let mut config = config.clone();
    let current_remote = move || {
        if mode == SessionMode::Server {
            reload_settings(&mut config);
        }
        remote_of(&config)
    };
    Ok(SyncThread::start(replica, current_remote, report_offline)?)
}

/// Reads the settings again, so that a long-running process need not be restarted after `braid sync --server`.
///
/// `config` stays as it is if the new settings cannot be read, or are for another skein.
fn reload_settings(config: &mut Config) {
    if let Ok(reloaded) = settings::load(&config.project_folder)
        && reloaded.store_folder == config.store_folder
    {
        *config = reloaded;
    }
}
