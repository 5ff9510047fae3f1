//! Loads a project's settings for the doors.
//!
//! [`Config::load`] does most of that. Two steps are left for here, because they need to look into a store.

use std::path::Path;

use braid_base::error::Result;

use crate::config::{self, Config, servers, spare};
use crate::store::Store;
use crate::sync::{SyncCursor, hash_url};

/// Loads the settings that apply in the folder `project`.
pub fn load(project: &Path) -> Result<Config> {
    let mut config = Config::load(project)?;
    take_over_earlier_choice(&mut config);

    if let Some(warning) = lost_inner_skein_warning(&config) {
        config.warnings.push(warning);
    }
    Ok(config)
}

/// Counts the server as chosen if an earlier release of braid synced this store with it.
///
/// The token is normally withheld from a server unless there is a record that the user chose it. Earlier releases kept
/// no such record. They have already sent the token to this server, so withholding it would only break a working setup.
///
/// A store is believed only the first time that it is met. After that, `braid setup` may have let a sandbox write it.
fn take_over_earlier_choice(config: &mut Config) {
    let store_name = config::store_name(&config.doc_id.value);
    if servers::is_store_known(&store_name) {
        return;
    }

    if let Some(url) = config.server_url()
        && was_synced_by_earlier_release(&config.store_folder, url)
    {
        servers::record_choice(url);
        if let Some(token) = config.withheld_token.take() {
            config.relay_token = Some(token);
        }
    }
    servers::record_store(&store_name);
}

fn was_synced_by_earlier_release(store_folder: &Path, url: &str) -> bool {
    read_sync_cursor(store_folder)
        .is_ok_and(|cursor| cursor.url_hash == Some(hash_url(url)) && !cursor.url_needs_choice)
}

pub(super) fn read_sync_cursor(store_folder: &Path) -> Result<SyncCursor> {
    let store = Store::open(store_folder)?;
    store.read(|reader| reader.sync_cursor::<SyncCursor>())
}

/// Warns if a project that is nested inside another has lost its own `.braid.toml`. Commands would otherwise use the
/// outer project's skein without saying so.
///
/// The loss is detected from `spare`, which remembers each folder that has had such a file.
fn lost_inner_skein_warning(config: &Config) -> Option<String> {
    let location = config.doc_id.location.as_ref()?;
    if !location.is_project_file() {
        return None;
    }
    let outer_file = &location.file;

    let mut inner_folders = config.project_folder.ancestors().take_while(|folder| !outer_file.starts_with(folder));
    let lost_project = inner_folders.find_map(spare::project_at)?;
    let lost_store_name = spare::latest_store(&lost_project.skeins.first()?.store);
    let lost_store_folder = config::store_folder_named(lost_store_name).ok()?;

    // An empty skein was most likely started by mistake, and its file removed on purpose.
    if lost_store_folder == config.store_folder || !has_strands(&lost_store_folder).ok()? {
        return None;
    }

    Some(format!(
        "using the skein in {}, but {} had its own; `braid init --recover` brings that back, \
         and deleting {} ends this warning",
        outer_file.display(),
        lost_project.folder,
        lost_store_folder.display()
    ))
}

fn has_strands(store_folder: &Path) -> Result<bool> {
    let store = Store::open(store_folder)?;
    let totals = store.read(|reader| reader.status_totals())?;
    Ok(!totals.is_empty())
}
