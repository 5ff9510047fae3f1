//! `braid rotate`: giving a skein a new doc id, and following one that was given.
//!
//! The steps are ordered so that a crash leaves a skein in use: note the new id, copy, upload,
//! seal the old log, then adopt. Each can be repeated, so running the command again finishes it.

use std::collections::HashSet;
use std::fs::File;
use std::io::{Read, Seek, Write};
use std::path::Path;

use braid_base::error::{Context, Result, UserError};
use braid_core::{DocId, Time};
use braid_log::wire::{AppendEffect, EntryId, Hex};
use braid_log::{EncryptedEntry, EntryKind, OneShotClient, WarningSink};
use braid_system::clock::now;
use braid_system::files::private_file;
use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::online::remote;
use super::session::{check_usable, not_fetched_error};
use super::sync::{ATTEMPTS, SyncedStore, unreachable};
use crate::config::{self, Config};
use crate::store::Store;
use crate::sync::SyncCursor;
use crate::sync::rotation::{self, MissedChanges};

const STRAGGLERS: &str = ".braid-stragglers.jsonl";

#[derive(Args)]
pub struct Rotate {
    /// For a leaked doc id: leave no pointer to the new one
    #[arg(long, conflicts_with = "adopt")]
    revoke: bool,
    /// Follow a rotation made elsewhere: to this doc id (- for stdin), or by its pointer
    #[arg(long, value_name = "DOC_ID")]
    pub adopt: Option<Option<String>>,
}

#[derive(Serialize, JsonSchema)]
pub struct Rotated {
    /// How many the new skein holds.
    pub strands: usize,
    /// The file that now holds the new doc id.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub config_file: Option<String>,
    /// The new doc id, only if no file could be given it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub doc_id: Option<String>,
    #[serde(flatten)]
    pub missed: MissedChanges,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stragglers_file: Option<String>,
}

/// A rotation that this store has begun. It is kept after the end too: an id that was to be printed can be again.
#[derive(Serialize, Deserialize)]
struct Intent {
    #[serde(flatten)]
    new_id: NewId,
    revoke: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum NewId {
    /// It gives the new id only together with the old one, so an id from the environment stays off the disk.
    Seed(Hex<32>),
    /// As the first release wrote it.
    DocId(String),
}

impl Intent {
    fn write_to(&self, journal: &mut File) -> Result<()> {
        journal.set_len(0)?;
        journal.rewind()?;
        serde_json::to_writer(&*journal, self)?;
        Ok(journal.sync_all()?)
    }
}

impl NewId {
    fn after(&self, old: &DocId) -> Result<DocId> {
        match self {
            Self::Seed(seed) => {
                let key = old.derive_key("braid 1 rotation seed");
                Ok(DocId::from_bytes(blake3::keyed_hash(&key, &seed.0).into()))
            }
            Self::DocId(text) => DocId::parse(text),
        }
    }
}

impl Rotate {
    pub fn is_adoption(&self) -> bool {
        self.adopt.is_some()
    }

    pub fn is_revocation(&self) -> bool {
        self.revoke
    }

    pub fn run(self, config: Config, report: &WarningSink) -> Result<Rotated> {
        let given = self.adopt.as_ref().and_then(Option::as_deref).map(DocId::parse).transpose().context("--adopt")?;
        let mut old = SyncedStore::open(config, report.clone())?;
        let mut journal = private_file(&old.config.store_folder.join("rotation"))?;
        journal
            .try_lock()
            .map_err(|_| UserError::new("another rotation of this skein is running").hint("wait for it"))?;
        // After a leak, nothing that is in the old log may stand in the way.
        if let Err(error) = old.settle()
            && !(self.revoke || given.is_some())
        {
            return Err(error.context("nothing was rotated"));
        }
        let new = match (self.adopt, given) {
            (None, _) => rotate(&mut old, self.revoke, &mut journal, report)?,
            (_, Some(given)) => SyncedStore::open(old.config.for_successor(given)?, report.clone())?,
            (Some(_), None) => latest(&old, report)?,
        };
        adopt(old, &new, report)
    }
}

/// Follows pointers through every rotation that this replica has missed.
fn latest(old: &SyncedStore, report: &WarningSink) -> Result<SyncedStore> {
    let (mut next, mut seen) = (pointer(old)?, HashSet::from([old.keys.address]));
    loop {
        let new = SyncedStore::open(old.config.for_successor(next)?, report.clone())?;
        new.settle()?;
        match pointer(&new) {
            Ok(further) if seen.insert(new.keys.address) => next = further,
            _ => return Ok(new),
        }
    }
}

fn pointer(old: &SyncedStore) -> Result<DocId> {
    let Some(seal) = old.store.read(|store| store.seal())? else {
        return Err(UserError::new("there is no rotation to adopt: this skein is still in use")
            .hint("if you were given a new doc id, run `braid rotate --adopt DOC_ID`"));
    };
    crate::sync::successor_doc_id(&old.keys, &seal).ok_or_else(|| crate::sync::rotated_error(&old.keys, &seal))
}

/// A seal's id follows from the new doc id, which is how a rotation knows its own.
fn seal_id(new: &DocId) -> EntryId {
    Hex(std::array::from_fn(|at| new.derive_key("braid 1 seal id")[at]))
}

fn seal_for(old: &SyncedStore, new: &DocId, revoke: bool) -> EncryptedEntry {
    old.keys.encrypt_notice(seal_id(new), &EntryKind::Rotated { to: (!revoke).then(|| new.expose().to_owned()) })
}

/// Makes the new skein and ends the old one. Returns the new.
fn rotate(old: &mut SyncedStore, revoke: bool, journal: &mut File, report: &WarningSink) -> Result<SyncedStore> {
    let mut noted = String::new();
    journal.read_to_string(&mut noted)?;
    let begun = serde_json::from_str(&noted).ok().filter(|intent: &Intent| intent.revoke == revoke);
    let intent = begun.unwrap_or_else(|| Intent { new_id: NewId::Seed(Hex(rand::random())), revoke });
    let new_id = intent.new_id.after(&old.config.doc_id.value)?;
    let (config, seal) = (old.config.for_successor(new_id.clone())?, seal_for(old, &new_id, revoke));
    let is_done = |old: &SyncedStore| {
        old.store.read(|store| match store.seal()? {
            Some(ended) if ended.starts_with(&seal.id.0) => Ok(true),
            Some(_) if revoke && store.is_fetched()? => Ok(false),
            _ => check_usable(&old.config, store).map(|()| false),
        })
    };
    if is_done(old)? {
        return SyncedStore::open(config, report.clone());
    }
    intent
        .write_to(journal)
        .context(format_args!("nothing was rotated: cannot write in {}", old.config.store_folder.display()))?;
    Store::create(&config.store_folder, Some(&old.store.read(|store| store.header())?))?;
    let (mut new, author, mut copied) = (SyncedStore::open(config, report.clone())?, old.config.author()?.value, -1);

    for _ in 0..ATTEMPTS {
        let at = old.store.read(|store| {
            new.store.write(|copy| rotation::copy(store, &old.keys, copied, copy, &author, &Time::at(now())?))?;
            copied = store.revision()?;
            Ok(store.sync_cursor::<SyncCursor>()?.at)
        })?;
        new.flush()?;
        if let Some(remote) = remote(&old.config) {
            let post =
                || OneShotClient::open(&remote, &old.keys, (!revoke).then_some(at))?.post(&seal, AppendEffect::Seal);
            if post().map_err(unreachable)? {
                // Entries that went in just before a revocation are fetched, to be listed as stragglers.
                old.wait(|standing| standing.is_rotated).ok();
            } else if !revoke {
                old.wait(|standing| standing.applied_seq != at.seq || standing.is_rotated)?;
                if !is_done(old)? {
                    continue;
                }
            }
        }
        old.store.write(|store| store.set_seal(&seal.to_bytes()))?;
        return Ok(new);
    }
    Err(UserError::new("others keep writing to the skein, so it could not be sealed; it is still in use")
        .hint("run `braid rotate` again when they pause, or use --revoke, which does not wait for them"))
}

/// Sets aside what missed the cut, then points the settings at the new skein.
fn adopt(mut old: SyncedStore, new: &SyncedStore, report: &WarningSink) -> Result<Rotated> {
    new.settle()?;
    let is_same = old.keys.address == new.keys.address;
    let strands = new.store.read(|store| {
        if !store.is_fetched()? && store.seal()?.is_none() {
            return Err(not_fetched_error(&new.config));
        }
        if !is_same && !rotation::descends_from(store, &old.keys)? {
            return Err(UserError::new("that doc id is of another skein: it was not made by rotating this one")
                .hint("to use it anyway, move .braid.toml aside and run `braid init --join DOC_ID`"));
        }
        if store.seal()?.is_some() {
            report("the new skein has been rotated too: run `braid rotate --adopt` again".to_owned());
        }
        Ok(store.counts(now())?.total)
    })?;
    let mut missed = MissedChanges::default();
    if !is_same {
        // Once the store has ended, no write can come after the search for stragglers.
        let seal = seal_for(&old, &new.config.doc_id.value, true).to_bytes();
        old.store.write(|store| if store.seal()?.is_none() { store.set_seal(&seal) } else { Ok(()) })?;
        missed = old.store.read(|old| new.store.read(|new| rotation::missed(old, new)))?;
    }
    let file = (!missed.lines.is_empty()).then(|| config::project_root(&old.config.project_folder).join(STRAGGLERS));
    if let Some(file) = &file {
        append_new(file, &missed.lines).context(file.display())?;
        // It would do no harm in git, beyond being noise.
        config::git::add_to_exclude_file(&old.config.project_folder, STRAGGLERS).ok();
    }

    let doc_id = new.config.doc_id.value.expose();
    let place = old.config.doc_id.location.as_ref().filter(|place| {
        place
            .write_value("doc_id", doc_id)
            .inspect_err(|error| report(format!("{}; put the new doc id there yourself", error.message)))
            .is_ok()
    });
    if place.is_some_and(config::SettingLocation::is_project_file) {
        let noted = config::spare::record_successor(&old.config.doc_id.value, &new.config.doc_id.value);
        noted.unwrap_or_else(|error| report(error.message));
    }
    Ok(Rotated {
        strands,
        config_file: place.map(|place| place.file.display().to_string()),
        doc_id: place.is_none().then(|| doc_id.to_owned()),
        missed,
        stragglers_file: file.map(|file| file.display().to_string()),
    })
}

/// Adds the lines that the file lacks. It may hold an earlier rotation's, not yet imported.
fn append_new(path: &Path, lines: &[String]) -> Result<()> {
    let mut file = private_file(path)?;
    let present = braid_system::files::read_text(path)?;
    let (known, gap) = (present.lines().collect::<HashSet<_>>(), present.ends_with(|last| last != '\n'));
    let new = lines.iter().filter(|line| !known.contains(line.as_str())).flat_map(|line| [line.as_str(), "\n"]);
    file.write_all(gap.then_some("\n").into_iter().chain(new).collect::<String>().as_bytes())?;
    Ok(file.sync_all()?)
}
