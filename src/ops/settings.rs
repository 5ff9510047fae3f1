//! Loads the settings, and settles the two questions about them that take a look at a store.

use std::path::Path;

use crate::config::{self, Config, servers, spare};
use crate::error::Result;
use crate::store::Store;
use crate::sync::{Place, via_of};

pub fn load(project: &Path) -> Result<Config> {
    let mut config = Config::load(project)?;
    if config.withheld_token.is_some()
        && let Some(server) = &config.sync_server
        && has_synced_before_choices(&config, &server.value)
    {
        servers::choose(&server.value);
        config.relay_token = config.withheld_token.take();
    }
    config.warnings.extend(lost_skein_warning(&config));
    Ok(config)
}

/// A project inside another falls back on the outer skein once its own `.braid.toml` is lost.
fn lost_skein_warning(config: &Config) -> Option<String> {
    let file = &config.doc_id.place.as_ref().filter(|place| place.is_in_project())?.file;
    let lost = config.project.ancestors().take_while(|folder| !file.starts_with(folder)).find_map(spare::project_at)?;
    let name = spare::latest_store(&lost.skeins.first()?.store);
    let folder = Some(config::stores_folder().ok()?.join(name)).filter(|folder| *folder != config.store)?;
    // An empty skein was most likely started by mistake, and its file removed on purpose.
    let has_strands = !Store::open(&folder).ok()?.read(|store| store.totals()).ok()?.is_empty();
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
    let place = Store::open(&config.store).and_then(|store| store.read(|store| store.place::<Place>()));
    place.is_ok_and(|place| place.via == Some(via_of(url)) && !place.via_needs_choice)
}
