//! A `.braid.toml` that must not keep its folder from joining a skein.
//!
//! Someone who runs `braid init` before learning that the project has a skein is left with one. So is someone whose
//! `--join` found no sync server.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use braid_base::error::{Context, Result};
use braid_core::DocId;

use crate::config::{PROJECT_FILE, project_file_values, spare, store_folder};
use crate::store::Store;

/// A project's own `.braid.toml` that names no sync server, and whose skein has never had a strand on this machine.
pub(super) struct ReplaceableFile {
    file: PathBuf,
    /// The doc id in it, if that skein was not started here. Only joining the same skein again may then replace it.
    joined: Option<DocId>,
    /// What the file has besides the doc id.
    other_settings: BTreeMap<String, String>,
}

impl ReplaceableFile {
    /// `None` if the project has no such file, or if there is any doubt.
    pub(super) fn at(project: &Path) -> Option<Self> {
        let file = project.join(PROJECT_FILE);
        // A link may be how other clones use the skein.
        if !file.symlink_metadata().ok()?.is_file() {
            return None;
        }
        let mut other_settings = project_file_values(&file).ok()?;
        let doc_id = DocId::parse(&other_settings.remove("doc_id")?).ok()?;
        if other_settings.contains_key("sync_server") {
            return None;
        }

        let folder = store_folder(&doc_id).ok()?;
        if !folder.try_exists().ok()? {
            return Some(Self { file, joined: Some(doc_id), other_settings });
        }
        let is_unused = Store::open(&folder).ok()?.read(|reader| reader.is_unused()).ok()?;
        is_unused.then_some(Self { file, joined: None, other_settings })
    }

    /// Whether joining this skein may replace it.
    pub(super) fn gives_way_to(&self, doc_id: &DocId) -> bool {
        self.joined.as_ref().is_none_or(|joined| joined.bytes() == doc_id.bytes())
    }

    /// Removes the file, once it has a spare, and returns the settings to keep.
    pub(super) fn remove(self) -> Result<BTreeMap<String, String>> {
        spare::save(&self.file)?;
        fs::remove_file(&self.file).context(self.file.display())?;
        Ok(self.other_settings)
    }
}
