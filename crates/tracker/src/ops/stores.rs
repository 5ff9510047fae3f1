//! The stores on this machine, which can be listed and exported with no doc id.

use std::fs;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use braid_base::error::{Context, Result, UserError};
use braid_core::DocId;
use schemars::JsonSchema;
use serde::Serialize;

use crate::config::{self, spare};
use crate::store::{Store, StrandScope};

#[derive(Serialize, JsonSchema)]
pub struct StoreSummary {
    /// What `export --store` and `init --recover` take.
    pub store: String,
    pub path: String,
    /// The skein's. Absent if the store cannot be read, or was never fetched.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    pub strands: usize,
    pub rotated: bool,
    /// Whether there is a spare of its doc id.
    pub recoverable: bool,
    /// The folders whose `.braid.toml` has named it.
    pub projects: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

pub fn list() -> Result<Vec<StoreSummary>> {
    let projects = spare::projects();
    let mut summaries = Vec::new();
    for store in config::store_names()? {
        let path = config::stores_folder()?.join(&store);
        let has_named_it = |project: &&spare::Project| project.skeins.iter().any(|skein| skein.store == store);
        let mut summary = StoreSummary {
            path: path.display().to_string(),
            name: None,
            strands: 0,
            rotated: false,
            recoverable: spare::doc_id_of_store(&store).is_some(),
            projects: projects.iter().filter(has_named_it).map(|project| project.folder.clone()).collect(),
            error: None,
            store,
        };
        summary.projects.sort();
        summary.error = summary.read_from(&path).err().map(|error| error.message);
        summaries.push(summary);
    }
    Ok(summaries)
}

impl StoreSummary {
    fn read_from(&mut self, folder: &Path) -> Result<()> {
        Store::open(folder)?.read(|store| {
            self.rotated = store.seal()?.is_some();
            self.strands = store.status_totals()?.iter().map(|total| total.count).sum();
            if store.is_fetched()? {
                self.name = Some(store.header()?.name);
            }
            Ok(())
        })
    }
}

/// Visits each line of a store's export. `given` is the store's name, or the path of its folder.
pub fn export(given: &Path, mut visit: impl FnMut(&str) -> Result<()>) -> Result<()> {
    let folder = folder_of(given)?;
    Store::open(&folder)?.read(|store| {
        if !store.is_fetched()? {
            return Err(UserError::new(format!("the skein has not been fetched yet into {}", folder.display())));
        }
        store.scan_records(&StrandScope::AllById.into(), &[], |_, json| {
            // The doc id is not known, but the folder's name tells it from any other.
            let own = DocId::find_all_in(json).find(|doc_id| folder.ends_with(config::store_name(doc_id)));
            visit(&own.as_ref().map_or(json.into(), |doc_id| doc_id.redact(json)))?;
            Ok(ControlFlow::Continue(()))
        })
    })
}

fn folder_of(given: &Path) -> Result<PathBuf> {
    let named = config::stores_folder()?.join(given);
    let Some(folder) = [&named, given].into_iter().find(|folder| folder.is_dir()) else {
        return Err(
            UserError::not_found(format!("there is no store {}", given.display())).hint("`braid stores` lists them")
        );
    };
    fs::canonicalize(folder).context(given.display())
}
