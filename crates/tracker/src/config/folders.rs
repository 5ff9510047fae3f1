//! Where things are: a project's folder, and the folders of the skeins' stores.

use std::io;
use std::path::{Path, PathBuf};

use braid_core::DocId;
use braid_system::environment;
use data_encoding::HEXLOWER;

use super::error::ConfigError;
use super::setting::{PROJECT_FILE, PROJECT_NAME_FILE};

/// A folder that holds any of these is the top of a project.
const PROJECT_ROOT_MARKERS: [&str; 3] = [PROJECT_FILE, PROJECT_NAME_FILE, ".git"];
/// How many bytes of a key a store's name is made from.
const STORE_NAME_BYTES: usize = 16;

/// The full path of the folder that a command works from: that of `--project`, or else the working directory.
pub fn project_folder(flag: Option<&Path>) -> Result<PathBuf, ConfigError> {
    let given = flag.unwrap_or(Path::new("."));
    match given.canonicalize() {
        Ok(folder) if folder.is_dir() => Ok(folder),
        _ => Err(ConfigError::NotAFolder(given.to_owned())),
    }
}

/// The top of the project that a folder is in. Outside any project, it is the folder itself.
pub fn project_root(folder: &Path) -> &Path {
    for ancestor in folder.ancestors() {
        if PROJECT_ROOT_MARKERS.iter().any(|marker| ancestor.join(marker).exists()) {
            return ancestor;
        }
    }
    folder
}

/// What a skein in this folder is called, unless it is given a name.
pub fn default_name(project: &Path) -> String {
    match project.file_name() {
        Some(name) => name.to_string_lossy().into_owned(),
        None => "braid".to_owned(),
    }
}

/// The folder of a skein's store. It depends only on the doc id, so every clone of a project finds the same one.
pub fn store_folder(doc_id: &DocId) -> Result<PathBuf, ConfigError> {
    Ok(stores_folder()?.join(store_name(doc_id)))
}

/// The name of a skein's store. The doc id cannot be worked out from it, so it is safe to show.
pub fn store_name(doc_id: &DocId) -> String {
    let key = doc_id.derive_key("braid 1 store folder");
    HEXLOWER.encode(&key[..STORE_NAME_BYTES])
}

/// The folder that holds the stores of all skeins on this machine.
pub fn stores_folder() -> Result<PathBuf, ConfigError> {
    let data_folder = environment::data_folder().map_err(ConfigError::Environment)?;
    Ok(data_folder.join("skeins"))
}

/// The names of this machine's stores, in order.
pub fn store_names() -> Result<Vec<String>, ConfigError> {
    let folder = stores_folder()?;
    let mut names = names_in(&folder).map_err(|error| ConfigError::Unreadable { path: folder, cause: error.into() })?;

    // A store has a hidden name while it is being built.
    names.retain(|name| !name.starts_with('.'));
    names.sort();
    Ok(names)
}

/// The names of a folder's entries. A folder that does not exist counts as empty.
fn names_in(folder: &Path) -> io::Result<Vec<String>> {
    let mut names = Vec::new();
    if folder.try_exists()? {
        for entry in folder.read_dir()? {
            names.push(entry?.file_name().to_string_lossy().into_owned());
        }
    }
    Ok(names)
}
