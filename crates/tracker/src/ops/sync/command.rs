//! The request and the result of `braid sync`, and the same sync as `braid init` runs it.

use braid_base::error::{Result, UserError};
use braid_log::{NO_SERVER, WarningSink, offline_warning};
use braid_system::clock::now;
use clap::Args;
use schemars::JsonSchema;
use serde::Serialize;

use super::move_skein::move_skein;
use super::synced_store::{SyncError, SyncedStore, missing_update_error};
use crate::config::{Config, servers};
use crate::ops::session::{check_usable, open_store};

/// The request of `braid sync`.
#[derive(Args)]
pub struct SyncNow {
    /// Move the skein to this sync server, and record it
    #[arg(long, value_name = "URL")]
    server: Option<String>,
    /// Upload the whole skein again, to fill a gap in the log
    #[arg(long)]
    resend: bool,
}

/// The result of `braid sync`.
#[derive(Serialize, JsonSchema)]
#[schemars(description = "")]
pub struct Synced {
    /// The URL of the relay that the store now agrees with.
    #[schemars(description = "")]
    pub sync_server: String,
    /// How many strands the skein has.
    #[schemars(description = "")]
    pub strands: usize,
}

impl SyncNow {
    /// Records that the user has chosen the server that the request names.
    ///
    /// Call this before the settings are read, since they give the relay token only to a server that was chosen.
    pub fn record_server_choice(&self) {
        if let Some(url) = &self.server {
            servers::record_choice(url);
        }
    }

    /// Syncs until the store has read the whole log, and the log has every change in the store. It fails if it cannot
    /// get that far. With `--server`, it first moves the skein to that relay.
    pub fn run(self, mut config: Config, report: &WarningSink) -> Result<Synced> {
        if let Some(url) = &self.server {
            config = move_skein(config, url.trim(), report)?;
        }
        let Some(server) = &config.sync_server else {
            return Err(
                UserError::new(NO_SERVER).hint("run `braid sync --server URL`; `braid relay` starts a sync server")
            );
        };
        let sync_server = server.value.clone();

        if self.resend {
            open_store(&config)?.write(|writer| writer.queue_whole_store())?;
        }
        let strands = sync_and_count_strands(config, report)?;
        Ok(Synced { sync_server, strands })
    }
}

/// What came of the sync that follows `braid init`.
pub enum FirstSync {
    /// The store and the log agree, or there is no sync server.
    Done,
    /// The sync failed, but the skein can be used all the same.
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
    match sync_and_count_strands(config, report) {
        Ok(_) => FirstSync::Done,
        Err(SyncError::Unreachable(cause) | SyncError::Other(cause)) => {
            FirstSync::Offline { warning: offline_warning(&cause) }
        }
    }
}

fn sync_and_count_strands(config: Config, report: &WarningSink) -> Result<usize, SyncError> {
    let synced = SyncedStore::open(config, report.clone())?;
    synced.flush()?;

    let strands = synced.store.read(|reader| {
        check_usable(&synced.config, reader)?;
        if let Some(gap) = missing_update_error(reader)? {
            report(gap.on_one_line());
        }
        Ok(reader.counts(now())?.total)
    })?;
    Ok(strands)
}
