//! Loads the settings, and decides whether a sync server that the user never chose may have their token.

use std::path::Path;

use crate::config::{Config, servers};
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
    Ok(config)
}

/// Whether a release that kept no record of choices synced this store with the server. That
/// sent it the token already, and holding it back now would only stop what works.
fn has_synced_before_choices(config: &Config, url: &str) -> bool {
    let place = Store::open(&config.store).and_then(|store| store.read(|store| store.place::<Place>()));
    place.is_ok_and(|place| place.via == Some(via_of(url)) && !place.via_needs_choice)
}
