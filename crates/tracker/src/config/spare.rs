//! Spare copies of what `.braid.toml` holds. That file is ignored by git, so `git clean` deletes it.
//!
//! They are in the user's state folder: not in the project or the store, which can each be lost, and not among
//! the user's settings, which many people keep in git. `spec/configuration.md` gives the layout.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use braid_base::error::{Context, Result, UserError};
use braid_core::DocId;
use braid_system::files::create_private_folder;
use etcetera::BaseStrategy;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::layer::Layer;
use super::{PROJECT_FILE, git, store_name, user_folders};

const FORMAT: u32 = 1;

/// Every file here is JSON with a format number.
#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    format: u32,
    #[serde(flatten)]
    content: T,
}

/// It is written once, and never changed.
#[derive(Serialize, Deserialize)]
struct Spare {
    doc_id: String,
}

/// The skein that this machine went over to when another was rotated.
#[derive(Serialize, Deserialize)]
struct Successor {
    store: String,
}

/// A folder that has had a `.braid.toml`.
#[derive(Serialize, Deserialize)]
pub struct Project {
    pub folder: String,
    /// The same in every worktree of a repository.
    place_in_repository: Option<String>,
    /// Each skein that the file has named, the latest first.
    pub skeins: Vec<Skein>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Skein {
    pub store: String,
    /// The file's keys, less the doc id.
    pub settings: BTreeMap<String, String>,
}

/// Keeps a spare of the `.braid.toml` at this path.
pub fn save_spare_of_file(file: &Path) -> Result<()> {
    keep(file, &Layer::project_file(file)?)
}

/// Keeps a spare of a file that has been read. It writes nothing if the spare is up to date.
pub(super) fn keep(file: &Path, layer: &Layer) -> Result<()> {
    let mut settings = layer.values();
    let Some(doc_id) = settings.remove("doc_id") else { return Ok(()) };
    let doc_id = DocId::parse(&doc_id)?;
    let store = store_name(&doc_id);
    let spare = path_of("spares", &store)?;
    if !spare.exists() {
        write(&spare, &Spare { doc_id: doc_id.expose().to_owned() }, Overwrite::Never)?;
    }

    let folder = file.parent().unwrap_or(file);
    let path = project_path(folder)?;
    let latest = Skein { store, settings };
    let mut skeins = read::<Project>(&path).map(|project| project.skeins).unwrap_or_default();
    if skeins.first() == Some(&latest) {
        return Ok(());
    }
    skeins.retain(|skein| skein.store != latest.store);
    skeins.insert(0, latest);
    let project = Project { folder: folder.display().to_string(), place_in_repository: place_of(folder), skeins };
    write(&path, &project, Overwrite::Always)
}

/// Notes a rotation, so that recovering any clone of the old skein gives the new one.
pub fn record_successor(old: &DocId, new: &DocId) -> Result<()> {
    write(&path_of("successors", &store_name(old))?, &Successor { store: store_name(new) }, Overwrite::Always)
}

/// The store that has taken this one's place, through every rotation that was made or adopted here.
pub fn latest_store(store: &str) -> String {
    let mut seen = HashSet::new();
    let mut latest = store.to_owned();
    while seen.insert(latest.clone())
        && let Some(next) = path_of("successors", &latest).ok().and_then(|path| read::<Successor>(&path))
    {
        latest = next.store;
    }
    latest
}

/// The doc id of the store of this name, if there is a sound spare of it.
pub fn doc_id_of_store(store: &str) -> Option<DocId> {
    let spare = read::<Spare>(&path_of("spares", store).ok()?)?;
    DocId::parse(&spare.doc_id).ok().filter(|doc_id| store_name(doc_id) == store)
}

pub fn projects() -> Vec<Project> {
    let entries = state_folder().ok().and_then(|state| fs::read_dir(state.join("projects")).ok());
    entries.into_iter().flatten().flatten().filter_map(|entry| read(&entry.path())).collect()
}

pub fn project_at(folder: &Path) -> Option<Project> {
    read(&project_path(folder).ok()?)
}

/// The nearest folder, at or above `start`, that has had a `.braid.toml`, with what is known of it.
/// Failing that, one in another worktree that has lost its file.
pub fn project_around(start: &Path) -> Option<(PathBuf, Project)> {
    let own = |folder: &Path| Some((folder.to_owned(), project_at(folder)?));
    let in_another_worktree = |folder: &Path| {
        let place = place_of(folder)?;
        let is_lost = |project: &Project| !Path::new(&project.folder).join(PROJECT_FILE).exists();
        let mut same_place = projects().into_iter().filter(|other| other.place_in_repository.as_ref() == Some(&place));
        let project = same_place.find(is_lost)?;
        let home = Path::new(&project.folder);
        Some((if home.is_dir() { home } else { folder }.to_owned(), project))
    };
    start.ancestors().find_map(own).or_else(|| start.ancestors().find_map(in_another_worktree))
}

pub fn state_folder() -> Result<PathBuf> {
    let folders = user_folders()?;
    Ok(folders.state_dir().unwrap_or_else(|| folders.config_dir()).join("braid"))
}

fn place_of(folder: &Path) -> Option<String> {
    git::place_in_repository(folder).map(|place| place.display().to_string())
}

fn project_path(folder: &Path) -> Result<PathBuf> {
    let hash = blake3::hash(folder.as_os_str().as_encoded_bytes()).to_hex();
    path_of("projects", &hash[..32])
}

fn path_of(kind: &str, name: &str) -> Result<PathBuf> {
    Ok(state_folder()?.join(kind).join(format!("{name}.json")))
}

fn read<T: DeserializeOwned>(path: &Path) -> Option<T> {
    let file: Versioned<T> = serde_json::from_slice(&fs::read(path).ok()?).ok()?;
    (file.format == FORMAT).then_some(file.content)
}

enum Overwrite {
    Never,
    Always,
}

/// Writes a file of mode 0600, whole or not at all.
fn write(path: &Path, content: &impl Serialize, overwrite: Overwrite) -> Result<()> {
    let folder = path.parent().ok_or_else(|| UserError::new("the state folder has no name"))?;
    let write = || {
        create_private_folder(folder)?;
        let mut aside = tempfile::NamedTempFile::new_in(folder)?;
        aside.write_all(&serde_json::to_vec(&Versioned { format: FORMAT, content })?)?;
        aside.as_file().sync_all()?;
        let outcome = match overwrite {
            Overwrite::Never => aside.persist_noclobber(path),
            Overwrite::Always => aside.persist(path),
        };
        match outcome {
            // Another process has just kept the same spare.
            Err(failure) if failure.error.kind() != io::ErrorKind::AlreadyExists => Err(failure.error),
            _ => Ok(()),
        }
    };
    write().context(format_args!("cannot keep a spare of the doc id in {}", folder.display()))
}
