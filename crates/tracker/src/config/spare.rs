//! Spare copies of what each `.braid.toml` holds. git ignores that file, so `git clean` deletes it.
//!
//! The spares are in the user's state folder. They are not in the project or the store, either of which can be lost,
//! nor among the user's settings, which many people keep in git. There are four kinds of file:
//!
//! - `spares/STORE.json` has a store's doc id;
//! - `successors/STORE.json` names the store that a rotation put in its place;
//! - `projects/HASH.json` is a [`ProjectRecord`], which says what skeins a folder has used;
//! - `setups/HASH.json` says what `braid setup` has added to a folder's files.
//!
//! `spec/configuration.md` gives their format. A file that cannot be read counts as missing.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use braid_core::DocId;
use braid_system::files::{create_private_folder, move_into_place};
use braid_system::{environment, platform};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use super::error::ConfigError;
use super::folders::store_name;
use super::git;
use super::layer::Layer;
use super::setting::PROJECT_FILE;

const SPARES_FOLDER: &str = "spares";
const SUCCESSORS_FOLDER: &str = "successors";
const PROJECTS_FOLDER: &str = "projects";
const SETUPS_FOLDER: &str = "setups";
/// The format of the files that this release reads and writes.
const FORMAT: u32 = 1;
/// A project's record is named by this many hex digits of the hash of the project's path.
const PROJECT_HASH_DIGITS: usize = 32;

/// Every file here is JSON with a format number.
#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    format: u32,
    #[serde(flatten)]
    content: T,
}

/// One skein's doc id. It is written once, and never changed.
#[derive(Serialize, Deserialize)]
struct Spare {
    doc_id: String,
}

/// The store that this machine went over to when a skein was rotated.
#[derive(Serialize, Deserialize)]
struct Successor {
    store: String,
}

/// What is known of a folder that has had a `.braid.toml`.
#[derive(Serialize, Deserialize)]
pub struct ProjectRecord {
    /// The folder's full path.
    pub folder: String,
    /// A name for the folder that is the same in every worktree of its repository.
    place_in_repository: Option<String>,
    /// Each skein that the file has named, the latest first.
    pub skeins: Vec<SkeinRecord>,
}

impl ProjectRecord {
    /// Whether the folder has a `.braid.toml` now.
    pub(super) fn has_project_file(&self) -> bool {
        Path::new(&self.folder).join(PROJECT_FILE).exists()
    }
}

/// What a `.braid.toml` last held while it named one skein.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct SkeinRecord {
    /// The name of the skein's store.
    pub store: String,
    /// The file's keys, except for the doc id.
    pub settings: BTreeMap<String, String>,
}

/// Saves a spare of a `.braid.toml`.
pub fn save(project_file: &Path) -> Result<(), ConfigError> {
    let layer = Layer::from_project_file(project_file)?;
    save_layer(project_file, &layer)
}

/// Saves a spare of a `.braid.toml` that has been read already. It writes nothing if the spare is up to date.
pub(super) fn save_layer(project_file: &Path, layer: &Layer) -> Result<(), ConfigError> {
    let mut settings = layer.values();
    let Some(doc_id_text) = settings.remove("doc_id") else {
        return Ok(());
    };
    let doc_id = DocId::parse(&doc_id_text)
        .map_err(|cause| ConfigError::InvalidValue { origin: project_file.display().to_string(), cause })?;

    let store = store_name(&doc_id);
    let spare_path = path_of(SPARES_FOLDER, &store)?;
    if !spare_path.exists() {
        write(&spare_path, &Spare { doc_id: doc_id.expose().to_owned() }, Overwrite::Never)?;
    }

    let folder = project_file.parent().unwrap_or(project_file);
    record_latest_skein(folder, SkeinRecord { store, settings })
}

/// Puts a skein first in a folder's record.
fn record_latest_skein(folder: &Path, latest: SkeinRecord) -> Result<(), ConfigError> {
    let path = project_record_path(folder)?;
    let mut skeins = match read::<ProjectRecord>(&path) {
        Some(record) => record.skeins,
        None => Vec::new(),
    };
    if skeins.first() == Some(&latest) {
        return Ok(());
    }

    skeins.retain(|skein| skein.store != latest.store);
    skeins.insert(0, latest);

    let record = ProjectRecord {
        folder: folder.display().to_string(),
        place_in_repository: place_in_repository(folder),
        skeins,
    };
    write(&path, &record, Overwrite::Always)
}

/// Records a rotation, so that recovering any clone of the old skein gives the new one.
pub fn save_successor(old: &DocId, new: &DocId) -> Result<(), ConfigError> {
    let path = path_of(SUCCESSORS_FOLDER, &store_name(old))?;
    write(&path, &Successor { store: store_name(new) }, Overwrite::Always)
}

/// The name of the store that has replaced `store`, following every rotation that was made or adopted on this machine.
/// It is `store` itself if there was none.
pub fn latest_store(store: &str) -> String {
    let mut latest = store.to_owned();
    // The files could name each other in a circle.
    let mut seen = HashSet::new();

    while !seen.contains(&latest) {
        let Some(successor) = successor_of(&latest) else { break };
        seen.insert(latest);
        latest = successor;
    }
    latest
}

fn successor_of(store: &str) -> Option<String> {
    let path = path_of(SUCCESSORS_FOLDER, store).ok()?;
    let successor: Successor = read(&path)?;
    Some(successor.store)
}

/// The doc id of the store of this name, if there is a spare of it that is not damaged.
pub fn doc_id_of_store(store: &str) -> Option<DocId> {
    let path = path_of(SPARES_FOLDER, store).ok()?;
    let spare: Spare = read(&path)?;
    let doc_id = DocId::parse(&spare.doc_id).ok()?;

    // A store's name is derived from its doc id, so a mismatch means that the spare is damaged.
    if store_name(&doc_id) == store { Some(doc_id) } else { None }
}

/// The record of every folder that has had a `.braid.toml`, in no particular order.
pub fn projects() -> Vec<ProjectRecord> {
    let Ok(state_folder) = state_folder() else {
        return Vec::new();
    };
    let Ok(entries) = fs::read_dir(state_folder.join(PROJECTS_FOLDER)) else {
        return Vec::new();
    };
    entries.flatten().filter_map(|entry| read(&entry.path())).collect()
}

/// The record of exactly this folder.
pub fn project_at(folder: &Path) -> Option<ProjectRecord> {
    let path = project_record_path(folder).ok()?;
    read(&path)
}

/// The record of the project that `start` is in, with the folder where its `.braid.toml` belongs.
///
/// That is the nearest folder at or above `start` that has had such a file. If there is none, it is the matching folder
/// in another worktree of the repository, provided that its `.braid.toml` is now missing.
pub fn project_around(start: &Path) -> Option<(PathBuf, ProjectRecord)> {
    for folder in start.ancestors() {
        if let Some(record) = project_at(folder) {
            return Some((folder.to_owned(), record));
        }
    }

    for folder in start.ancestors() {
        if let Some(record) = lost_project_in_another_worktree(folder) {
            // If the whole worktree has been removed, the file can only go in this one.
            let old_folder = Path::new(&record.folder);
            let destination = if old_folder.is_dir() { old_folder } else { folder };
            return Some((destination.to_owned(), record));
        }
    }
    None
}

/// The record of a folder that is at the same place in the same repository, and no longer has its `.braid.toml`.
fn lost_project_in_another_worktree(folder: &Path) -> Option<ProjectRecord> {
    let place = place_in_repository(folder)?;
    let is_at_same_place = |record: &ProjectRecord| record.place_in_repository.as_ref() == Some(&place);
    projects().into_iter().find(|record| is_at_same_place(record) && !record.has_project_file())
}

/// What `braid setup` last saved about the project whose top is `folder`.
pub fn setup_record<T: DeserializeOwned>(folder: &Path) -> Option<T> {
    read(&path_for_folder(SETUPS_FOLDER, folder).ok()?)
}

/// Saves what [`setup_record`] returns.
pub fn save_setup_record(folder: &Path, record: &impl Serialize) -> Result<(), ConfigError> {
    match write(&path_for_folder(SETUPS_FOLDER, folder)?, record, Overwrite::Always) {
        Err(ConfigError::SpareNotSaved { folder, cause }) => Err(ConfigError::Unwritable { file: folder, cause }),
        outcome => outcome,
    }
}

/// The folder that holds the spares.
pub fn state_folder() -> Result<PathBuf, ConfigError> {
    let user_folders = environment::user_folders().map_err(ConfigError::Environment)?;
    Ok(user_folders.state.join("braid"))
}

fn place_in_repository(folder: &Path) -> Option<String> {
    let place = git::place_in_repository(folder)?;
    Some(platform::verbatim(&place).display().to_string())
}

fn project_record_path(folder: &Path) -> Result<PathBuf, ConfigError> {
    path_for_folder(PROJECTS_FOLDER, folder)
}

fn path_for_folder(subfolder: &str, folder: &Path) -> Result<PathBuf, ConfigError> {
    let hash = blake3::hash(platform::verbatim(folder).as_os_str().as_encoded_bytes()).to_hex();
    path_of(subfolder, &hash[..PROJECT_HASH_DIGITS])
}

fn path_of(subfolder: &str, name: &str) -> Result<PathBuf, ConfigError> {
    Ok(state_folder()?.join(subfolder).join(format!("{name}.json")))
}

/// `None` if the file is missing, damaged or of another format.
fn read<T: DeserializeOwned>(path: &Path) -> Option<T> {
    let bytes = fs::read(path).ok()?;
    let file: Versioned<T> = serde_json::from_slice(&bytes).ok()?;
    if file.format == FORMAT { Some(file.content) } else { None }
}

/// Whether a write may replace a file that exists.
enum Overwrite {
    Never,
    Always,
}

/// Writes a file of mode 0600, whole or not at all.
fn write(path: &Path, content: &impl Serialize, overwrite: Overwrite) -> Result<(), ConfigError> {
    let folder = path.parent().unwrap_or(path);
    let not_saved = |cause| ConfigError::SpareNotSaved { folder: folder.to_owned(), cause };

    let temporary = write_temporary_file(folder, content).map_err(not_saved)?;
    let renamed = match overwrite {
        Overwrite::Never => temporary.persist_noclobber(path).map(drop).map_err(io::Error::from),
        Overwrite::Always => move_into_place(temporary, path),
    };

    match renamed {
        // Another process has just saved the same spare.
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(()),
        outcome => outcome.map_err(not_saved),
    }
}

/// Writes `content` as JSON to a new temporary file in `folder`, and waits until it is on disk.
fn write_temporary_file(folder: &Path, content: &impl Serialize) -> io::Result<NamedTempFile> {
    let json = serde_json::to_vec(&Versioned { format: FORMAT, content })?;

    create_private_folder(folder)?;
    let mut file = NamedTempFile::new_in(folder)?;
    file.write_all(&json)?;
    file.as_file().sync_all()?;
    Ok(file)
}
