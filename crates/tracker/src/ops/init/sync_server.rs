//! Which sync server `init` records: one that the user names, one that came with a doc id, or a git remote on which a
//! joined skein is found.

use std::path::Path;

use braid_base::error::{Context, Result};
use braid_log::transport::git::RefFolder;
use braid_log::{EntryKind, OneShotClient};

use super::console::InitConsole;
use super::secret::Secret;
use crate::config::Config;
use crate::config::git_server::{self, GitServer};
use crate::ops::online::remote_at;
use crate::sync::log_keys_of;

/// Checks a sync server that the user gave, and records that they chose it. That allows the relay token to be sent to it,
/// or the skein to be pushed there. A blank one counts as none.
pub(super) fn choose_server(typed: Option<&str>, project: &Path) -> Result<Option<String>> {
    let Some(typed) = typed.filter(|typed| !typed.trim().is_empty()) else {
        return Ok(None);
    };

    let url = git_server::checked(typed, project).context("--sync-server")?;
    git_server::record_choice(&url, project).context("--sync-server")?;
    Ok(Some(url))
}

/// Chooses the server that came with a doc id, if the user pasted all that `braid secret` printed. Otherwise it looks for
/// the skein on the checkout's main remote, unless the environment names a server.
pub(super) fn choose_server_to_join(
    pasted: &str,
    config: &Config,
    console: &impl InitConsole,
) -> Result<Option<String>> {
    let project = &config.project_folder;
    if !pasted.contains("sync_server") {
        let remote = if config.sync_server.is_none() { git_server::of_main_remote(project) } else { None };
        return Ok(remote.and_then(|remote| choose_remote_that_has_log(&[remote], config, console)));
    }

    let named_server = Secret::parse(pasted).and_then(|secret| secret.sync_server);
    if let Some(remote) = &named_server
        && GitServer::named(remote, project).is_some_and(|server| server.is_by_name())
    {
        // The name is that in the sender's checkout. This one may know the same place as `origin`.
        let (_name, refs) = RefFolder::split_from(remote)?;
        let mut remotes = vec![remote.clone()];
        remotes.extend(git_server::of_main_remote(project).map(|main| format!("{main}{refs}")));
        remotes.dedup();
        return Ok(choose_remote_that_has_log(&remotes, config, console));
    }

    let sync_server = choose_server(named_server.as_deref(), project)?;
    match sync_server.as_deref().map(git_server::shown) {
        Some(url) => console.note(&format!("using the sync server that came with the doc id: {url}")),
        None => console.warn("the sync_server in that text cannot be read: run `braid sync --server URL`"),
    }
    Ok(sync_server)
}

/// Chooses the first of these remotes, each as in `git+origin`, that has the skein's log. Returns the sync server to
/// record, which may have `#branch` added.
///
/// A remote that lacks the log is never chosen. It may be a fork, and this machine's store would be pushed to it.
fn choose_remote_that_has_log(remotes: &[String], config: &Config, console: &impl InitConsole) -> Option<String> {
    let mut reasons = Vec::new();
    for remote in remotes {
        match choose_if_log_is_there(remote, config) {
            Ok(Some(found)) => {
                console.note(&format!("found the skein on {found}"));
                return Some(found);
            }
            Ok(None) => reasons.push(format!("the skein is not on {remote}")),
            Err(error) => reasons.push(format!("could not look for the skein on {remote} ({})", error.message)),
        }
    }
    let next_step = "join again once it is there, or run `braid sync --server URL` with the skein's sync server";
    console.warn(&format!("{}; {next_step}", reasons.join("; ")));
    None
}

fn choose_if_log_is_there(remote: &str, config: &Config) -> Result<Option<String>> {
    // The branch comes first. A skein goes there when the host stops taking other refs, and so can leave no notice.
    let mut candidates = vec![remote.to_owned()];
    if let (_name, RefFolder::Hidden) = RefFolder::split_from(remote)? {
        candidates.insert(0, format!("{remote}{}", RefFolder::default_branches()));
    }

    let keys = log_keys_of(&config.doc_id.value);
    let mut found = None;
    for candidate in candidates {
        let log = OneShotClient::open(&remote_at(&candidate, config)?, &keys)?;
        if !log.is_empty() {
            found = Some(candidate);
            // A log that the skein has moved from is better than none, since it says where to.
            if !matches!(log.closing_entry(), Some(EntryKind::Moved { .. })) {
                break;
            }
        }
    }

    if let Some(found) = &found {
        git_server::record_choice(found, config.skein_folder())?;
    }
    Ok(found)
}
