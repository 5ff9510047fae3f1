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
    release_token_if_already_sent(&mut config);

    if let Some(warning) = lost_inner_skein_warning(&config) {
        config.warnings.push(warning);
    }
    Ok(config)
}

/// Allows the relay token to be sent to a server that an earlier release of braid synced this store with.
///
/// The token is normally withheld from a server unless there is a record that the user chose it. Earlier releases kept
/// no such record. They have already sent the token to this server, so withholding it would only break a working setup.
fn release_token_if_already_sent(config: &mut Config) {
    if config.withheld_token.is_none() {
        return;
    }
    let Some(server) = &config.sync_server else { return };
    let Ok(cursor) = read_sync_cursor(&config.store_folder) else { return };

    let synced_with_this_server = cursor.url_hash == Some(hash_url(&server.value));
    let synced_by_earlier_release = !cursor.url_needs_choice;
    if synced_with_this_server && synced_by_earlier_release {
        servers::record_choice(&server.value);
        config.relay_token = config.withheld_token.take();
    }
}

fn read_sync_cursor(store_folder: &Path) -> Result<SyncCursor> {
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
