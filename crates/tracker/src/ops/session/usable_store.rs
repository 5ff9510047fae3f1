//! Opens a skein's store, and refuses one that cannot be used: its skein is not fetched yet, or was rotated.

use braid_base::error::{Result, UserError};

use crate::config::Config;
use crate::store::{Reader, Store};
use crate::sync::{log_keys_of, rotated_error};

/// Opens the skein's store. If there is none and a sync server is set, it first makes an empty one to fetch into.
pub(crate) fn open_store(config: &Config) -> Result<Store> {
    // If the folder cannot even be looked for, opening the store will say why.
    let is_missing = matches!(config.store_folder.try_exists(), Ok(false));
    if is_missing {
        if config.sync_server.is_none() {
            return Err(not_fetched_error(config));
        }
        Store::create(&config.store_folder, None)?;
    }

    Store::open(&config.store_folder)
}

/// Refuses a store whose skein has been rotated, or has not reached this machine.
pub(crate) fn check_usable(config: &Config, store: &Reader<'_>) -> Result<()> {
    if let Some(error) = error_if_rotated(config, store)? {
        return Err(error);
    }
    if !store.is_fetched()? {
        return Err(not_fetched_error(config));
    }
    Ok(())
}

/// The error that says that the skein has been rotated, or `None` if its store has no seal.
///
/// Callers show it only as a warning, so a store that cannot be read gives `None` too.
pub fn rotation_notice(config: &Config) -> Option<UserError> {
    let store = Store::open(&config.store_folder).ok()?;
    store.read(|reader| error_if_rotated(config, reader)).unwrap_or(None)
}

fn error_if_rotated(config: &Config, store: &Reader<'_>) -> Result<Option<UserError>> {
    let Some(seal) = store.seal()? else {
        return Ok(None);
    };
    let keys = log_keys_of(&config.doc_id.value);
    Ok(Some(rotated_error(&keys, &seal)))
}

/// The error for a doc id whose skein has not reached this machine.
pub(crate) fn not_fetched_error(config: &Config) -> UserError {
    let hint = if config.sync_server.is_some() {
        "run `braid sync` here, and on a machine that has the skein if the sync server lacks it; \
         if only a backup is left, take sync_server out of the settings and `braid import` it"
    } else {
        "run `braid sync --server URL` with its sync server, such as git+origin, or set BRAID_DATA_DIR to where its store is; \
         if the store is lost, `braid import` a backup"
    };
    UserError::new(format!("this skein has not been fetched yet into {}", config.store_folder.display())).hint(hint)
}
