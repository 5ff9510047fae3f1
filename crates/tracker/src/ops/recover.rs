//! Getting a skein back after a loss.
//!
//! - If the `.braid.toml` is lost, [`find_lost_settings`] gets what it held from the [spare].
//! - If the store is lost, [`prepare_for_backup`] and [`import`] start the skein again from an export.
//!
//! A *spare* is the copy of a project's doc id and settings that braid keeps in the user's state folder. A *header* is
//! the fact that holds a skein's name, id prefix and creation time.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use braid_base::error::{Result, UserError, list_first_few};
use braid_core::import::ImportBatch;
use braid_core::{DocId, Header, IdPrefix, Time};

use super::import::{Import, Imported};
use super::session::not_fetched_error;
use super::{Mutation, PendingWrite, Session};
use crate::config::spare::{self, SkeinRecord};
use crate::config::{self, Config, PROJECT_FILE};
use crate::store::Store;

/// The creation time in the header of a skein that is restored from a backup. When two replicas have different headers,
/// the one with the longer JSON wins. This time has no fraction of a second, which keeps the header short, so that the
/// original can replace it if it ever turns up.
const RESTORED_CREATION_TIME: &str = "1970-01-01T00:00:00Z";

/// What a lost `.braid.toml` held, and where it belongs.
pub struct LostSettings {
    /// The folder to write the file in.
    pub folder: PathBuf,
    /// The doc id that the skein has now, after any rotations that this machine knows of.
    pub doc_id: DocId,
    /// The file's other keys.
    pub other_settings: BTreeMap<String, String>,
    /// It names the other skeins that the folder has used, if there are any.
    pub warning: Option<String>,
}

/// Finds the settings of the named store's skein or, with no name, of the skein that the project used last.
pub fn find_lost_settings(project: &Path, store_name: Option<&str>) -> Result<LostSettings> {
    match store_name {
        Some(store_name) => settings_of_store(project, store_name),
        None => last_settings_of_project(project),
    }
}

fn settings_of_store(project: &Path, store_name: &str) -> Result<LostSettings> {
    let mut every_skein = spare::projects().into_iter().flat_map(|record| record.skeins);
    let other_settings = match every_skein.find(|skein| skein.store == store_name) {
        Some(skein) => skein.settings,
        None => BTreeMap::new(),
    };

    let doc_id = latest_doc_id_of(store_name)?;
    Ok(LostSettings { folder: project.to_owned(), doc_id, other_settings, warning: None })
}

fn last_settings_of_project(project: &Path) -> Result<LostSettings> {
    let unknown_project = || {
        UserError::new(format!("no {PROJECT_FILE} is known to have been at or above {}", project.display()))
            .hint("`braid stores` lists this machine's skeins; then run `braid init --recover STORE`")
    };
    let (folder, record) = spare::project_around(project).ok_or_else(unknown_project)?;
    let (last, earlier) = record.skeins.split_first().ok_or_else(unknown_project)?;

    Ok(LostSettings {
        folder,
        doc_id: latest_doc_id_of(&last.store)?,
        other_settings: last.settings.clone(),
        warning: earlier_skeins_warning(last, earlier),
    })
}

/// A warning that names the stores of the other skeins that the folder has used. `None` if there are none. An `earlier`
/// skein that was rotated into `last` is the same skein, and does not count.
fn earlier_skeins_warning(last: &SkeinRecord, earlier: &[SkeinRecord]) -> Option<String> {
    let recovered_store = spare::latest_store(&last.store);
    let mut other_stores: Vec<_> = earlier.iter().map(|skein| spare::latest_store(&skein.store)).collect();
    other_stores.retain(|store| *store != recovered_store);
    other_stores.dedup();
    if other_stores.is_empty() {
        return None;
    }

    Some(format!(
        "this folder used other skeins before this one: {}; `braid stores` describes them, \
         and `braid init --recover STORE` takes one once {PROJECT_FILE} is moved aside",
        list_first_few(other_stores)
    ))
}

/// The doc id of a store's skein, after every rotation that was made or adopted on this machine.
fn latest_doc_id_of(store_name: &str) -> Result<DocId> {
    let latest_store = spare::latest_store(store_name);
    spare::doc_id_of_store(&latest_store).ok_or_else(|| {
        UserError::new(format!("there is no spare of the doc id of the store {store_name:?}"))
            .hint("`braid stores` lists the stores; `braid export --store STORE` gives one's strands, for a new skein")
    })
}

/// Makes an empty store to restore a backup into, if the store is gone and there is no server to fetch it from.
pub fn prepare_for_backup(config: &Config) -> Result<()> {
    if config.sync_server.is_none() {
        // This leaves a store that exists as it is.
        Store::create(&config.store_folder, None)?;
    }
    Ok(())
}

/// Runs an import. If the store has no skein and there is no server to fetch one from, this starts the skein again.
pub fn import(session: &mut Session, import: Import<'_>) -> Result<PendingWrite<Imported>> {
    if session.config.sync_server.is_some() || session.is_fetched()? {
        return session.mutate(import);
    }

    let has_no_strands = import.batch.records().next().is_none();
    if has_no_strands {
        return Err(not_fetched_error(&session.config));
    }

    let header = guess_header(&session.config, &import.batch)?;
    let warning = format!(
        "{} held no skein, so it starts again from this file, with no history; \
         if the skein is on a sync server, run `braid sync --server URL`",
        session.config.store_folder.display()
    );
    session.start_skein_and_edit(&header, |edit| {
        edit.warn([warning]);
        import.apply(edit)
    })
}

/// An export has no header. So the name is taken from the project's folder, and the prefix from the strands' ids.
fn guess_header(config: &Config, batch: &ImportBatch) -> Result<Header> {
    let project_root = config::project_root(&config.project_folder);
    Ok(Header {
        name: config::default_name(project_root),
        id_prefix: IdPrefix::guess_from(batch.ids()),
        created_at: Time::try_from(RESTORED_CREATION_TIME.to_owned())?,
    })
}
