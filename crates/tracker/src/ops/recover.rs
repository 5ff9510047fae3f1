//! Getting a skein back: its `.braid.toml` from the spare, or its store from a backup.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use braid_base::error::{Result, UserError, list_first_few};
use braid_core::jsonl::ImportBatch;
use braid_core::{DocId, Header, IdPrefix, Time};

use super::import::{Import, Imported};
use super::session::{PendingWrite, not_fetched_error};
use super::{Mutation, Session};
use crate::config::{self, Config, PROJECT_FILE, spare};
use crate::store::Store;

/// What a lost `.braid.toml` held, and where it was.
pub struct Recovered {
    pub folder: PathBuf,
    pub doc_id: DocId,
    /// Its other keys.
    pub settings: BTreeMap<String, String>,
    pub warning: Option<String>,
}

/// Finds the skein that a project last used, or the one whose store is named.
pub fn find(project: &Path, store: Option<&str>) -> Result<Recovered> {
    if let Some(store) = store {
        let skeins = spare::projects().into_iter().flat_map(|project| project.skeins);
        let settings = skeins.into_iter().find(|skein| skein.store == store).map(|skein| skein.settings);
        let folder = project.to_owned();
        return Ok(Recovered {
            folder,
            doc_id: doc_id_of(store)?,
            settings: settings.unwrap_or_default(),
            warning: None,
        });
    }
    let unknown = || {
        UserError::new(format!("no {PROJECT_FILE} is known to have been at or above {}", project.display()))
            .hint("`braid stores` lists this machine's skeins; then run `braid init --recover STORE`")
    };
    let (folder, known) = spare::project_around(project).ok_or_else(unknown)?;
    let (latest, earlier) = known.skeins.split_first().ok_or_else(unknown)?;
    let mut others: Vec<_> = earlier.iter().map(|skein| spare::latest_store(&skein.store)).collect();
    others.retain(|other| *other != spare::latest_store(&latest.store));
    others.dedup();
    let warning = (!others.is_empty()).then(|| {
        format!(
            "this folder used other skeins before this one: {}; `braid stores` describes them, \
             and `braid init --recover STORE` takes one once {PROJECT_FILE} is moved aside",
            list_first_few(others)
        )
    });
    Ok(Recovered { folder, doc_id: doc_id_of(&latest.store)?, settings: latest.settings.clone(), warning })
}

fn doc_id_of(store: &str) -> Result<DocId> {
    spare::doc_id_of_store(&spare::latest_store(store)).ok_or_else(|| {
        UserError::new(format!("there is no spare of the doc id of the store {store:?}"))
            .hint("`braid stores` lists the stores; `braid export --store STORE` gives one's strands, for a new skein")
    })
}

/// Makes an empty store to restore a backup into, if the store is gone and there is no server to fetch it from.
pub fn prepare_for_backup(config: &Config) -> Result<()> {
    match config.sync_server {
        None => Store::create(&config.store_folder, None),
        Some(_) => Ok(()),
    }
}

/// Runs an import. In a store that has no skein, and no server to fetch one from, that starts the skein again.
pub fn import(session: &mut Session, import: Import<'_>) -> Result<PendingWrite<Imported>> {
    if session.config.sync_server.is_some() || session.is_fetched()? {
        return session.mutate(import);
    }
    if import.batch.records().next().is_none() {
        return Err(not_fetched_error(&session.config));
    }
    let header = header_for(&session.config, &import.batch)?;
    let store = session.config.store_folder.display().to_string();
    session.transact(Some(&header), |edit| {
        edit.warn([format!(
            "{store} held no skein, so it starts again from this file, with no history; \
             if the skein is on a sync server, run `braid sync --server URL`"
        )]);
        import.apply(edit)
    })
}

/// An export does not say what its skein was called. The folder and the ids are the best guess.
fn header_for(config: &Config, batch: &ImportBatch) -> Result<Header> {
    let id_prefix = IdPrefix::guess_from(batch.ids());
    // Of two headers the longer wins, so a short time gives way to the first one, should that turn up.
    let created_at = Time::try_from("1970-01-01T00:00:00Z".to_owned())?;
    Ok(Header { name: config::default_name(config::project_root(&config.project_folder)), id_prefix, created_at })
}
