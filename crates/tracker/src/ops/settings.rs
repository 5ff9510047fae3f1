//! Loads the settings, and settles the two questions about them that take a look at a store.

use std::path::Path;

use braid_base::error::Result;

use crate::config::{self, Config, servers, spare};
use crate::store::Store;
use crate::sync::{SyncCursor, hash_url};

pub fn load(project: &Path) -> Result<Config> {
    let mut config = Config::load(project)?;
    if config.withheld_token.is_some()
        && let Some(server) = &config.sync_server
        && has_synced_before_choices(&config, &server.value)
    {
        servers::record_choice(&server.value);
        config.relay_token = config.withheld_token.take();
    }
    config.warnings.extend(lost_skein_warning(&config));
    Ok(config)
}

/// A project inside another falls back on the outer skein once its own `.braid.toml` is lost.
fn lost_skein_warning(config: &Config) -> Option<String> {
    let file = &config.doc_id.location.as_ref().filter(|place| place.is_project_file())?.file;
    let lost =
        config.project_folder.ancestors().take_while(|folder| !file.starts_with(folder)).find_map(spare::project_at)?;
    let name = spare::latest_store(&lost.skeins.first()?.store);
    let folder = Some(config::stores_folder().ok()?.join(name)).filter(|folder| *folder != config.store_folder)?;
    // An empty skein was most likely started by mistake, and its file removed on purpose.
    let has_strands = !Store::open(&folder).ok()?.read(|store| store.status_totals()).ok()?.is_empty();
    has_strands.then(|| {
        format!(
            "using the skein in {}, but {} had its own; `braid init --recover` brings that back, \
             and deleting {} gives it up",
            file.display(),
            lost.folder,
            folder.display()
        )
    })
}

/// Whether a release that kept no record of choices synced this store with the server. That
/// sent it the token already, and holding it back now would only stop what works.
fn has_synced_before_choices(config: &Config, url: &str) -> bool {
    let place =
        Store::open(&config.store_folder).and_then(|store| store.read(|store| store.sync_cursor::<SyncCursor>()));
    place.is_ok_and(|place| place.via == Some(hash_url(url)) && !place.via_needs_choice)
}
