//! Where things are: a project's folder, and the folders of the skeins' stores.

use std::io;
use std::path::{Path, PathBuf};

use braid_core::DocId;
use braid_system::environment::DataFolders;
use braid_system::platform;
use data_encoding::HEXLOWER;

use super::error::ConfigError;
use super::setting::{PROJECT_FILE, PROJECT_NAME_FILE};

/// A folder that holds any of these is the top of a project.
const PROJECT_ROOT_MARKERS: [&str; 3] = [PROJECT_FILE, PROJECT_NAME_FILE, ".git"];
/// The name of the folder of stores, within a data folder.
const STORES_FOLDER: &str = "skeins";
/// How many bytes of a key a store's name is made from.
const STORE_NAME_BYTES: usize = 16;

/// The full path of the folder that a command works from: that of `--project`, or else the working directory.
pub fn project_folder(flag: Option<&Path>) -> Result<PathBuf, ConfigError> {
    let given = flag.unwrap_or(Path::new("."));
    match platform::canonicalize(given) {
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

/// Whether this very folder has a file that says which skein is meant.
pub(super) fn has_settings_file(folder: &Path) -> bool {
    folder.join(PROJECT_FILE).exists() || folder.join(PROJECT_NAME_FILE).exists()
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
    store_folder_named(store_name(doc_id))
}

/// The folder of the store of this name, which need not exist.
pub fn store_folder_named(name: impl AsRef<Path>) -> Result<PathBuf, ConfigError> {
    Ok(data_folders()?.locate(Path::new(STORES_FOLDER).join(name)))
}

/// The name of a skein's store. The doc id cannot be worked out from it, so it is safe to show.
pub fn store_name(doc_id: &DocId) -> String {
    let key = doc_id.derive_key("braid 1 store folder");
    HEXLOWER.encode(&key[..STORE_NAME_BYTES])
}

/// The folder in which new stores are made.
pub fn stores_folder() -> Result<PathBuf, ConfigError> {
    Ok(data_folders()?.current.join(STORES_FOLDER))
}

fn data_folders() -> Result<DataFolders, ConfigError> {
    DataFolders::find().map_err(ConfigError::Environment)
}

/// The names of this machine's stores, in order.
pub fn store_names() -> Result<Vec<String>, ConfigError> {
    let DataFolders { current, former } = data_folders()?;
    let mut names = Vec::new();
    for data_folder in former.into_iter().chain([current]) {
        let path = data_folder.join(STORES_FOLDER);
        names.extend(names_in(&path).map_err(|error| ConfigError::Unreadable { path, cause: error.into() })?);
    }

    // A store has a hidden name while it is being built.
    names.retain(|name| !name.starts_with('.'));
    names.sort();
    names.dedup();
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
