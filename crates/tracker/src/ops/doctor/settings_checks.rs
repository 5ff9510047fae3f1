//! The checks of the settings, and of how well the doc id in them is kept: private, out of git, and with a spare copy.

use std::path::{Path, PathBuf};

use braid_base::error::{Context, Result, UserError};
use braid_log::transport::RelayUrl;
use braid_system::environment;

use super::diagnosis::{NOT_CHECKED, OnProblem, RUN_WITH_FIX};
use crate::config::{self, Config, git, spare};

/// Checks that there is an author, that the relay's URL can be read, and that loading the settings gave no warning.
pub(super) fn check_settings(config: &Config) -> Result<String> {
    let author = config.author()?;
    if let Some(url) = &config.sync_server {
        RelayUrl::parse(&url.value)?;
    }
    if let Some(warning) = config.withheld_token_warning() {
        return Err(UserError::new(warning));
    }
    if !config.warnings.is_empty() {
        return Err(UserError::new(config.warnings.join("; ")).hint("correct the file"));
    }
    Ok(format!("the doc id is from {}, and the author is {}", config.doc_id.source, author.value))
}

/// Checks that no other user has access to the files and folders that hold secrets.
pub(super) fn check_file_modes(config: &Config, on_problem: OnProblem) -> Result<String> {
    let mut exposed = Vec::new();
    for path in paths_with_secrets(config)? {
        let exists = path.try_exists().context(path.display()).context(NOT_CHECKED)?;
        if exists && is_open_to_others(&path)? {
            if on_problem == OnProblem::Repair {
                make_private(&path)?;
            }
            exposed.push(path.display().to_string());
        }
    }

    if exposed.is_empty() {
        return Ok("only you can read the settings and the store".to_owned());
    }
    let names = exposed.join(", ");
    match on_problem {
        OnProblem::Repair => Ok(format!("made private: {names}")),
        OnProblem::Report => Err(UserError::new(format!("other users can access {names}")).hint(RUN_WITH_FIX)),
    }
}

/// The files that give the doc id and the relay token, and braid's own folders. Some may not exist.
fn paths_with_secrets(config: &Config) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    if let Some(location) = &config.doc_id.location {
        paths.push(location.file.clone());
    }
    if let Some(token) = &config.relay_token
        && let Some(location) = &token.location
        && !paths.contains(&location.file)
    {
        paths.push(location.file.clone());
    }

    paths.push(config.store_folder.clone());
    paths.push(environment::node_folder()?);
    if let Ok(state_folder) = spare::state_folder() {
        paths.push(state_folder);
    }
    Ok(paths)
}

#[cfg(unix)]
fn is_open_to_others(path: &Path) -> Result<bool> {
    use std::os::unix::fs::PermissionsExt;
    const GROUP_AND_OTHER_BITS: u32 = 0o077;

    let mode = path.metadata()?.permissions().mode();
    Ok(mode & GROUP_AND_OTHER_BITS != 0)
}

#[cfg(unix)]
fn make_private(path: &Path) -> Result<()> {
    use std::os::unix::fs::PermissionsExt;
    const OWNER_BITS: u32 = 0o700;

    let mode = path.metadata()?.permissions().mode();
    std::fs::set_permissions(path, PermissionsExt::from_mode(mode & OWNER_BITS))?;
    Ok(())
}

/// Only Unix has file modes.
#[cfg(not(unix))]
fn is_open_to_others(_: &Path) -> Result<bool> {
    Ok(false)
}

#[cfg(not(unix))]
fn make_private(_: &Path) -> Result<()> {
    Ok(())
}

/// Checks that the project's git repository does not have the doc id.
pub(super) fn check_secret_not_in_git(config: &Config) -> Result<String> {
    if !git::is_in_checkout(&config.project_folder) {
        return Ok("this folder is not in a git checkout".to_owned());
    }

    let doc_id = config.doc_id.value.expose();
    match git::find_secret(&config.project_folder, doc_id, config::PROJECT_FILE).context(NOT_CHECKED) {
        Ok(None) => Ok("git does not have the doc id".to_owned()),
        Ok(Some(place)) => Err(UserError::new(format!("the doc id is in git: {place}"))
            .hint("take it out of git, and if it was ever pushed run `braid rotate --revoke`")),
        Err(error) => Err(error.hint("get `git status` to work here, and check again")),
    }
}

/// Saves a spare copy of the doc id, and checks that the copy can be read back. The spare is kept in the user's state
/// folder, so that `braid init --recover` can replace a lost `.braid.toml`. A doc id from any other source gets none.
pub(super) fn check_spare_copy(config: &Config) -> Result<String> {
    let Some(location) = config.doc_id.location.as_ref().filter(|location| location.is_project_file()) else {
        return Ok(format!("no spare is kept, because the doc id comes from {}", config.doc_id.source));
    };

    let state_folder = spare::state_folder()?;
    if let Err(error) = spare::save(&location.file) {
        return Err(UserError::from(error).hint("set XDG_STATE_HOME to a folder that you can write"));
    }

    let store_name = config::store_name(&config.doc_id.value);
    if spare::doc_id_of_store(&store_name).is_none() {
        return Err(UserError::new(format!("the spare of the doc id in {} cannot be read", state_folder.display()))
            .hint("remove the file in `spares` there that is named like the store, and braid will save a new one"));
    }
    Ok(format!("there is a spare of the doc id in {}", state_folder.display()))
}
