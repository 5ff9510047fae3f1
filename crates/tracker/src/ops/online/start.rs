//! Starts the sync thread for a skein's settings.

use braid_base::error::Result;
use braid_log::{Destination, LinkSettings, Start, SyncThread, WarningSink};

use super::destination::{LiveSettings, destination_of_command};
use crate::config::{Config, host_of_shell, servers};
use crate::store::Store;
use crate::sync::{Replica, log_keys_of};

/// How long the process that has a session will run, which decides how it syncs.
#[derive(Clone, Copy, PartialEq)]
pub enum SessionMode {
    /// It runs one operation and exits, so whatever is to be sent must be sent now.
    Command,
    /// It runs until it is stopped, and syncs in the background, for the other processes on its store too.
    Server,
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
    start: Start,
    report_offline: WarningSink,
) -> Result<SyncThread> {
    // The relay token is sent only to servers that the user chose. A server in the project's file does not count, since
    // that file may have come with a clone. One that is named anywhere else does.
    if let Some(server) = &config.sync_server
        && !server.is_from_project_file()
        && config.git_server().is_none()
    {
        servers::record_choice(&server.value);
    }

    let link = LinkSettings {
        store_folder: config.store_folder.clone(),
        may_hold: mode == SessionMode::Server,
        may_be_sandboxed: mode == SessionMode::Command && !config.is_for_hook() && host_of_shell().is_some(),
    };
    let current_destination: Box<dyn FnMut() -> Destination + Send> = match mode {
        SessionMode::Command => {
            let config = config.clone();
            Box::new(move || destination_of_command(&config))
        }
        SessionMode::Server => {
            let mut settings = LiveSettings::new(config.clone());
            Box::new(move || settings.reload())
        }
    };
    Ok(SyncThread::start(replica, current_destination, Some(link), start, report_offline)?)
}
