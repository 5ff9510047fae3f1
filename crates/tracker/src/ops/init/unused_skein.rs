//! A skein that was started and never used. Someone who runs `braid init` before learning that the project has a skein is
//! left with one, and it must not keep them from joining.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use braid_base::error::{Context, Result};
use braid_core::DocId;

use crate::config::{PROJECT_FILE, project_file_values, spare, store_folder};
use crate::store::Store;

/// A project's own `.braid.toml`, whose skein has no sync server and has never had a strand.
pub(super) struct UnusedSkein {
    file: PathBuf,
    /// What the file has besides the doc id.
    other_settings: BTreeMap<String, String>,
}

impl UnusedSkein {
    /// `None` if the project has no such file, or if there is any doubt.
    pub(super) fn at(project: &Path) -> Option<Self> {
        let file = project.join(PROJECT_FILE);
        // A link may be how other clones use the skein.
        if !file.symlink_metadata().ok()?.is_file() {
            return None;
        }
        let mut other_settings = project_file_values(&file).ok()?;
        let doc_id = DocId::parse(&other_settings.remove("doc_id")?).ok()?;

        let store = Store::open(&store_folder(&doc_id).ok()?).ok()?;
        let is_unused = store.read(|reader| reader.is_unused()).ok()?;
        (is_unused && !other_settings.contains_key("sync_server")).then_some(Self { file, other_settings })
    }

    /// Removes the file, once it has a spare, and returns the settings to keep.
    pub(super) fn remove_project_file(self) -> Result<BTreeMap<String, String>> {
        spare::save(&self.file)?;
        fs::remove_file(&self.file).context(self.file.display())?;
        Ok(self.other_settings)
    }
}
