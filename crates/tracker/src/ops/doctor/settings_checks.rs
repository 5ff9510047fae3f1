//! The checks of the settings, and of how well the doc id in them is kept: private, out of git, and with a spare copy.

use std::path::PathBuf;

use braid_base::error::{Context, Result, UserError};
use braid_log::transport::RelayUrl;
use braid_system::environment;
use braid_system::platform::{MODE_COVERAGE, ModeCoverage, STATE_FOLDER_VARIABLE, is_open_to_others, make_private};

use super::diagnosis::{NOT_CHECKED, OnProblem, RUN_WITH_FIX};
use crate::config::{self, Config, git, spare};

/// Checks that there is an author and an agent, that the relay's URL can be read, and that loading the settings gave no warning.
pub(super) fn check_settings(config: &Config) -> Result<String> {
    let author = config.author()?;
    config.agent()?;
    if let Some(server) = config.git_server() {
        server.resolve()?;
    } else if let Some(url) = &config.sync_server {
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
    check_modes_of(&paths_with_secrets(config)?, MODE_COVERAGE, on_problem)
}

/// Checks the modes of those paths that exist, and claims no more than modes can show.
fn check_modes_of(paths: &[PathBuf], coverage: ModeCoverage, on_problem: OnProblem) -> Result<String> {
    let mut existing = Vec::new();
    for path in paths {
        if path.try_exists().context(path.display()).context(NOT_CHECKED)? {
            existing.push(path);
        }
    }

    if coverage == ModeCoverage::Absent {
        // This passes, since nothing that the user could do would let the check run.
        let names: Vec<_> = existing.iter().map(|path| path.display().to_string()).collect();
        let advice = format!("use `icacls` to see who can read {}", names.join(", "));
        return Ok(format!("{NOT_CHECKED}: braid does not read access control lists; {advice}"));
    }

    let mut exposed = Vec::new();
    for path in existing {
        if is_open_to_others(path)? {
            if on_problem == OnProblem::Repair {
                make_private(path)?;
            }
            exposed.push(path.display().to_string());
        }
    }

    if exposed.is_empty() {
        return Ok(match coverage {
            ModeCoverage::Complete => "only you can read the settings and the store".to_owned(),
            _ => format!("the settings and the store have private modes; access control lists were {NOT_CHECKED}"),
        });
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
        let hint = format!("set {STATE_FOLDER_VARIABLE} to a folder that you can write");
        return Err(UserError::from(error).hint(hint));
    }

    let store_name = config::store_name(&config.doc_id.value);
    if spare::doc_id_of_store(&store_name).is_none() {
        return Err(UserError::new(format!("the spare of the doc id in {} cannot be read", state_folder.display()))
            .hint("remove the file in `spares` there that is named like the store, and braid will save a new one"));
    }
    Ok(format!("there is a spare of the doc id in {}", state_folder.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn privacy_is_vouched_for_only_where_modes_show_it() {
        let private_file = tempfile::NamedTempFile::new().unwrap();
        let paths = [private_file.path().to_owned()];
        let detail = |coverage| check_modes_of(&paths, coverage, OnProblem::Repair).unwrap();

        assert!(detail(ModeCoverage::Complete).starts_with("only you can read"));
        assert!(detail(ModeCoverage::Partial).ends_with("access control lists were not checked"));
        assert!(detail(ModeCoverage::Absent).starts_with("not checked: "));
        assert!(detail(ModeCoverage::Absent).ends_with(paths[0].to_str().unwrap()));
    }
}
