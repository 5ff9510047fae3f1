//! The stores on this machine. They can be [listed](list) and [exported](export) with no doc id, in case it is lost.

use std::borrow::Cow;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use braid_base::error::{Context, Result, UserError};
use braid_core::DocId;
use braid_system::platform;
use schemars::JsonSchema;
use serde::Serialize;

use crate::config;
use crate::config::spare::{self, ProjectRecord};
use crate::store::{Store, StrandScope};

/// What is known about one store.
#[derive(Serialize, JsonSchema)]
#[schemars(description = "")]
pub struct StoreSummary {
    /// What `export --store` and `init --recover` take.
    pub store: String,
    /// Its folder.
    #[schemars(description = "")]
    pub path: String,
    /// The skein's. Absent if the store cannot be read, or was never fetched.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// How many strands it holds.
    #[schemars(description = "")]
    pub strands: usize,
    /// Whether its skein has moved to a new doc id, and so to another store.
    #[schemars(description = "")]
    pub rotated: bool,
    /// Whether there is a spare of its doc id.
    pub recoverable: bool,
    /// The folders whose `.braid.toml` has named it.
    pub projects: Vec<String>,
    /// Why it cannot be read, if it cannot.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(description = "")]
    pub error: Option<String>,
}

/// Describes every store on this machine, in order of name. One that cannot be read is listed with its error.
pub fn list() -> Result<Vec<StoreSummary>> {
    let projects = spare::projects();

    let mut summaries = Vec::new();
    for store_name in config::store_names()? {
        let folder = config::store_folder_named(&store_name)?;
        let mut summary = StoreSummary {
            path: folder.display().to_string(),
            name: None,
            strands: 0,
            rotated: false,
            recoverable: spare::doc_id_of_store(&store_name).is_some(),
            projects: folders_that_used(&store_name, &projects),
            error: None,
            store: store_name,
        };

        if let Err(error) = summary.fill_in_from_store(&folder) {
            summary.error = Some(error.message);
        }
        summaries.push(summary);
    }
    Ok(summaries)
}

fn folders_that_used(store_name: &str, projects: &[ProjectRecord]) -> Vec<String> {
    let mut folders = Vec::new();
    for project in projects {
        if project.skeins.iter().any(|skein| skein.store == store_name) {
            folders.push(project.folder.clone());
        }
    }
    folders.sort();
    folders
}

impl StoreSummary {
    /// Sets the fields that only the store knows. If it fails halfway, those that were read stay set.
    fn fill_in_from_store(&mut self, folder: &Path) -> Result<()> {
        let store = Store::open(folder)?;
        store.read(|reader| {
            self.rotated = reader.seal()?.is_some();
            self.strands = reader.status_totals()?.iter().map(|total| total.count).sum();
            if reader.is_fetched()? {
                self.name = Some(reader.header()?.name);
            }
            Ok(())
        })
    }
}

/// Gives `visit` each line of a store's export. The store is given by its name, or by the path of its folder.
pub fn export(name_or_path: &Path, mut visit: impl FnMut(&str) -> Result<()>) -> Result<()> {
    let folder = find_store_folder(name_or_path)?;
    let store = Store::open(&folder)?;

    store.read(|reader| {
        if !reader.is_fetched()? {
            return Err(UserError::new(format!("the skein has not been fetched yet into {}", folder.display())));
        }
        reader.scan_records(&StrandScope::AllById.into(), &[], |_, record| {
            visit(&redact_own_doc_id(record, &folder))?;
            Ok(ControlFlow::Continue(()))
        })
    })
}

/// Redacts the store's own doc id from a record.
///
/// The caller does not know that doc id. But a store's folder is named after it, so each doc id in the record is tested
/// against the folder's name.
fn redact_own_doc_id<'a>(record: &'a str, store_folder: &Path) -> Cow<'a, str> {
    for doc_id in DocId::find_all_in(record) {
        if store_folder.ends_with(config::store_name(&doc_id)) {
            return doc_id.redact(record);
        }
    }
    Cow::Borrowed(record)
}

fn find_store_folder(name_or_path: &Path) -> Result<PathBuf> {
    let folder_by_name = config::store_folder_named(name_or_path)?;
    let folder = if folder_by_name.is_dir() { &folder_by_name } else { name_or_path };
    if !folder.is_dir() {
        let message = format!("there is no store {}", name_or_path.display());
        return Err(UserError::not_found(message).hint("`braid stores` lists them"));
    }

    platform::canonicalize(folder).context(name_or_path.display())
}
