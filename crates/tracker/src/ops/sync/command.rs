//! The request and the result of `braid sync`, and the same sync as `braid init` runs it.

use std::path::Path;

use braid_base::error::{Result, UserError};
use braid_log::transport::git::GitPlace;
use braid_log::{NO_SERVER, WarningSink, offline_warning};
use braid_system::clock::now;
use clap::Args;
use schemars::JsonSchema;
use serde::Serialize;

use super::move_skein::move_skein;
use super::synced_store::{SyncError, SyncedStore, missing_update_error};
use crate::config::{Config, git_server, servers};
use crate::ops::session::{check_usable, open_store};

/// The request of `braid sync`.
#[derive(Args)]
pub struct SyncNow {
    /// Move the skein to this sync server, and record it: git+origin, git+URL, or a relay's URL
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
    /// The sync server that the store now agrees with.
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
        // A git remote is chosen only once it has answered, by `move_skein`.
        if let Some(url) = self.server.as_ref().filter(|url| !url.trim().starts_with(GitPlace::PREFIX)) {
            servers::record_choice(url);
        }
    }

    /// Syncs until the store has read the whole log, and the log has every change in the store. It fails if it cannot
    /// get that far. With `--server`, it first moves the skein to that relay.
    pub fn run(self, mut config: Config, report: &WarningSink) -> Result<Synced> {
        if let Some(url) = &self.server {
            config = move_skein(config, url.trim(), report)?;
        }
        let Some(sync_server) = config.shown_server() else {
            return Err(UserError::new(NO_SERVER).hint(how_to_share(config.skein_folder())));
        };

        if self.resend {
            open_store(&config)?.write(|writer| writer.queue_whole_store())?;
        }
        let strands = sync_and_count_strands(config, report)?;
        Ok(Synced { sync_server, strands })
    }
}

/// The next step for a skein that has no sync server.
fn how_to_share(folder: &Path) -> String {
    match git_server::of_main_remote(folder) {
        Some(remote) => format!("run `braid sync --server {remote}` to keep the skein, encrypted, in that git remote"),
        None => {
            "run `braid sync --server URL`, with git+ and a repository's URL, or that of a `braid relay`".to_owned()
        }
    }
}

/// Says that a skein with no sync server is the only copy, and how to change that if the checkout has a remote.
pub fn only_copy_note(folder: &Path) -> String {
    let note = "no sync server is set, so this machine has the only copy";
    match git_server::of_main_remote(folder) {
        Some(remote) => format!("{note}; `braid sync --server {remote}` shares it, encrypted, through that git remote"),
        None => note.to_owned(),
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
