//! Turns a sync server that is a git remote into what the transport needs, if the user has chosen it.

use braid_base::error::{Result, UserError};
use braid_log::transport::git::GitRemote;
use braid_log::{Endpoint, Remote};
use braid_system::environment;

use crate::config::Config;
use crate::config::git_server::{GitServer, ResolvedServer};
use crate::ops::settings::read_sync_cursor;
use crate::sync::hash_url;

/// The folder of the logs' mirrors, within the data folder. No sandbox is given it.
const MIRRORS_FOLDER: &str = "git-mirrors";

/// The remote that the settings name. It fails unless the user has chosen the repository that this leads to now.
pub(super) fn chosen_remote(server: &GitServer, config: &Config) -> Result<Remote> {
    let resolved = server.resolve()?;
    if !resolved.is_chosen() {
        if !is_chosen_by_naming(server, &resolved, config) {
            let named = config.shown_server().unwrap_or_default();
            let subject = if server.is_by_name() { format!("{named} leads to") } else { "the settings name".into() };
            return Err(UserError::new(format!(
                "{subject} {}, which you have not chosen in this checkout; if the skein belongs there, \
                 run `braid sync --server {named}` once",
                resolved.destination
            )));
        }
        resolved.record_choice();
    }
    remote_at(server, resolved, config)
}

/// Whether the user has chosen a remote just by naming it, in their environment or their own file.
///
/// A remote's name says less than a URL, so it cannot take a store away from another server. A hook chooses nothing, since
/// it runs in whichever folder the agent is in, and the agent may have written git's settings there.
fn is_chosen_by_naming(server: &GitServer, resolved: &ResolvedServer, config: &Config) -> bool {
    let is_named_by_user = config.sync_server.as_ref().is_some_and(|setting| !setting.is_from_project_file());
    if !is_named_by_user || config.is_for_hook() {
        return false;
    }
    let earlier_url = read_sync_cursor(&config.store_folder).ok().and_then(|cursor| cursor.url_hash);
    !server.is_by_name() || earlier_url.is_none_or(|hash| hash == hash_url(&resolved.place.to_string()))
}

/// The remote that a server leads to, whether or not the user has chosen it.
pub(super) fn remote_at(server: &GitServer, resolved: ResolvedServer, config: &Config) -> Result<Remote> {
    let timeout = config.sync_timeout.value;
    let remote = GitRemote {
        place: resolved.place,
        checkout: resolved.checkout,
        mirrors_folder: environment::data_path(MIRRORS_FOLDER)?,
        fetch_interval: config.fetch_interval.value,
        fetch_marker: server.fetch_marker(&config.store_folder),
        timeout,
    };
    Ok(Remote { endpoint: Endpoint::Git(Box::new(remote)), timeout })
}
