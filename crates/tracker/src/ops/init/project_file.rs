//! Writes a project's `.braid.toml`, and takes the steps that make its skein ready to use.

use std::io::{self, Write};
use std::path::Path;

use braid_base::error::{Context, Result, UserError};
use braid_system::environment;
use tempfile::NamedTempFile;

use super::console::InitConsole;
use super::outcome::WrittenFile;
use crate::config::{Config, PROJECT_FILE, git, spare};
use crate::ops::sync::{FirstSync, first_sync};
use crate::ops::{rotation_notice, settings};

const FIRST_LINE: &str = "# The doc id is a secret: whoever has it can read and write this skein.";

/// Refuses a folder that has a `.braid.toml`, even one that is a broken link.
pub(super) fn refuse_existing(project: &Path) -> Result<()> {
    let path = project.join(PROJECT_FILE);
    if path.symlink_metadata().is_ok() {
        return Err(UserError::new(format!("{} already exists", path.display()))
            .hint("it may hold the only copy of a doc id; to start again, move it aside first"));
    }
    Ok(())
}

/// Writes the `.braid.toml`, saves a spare copy for `braid init --recover`, has git ignore the file, and syncs its
/// skein.
///
/// Once the file is written the skein can be used, so a later step that fails gives only a warning.
pub(super) fn install(project: &Path, toml: &str, console: &impl InitConsole) -> Result<WrittenFile> {
    let path = project.join(PROJECT_FILE);
    write_new_private_file(project, &path, toml).context(format_args!("cannot write {}", path.display()))?;

    if let Err(error) = spare::save(&path) {
        console.warn(&format!("{error}; keep a copy of {PROJECT_FILE} yourself, since `git clean` deletes it"));
    }

    let excluded_by = match git::add_to_exclude_file(project, PROJECT_FILE) {
        Ok(exclude_file) => exclude_file,
        Err(error) => {
            console.warn(&format!("could not add {PROJECT_FILE} to git's exclude file: {error}"));
            None
        }
    };

    let config = settings::load(project);
    let has_sync_server = config.as_ref().is_ok_and(|config| config.sync_server.is_some());
    if environment::variable("BRAID_DOC_ID").is_some() {
        console.warn(&format!("BRAID_DOC_ID is set, and commands will use it before {PROJECT_FILE}"));
    } else {
        match config {
            Ok(config) => sync_once(&config, console),
            Err(error) => console.warn(&error.message),
        }
    }

    Ok(WrittenFile { path, excluded_by, has_sync_server })
}

/// Writes a file of mode 0600, whole or not at all, and never over another.
fn write_new_private_file(folder: &Path, path: &Path, toml: &str) -> io::Result<()> {
    let mut temporary = NamedTempFile::new_in(folder)?;
    writeln!(temporary, "{FIRST_LINE}\n{toml}")?;
    temporary.as_file().sync_all()?;

    temporary.persist_noclobber(path)?;
    Ok(())
}

/// Uploads a new skein or fetches a joined one, so that it can at once be used elsewhere, or here offline.
fn sync_once(config: &Config, console: &impl InitConsole) {
    if let Some(warning) = config.withheld_token_warning() {
        console.warn(&warning);
    }

    let outcome = match config.sync_server {
        Some(_) => console.show_sync(|report| first_sync(config.clone(), report)),
        None => FirstSync::Done,
    };

    // The sync also fails if the skein has been rotated. In that case report the rotation, since "offline" would
    // mislead.
    if let Some(notice) = rotation_notice(config) {
        console.warn(&notice.on_one_line());
    } else if let FirstSync::Offline { warning } = outcome {
        console.warn(&warning);
    }
}
