//! Checks that a skein is set up soundly, and mends what can be mended without loss.

use std::path::{Path, PathBuf};

use braid_base::error::{Context, Result, UserError, list_first_few};
use braid_core::Instant;
use braid_system::environment;
use clap::Args;
use schemars::JsonSchema;
use serde::Serialize;

use super::deps::format_cycle;
use super::session::{check_usable, open_store};
use super::sync::{SyncedStore, missing_update_error};
use crate::config::{self, Config, git, spare};

const NOT_CHECKED: &str = "not checked";
/// A lease of a few minutes is still judged about right by a clock that is off by less.
const LARGEST_SKEW: Instant = Instant::from_secs(30);

#[derive(Args)]
pub struct Doctor {
    /// Rebuild the index and tighten file modes; nothing is deleted
    #[arg(long)]
    fix: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Diagnosis {
    pub ok: bool,
    pub checks: Vec<Check>,
}

#[derive(Serialize, JsonSchema)]
pub struct Check {
    pub name: &'static str,
    pub ok: bool,
    pub detail: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fix: Option<String>,
}

impl Doctor {
    pub fn run(self, config: Result<Config>) -> Diagnosis {
        let outcomes = match config {
            Err(error) => vec![("config", Err(error))],
            Ok(config) => {
                let mut outcomes = vec![
                    ("config", settings(&config)),
                    ("modes", self.modes(&config)),
                    ("secret", secret(&config)),
                    ("store", store(&config)),
                    ("index", self.index(&config)),
                ];
                let linked = config.sync_server.as_ref().map(|_| connect(&config));
                outcomes.extend([
                    ("relay", relay(linked.as_ref())),
                    ("clock", clock(linked.as_ref())),
                    ("spare", spare_copy(&config)),
                    ("deadlocks", deadlocks(&config)),
                ]);
                outcomes
            }
        };
        let check = |(name, outcome): (_, Result<String>)| match outcome {
            Ok(detail) => Check { name, ok: true, detail, fix: None },
            Err(error) => Check { name, ok: false, detail: error.message, fix: error.hint },
        };
        let checks: Vec<_> = outcomes.into_iter().map(check).collect();
        Diagnosis { ok: checks.iter().all(|check| check.ok), checks }
    }

    fn modes(&self, config: &Config) -> Result<String> {
        let files = [&config.doc_id.location, &config.relay_token.as_ref().and_then(|token| token.location.clone())];
        let mut paths: Vec<PathBuf> = files.into_iter().flatten().map(|place| place.file.clone()).collect();
        paths.dedup();
        paths.extend([config.store_folder.clone(), environment::node_folder()?]);
        paths.extend(spare::state_folder());
        let mut open = Vec::new();
        for path in &paths {
            if path.try_exists().context(path.display()).context(NOT_CHECKED)? && tighten(path, self.fix)? {
                open.push(path.display().to_string());
            }
        }
        match (open.join(", "), self.fix) {
            (open, _) if open.is_empty() => Ok("only you can read the settings and the store".to_owned()),
            (open, true) => Ok(format!("made private: {open}")),
            (open, false) => Err(UserError::new(format!("others can use {open}")).hint("run `braid doctor --fix`")),
        }
    }

    fn index(&self, config: &Config) -> Result<String> {
        let was_true = open_store(config).and_then(|mut store| store.rebuild_index(self.fix)).context(NOT_CHECKED)?;
        match (was_true, self.fix) {
            (true, _) => Ok("it agrees with the documents".to_owned()),
            (false, true) => Ok("it disagreed with the documents, and was rebuilt".to_owned()),
            (false, false) => Err(UserError::new("it disagrees with the documents").hint("run `braid doctor --fix`")),
        }
    }
}

fn settings(config: &Config) -> Result<String> {
    let author = config.author()?;
    config.sync_server.iter().try_for_each(|url| braid_log::parse_relay_url(&url.value).map(drop))?;
    if let Some(warning) = config.withheld_token_warning() {
        return Err(UserError::new(warning));
    }
    match &config.warnings[..] {
        [] => Ok(format!("the doc id is from {}, and the author is {}", config.doc_id.source, author.value)),
        warnings => Err(UserError::new(warnings.join("; ")).hint("correct the file")),
    }
}

/// Returns whether others had any access to it.
#[cfg(unix)]
fn tighten(path: &Path, mend: bool) -> Result<bool> {
    use std::os::unix::fs::PermissionsExt;
    let mode = path.metadata()?.permissions().mode();
    if mend && mode & 0o077 != 0 {
        std::fs::set_permissions(path, PermissionsExt::from_mode(mode & 0o700))?;
    }
    Ok(mode & 0o077 != 0)
}

#[cfg(not(unix))]
fn tighten(_: &Path, _: bool) -> Result<bool> {
    Ok(false)
}

fn secret(config: &Config) -> Result<String> {
    if !git::is_in_checkout(&config.project_folder) {
        return Ok("this is no git checkout".to_owned());
    }
    let exposure = git::find_exposed_secret(&config.project_folder, config.doc_id.value.expose(), config::PROJECT_FILE);
    match exposure.map_err(|error| error.context(NOT_CHECKED).hint("get `git status` to work here, and check again"))? {
        None => Ok("git does not have the doc id".to_owned()),
        Some(place) => Err(UserError::new(format!("the doc id is in git: {place}"))
            .hint("take it out of git, and if it was ever pushed run `braid rotate --revoke`")),
    }
}

fn store(config: &Config) -> Result<String> {
    let store = open_store(config)?;
    if let faults @ [_, ..] = &store.integrity_problems()?[..] {
        return Err(
            UserError::new(faults.join("; ")).hint("run `braid doctor --fix`; if that does not help, restore a backup")
        );
    }
    store.read(|store| check_usable(config, store))?;
    Ok(format!("{} is sound", config.store_folder.display()))
}

/// A connection that has read the log, and sent all that the store has.
fn connect(config: &Config) -> Result<SyncedStore> {
    let linked = SyncedStore::open(config.clone(), std::sync::Arc::new(drop))?;
    linked.flush()?;
    Ok(linked)
}

fn relay(linked: Option<&Result<SyncedStore>>) -> Result<String> {
    let Some(linked) = linked else { return Ok("none is set, so this store is the only copy".to_owned()) };
    let linked = linked.as_ref().map_err(UserError::clone)?;
    let url = linked.config.sync_server.as_ref().map_or("", |url| &url.value);
    linked.store.read(missing_update_error)?.map_or(Ok(format!("in sync with {url}")), Err)
}

fn clock(linked: Option<&Result<SyncedStore>>) -> Result<String> {
    let offset = match linked {
        None => return Ok(format!("{NOT_CHECKED}: there is no relay to compare it with")),
        Some(Err(_)) => return Err(UserError::new(format!("{NOT_CHECKED}: that takes the relay"))),
        Some(Ok(linked)) => linked.clock_offset(),
    };
    match offset {
        None => Ok(format!("{NOT_CHECKED}: the relay does not give its time")),
        Some(offset) if offset.abs() <= LARGEST_SKEW => Ok("it agrees with the relay's".to_owned()),
        Some(offset) => {
            let way = if offset.is_negative() { "ahead of" } else { "behind" };
            let skew = Instant::from_secs(offset.as_secs().abs());
            Err(UserError::new(format!("this machine's clock is {skew:#} {way} the relay's"))
                .hint("set the clock that is wrong; offline, leases are judged by this one"))
        }
    }
}

fn spare_copy(config: &Config) -> Result<String> {
    let Some(place) = config.doc_id.location.as_ref().filter(|place| place.is_project_file()) else {
        return Ok(format!("none is kept of a doc id from {}", config.doc_id.source));
    };
    let state = spare::state_folder()?;
    spare::save_spare_of_file(&place.file)
        .map_err(|error| error.hint("set XDG_STATE_HOME to a folder that you can write"))?;
    match spare::doc_id_of_store(&config::store_name(&config.doc_id.value)) {
        Some(_) => Ok(format!("there is a spare of the doc id in {}", state.display())),
        None => Err(UserError::new(format!("the spare of the doc id in {} cannot be read", state.display()))
            .hint("remove the file in `spares` there that is named like the store, and braid keeps another")),
    }
}

fn deadlocks(config: &Config) -> Result<String> {
    let deadlocks = open_store(config).and_then(|store| {
        store.read(|store| {
            check_usable(config, store)?;
            store.deadlocks()
        })
    });
    match &deadlocks.context(NOT_CHECKED)?[..] {
        [] => Ok("no strands wait on each other".to_owned()),
        cycles => {
            let cycles = list_first_few(cycles.iter().map(format_cycle));
            Err(UserError::new(format!(
                "these strands wait on each other in a cycle, so none can be claimed: {cycles}"
            ))
            .hint("remove an edge of each with `braid dep remove`; a parent waits for its children"))
        }
    }
}
