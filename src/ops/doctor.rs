//! Checks that a skein is set up soundly, and mends what can be mended without loss.

use std::path::{Path, PathBuf};

use clap::Args;
use schemars::JsonSchema;
use serde::Serialize;

use super::session::{check_usable, open_store};
use super::sync::{Linked, gap};
use crate::config::{self, Config, git};
use crate::error::{Error, Result};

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
            Ok(config) => vec![
                ("config", settings(&config)),
                ("modes", self.modes(&config)),
                ("secret", secret(&config)),
                ("store", store(&config)),
                ("index", self.index(&config)),
                ("relay", relay(config)),
            ],
        };
        let check = |(name, outcome): (_, Result<String>)| match outcome {
            Ok(detail) => Check { name, ok: true, detail, fix: None },
            Err(error) => Check { name, ok: false, detail: error.message, fix: error.hint },
        };
        let checks: Vec<_> = outcomes.into_iter().map(check).collect();
        Diagnosis { ok: checks.iter().all(|check| check.ok), checks }
    }

    fn modes(&self, config: &Config) -> Result<String> {
        let files = [&config.doc_id.place, &config.relay_token.as_ref().and_then(|token| token.place.clone())];
        let mut paths: Vec<PathBuf> = files.into_iter().flatten().map(|place| place.file.clone()).collect();
        paths.dedup();
        paths.extend([config.store.clone(), config::node_folder()?]);
        let mut open = Vec::new();
        for path in paths.iter().filter(|path| path.exists()) {
            open.extend(tighten(path, self.fix)?.then(|| path.display().to_string()));
        }
        match (open.join(", "), self.fix) {
            (open, _) if open.is_empty() => Ok("only you can read the settings and the store".to_owned()),
            (open, true) => Ok(format!("made private: {open}")),
            (open, false) => Err(Error::new(format!("others can use {open}")).hint("run `braid doctor --fix`")),
        }
    }

    fn index(&self, config: &Config) -> Result<String> {
        match (open_store(config)?.rebuild_index(self.fix)?, self.fix) {
            (true, _) => Ok("it agrees with the documents".to_owned()),
            (false, true) => Ok("it disagreed with the documents, and was rebuilt".to_owned()),
            (false, false) => Err(Error::new("it disagrees with the documents").hint("run `braid doctor --fix`")),
        }
    }
}

fn settings(config: &Config) -> Result<String> {
    let author = config.author()?;
    config.sync_server.iter().try_for_each(|url| crate::relay::locate(&url.value).map(drop))?;
    match &config.warnings[..] {
        [] => Ok(format!("the doc id is from {}, and the author is {}", config.doc_id.source, author.value)),
        warnings => Err(Error::new(warnings.join("; ")).hint("correct the file")),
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
    match git::exposure(&config.project, config.doc_id.value.expose(), config::FILE) {
        None => Ok("git does not have the doc id".to_owned()),
        Some(place) => Err(Error::new(format!("the doc id is in git: {place}"))
            .hint("take it out of git, and if it was ever pushed run `braid rotate --revoke`")),
    }
}

fn store(config: &Config) -> Result<String> {
    let store = open_store(config)?;
    if let faults @ [_, ..] = &store.faults()?[..] {
        return Err(
            Error::new(faults.join("; ")).hint("run `braid doctor --fix`; if that does not help, restore a backup")
        );
    }
    store.read(|store| check_usable(config, store))?;
    Ok(format!("{} is sound", config.store.display()))
}

fn relay(config: Config) -> Result<String> {
    let Some(url) = config.sync_server.as_ref().map(|url| url.value.clone()) else {
        return Ok("none is set, so this store is the only copy".to_owned());
    };
    let linked = Linked::open(config, std::sync::Arc::new(drop))?;
    linked.flush()?;
    linked.store.read(gap)?.map_or(Ok(format!("in sync with {url}")), Err)
}
