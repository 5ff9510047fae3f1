//! Takes a replica over from a rotated skein to its successor.
//!
//! A strand with changes that the rotation did not copy is a straggler. Stragglers are set aside in a file for the user
//! to import, and never enter the new skein unasked.
//!
//! The *successor* is the new skein. A seal's *pointer* is the successor's doc id, which the seal holds unless the
//! rotation was a revocation.

use std::collections::HashSet;
use std::io::Write;
use std::path::{Path, PathBuf};

use braid_base::error::{Context, Result, UserError};
use braid_core::DocId;
use braid_log::WarningSink;
use braid_system::clock::now;
use braid_system::files::{append_to_private_file, read_text};
use schemars::JsonSchema;
use serde::Serialize;

use super::seal::{RotationKind, make_seal};
use crate::config::{self, Config};
use crate::ops::session::not_fetched_error;
use crate::ops::sync::SyncedStore;
use crate::sync::rotation::{MissedChanges, descends_from, find_missed_changes};
use crate::sync::{rotated_error, successor_doc_id};

const STRAGGLERS_FILE: &str = ".braid-stragglers.jsonl";

/// The result of `braid rotate`.
#[derive(Serialize, JsonSchema)]
#[schemars(description = "")]
pub struct Rotated {
    /// How many the new skein holds.
    pub strands: usize,
    /// The file that now holds the new doc id.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub config_file: Option<String>,
    /// The new doc id, only if no file could be given it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub doc_id: Option<String>,
    /// What this replica has that the rotation did not copy.
    #[serde(flatten)]
    #[schemars(description = "")]
    pub missed: MissedChanges,
    /// The file in which the stragglers were set aside, if there were any.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(description = "")]
    pub stragglers_file: Option<String>,
}

/// Follows the seals' pointers through every rotation that this replica has missed, and opens the skein at the end.
pub(super) fn open_latest_successor(old: &SyncedStore, report: &WarningSink) -> Result<SyncedStore> {
    let mut next_doc_id = read_pointer(old)?;
    // Anyone who has a doc id can write a seal, so the pointers may run in a circle.
    let mut visited_logs = HashSet::from([old.keys.address]);
    loop {
        let successor = SyncedStore::open(old.config.for_successor(next_doc_id)?, report.clone())?;
        successor.settle()?;

        let is_first_visit = visited_logs.insert(successor.keys.address);
        match read_pointer(&successor) {
            Ok(doc_id) if is_first_visit => next_doc_id = doc_id,
            _ => return Ok(successor),
        }
    }
}

/// The doc id that a skein's seal points to. It fails if there is no seal, or the seal has no pointer.
fn read_pointer(skein: &SyncedStore) -> Result<DocId> {
    let Some(seal) = skein.store.read(|reader| reader.seal())? else {
        return Err(UserError::new("there is no rotation to adopt: this skein is still in use")
            .hint("if you were given a new doc id, run `braid rotate --adopt DOC_ID`"));
    };
    successor_doc_id(&skein.keys, &seal).ok_or_else(|| rotated_error(&skein.keys, &seal))
}

/// Sets aside what the rotation did not copy, and then points the settings at the new skein.
pub(super) fn adopt(mut old: SyncedStore, new: &SyncedStore, report: &WarningSink) -> Result<Rotated> {
    // Fetch the new skein's log.
    new.settle()?;
    let strands = check_successor_and_count_strands(&old, new, report)?;

    let mut missed = MissedChanges::default();
    if !is_same_skein(&old, new) {
        // Seal the old store first, so that nothing can be written to it after the search for stragglers.
        seal_store_unless_sealed(&mut old, &new.config.doc_id.value)?;
        missed =
            old.store.read(|old_reader| new.store.read(|new_reader| find_missed_changes(old_reader, new_reader)))?;
    }
    let stragglers_file = save_stragglers(&old.config.project_folder, &missed.export_lines)?;

    let new_doc_id = &new.config.doc_id.value;
    let config_file = save_doc_id(&old.config, new_doc_id, report);
    Ok(Rotated {
        strands,
        // The doc id is a secret, so it is shown only if the user has to store it.
        doc_id: if config_file.is_none() { Some(new_doc_id.expose().to_owned()) } else { None },
        config_file: config_file.map(|file| file.display().to_string()),
        missed,
        stragglers_file: stragglers_file.map(|file| file.display().to_string()),
    })
}

/// Whether both stores hold the same log. That happens when `--adopt DOC_ID` is run again after it has succeeded.
fn is_same_skein(old: &SyncedStore, new: &SyncedStore) -> bool {
    old.keys.address == new.keys.address
}

/// Returns how many strands the new skein has, and warns if it has been rotated too.
///
/// It fails if that skein has not been fetched, or is neither the old skein nor made from it by a rotation.
fn check_successor_and_count_strands(old: &SyncedStore, new: &SyncedStore, report: &WarningSink) -> Result<usize> {
    new.store.read(|reader| {
        let is_rotated_too = reader.seal()?.is_some();
        // A seal ends a log, so a store that has read one has all of the skein that there is.
        let has_whole_skein = reader.is_fetched()? || is_rotated_too;
        if !has_whole_skein {
            return Err(not_fetched_error(&new.config));
        }
        if !is_same_skein(old, new) && !descends_from(reader, &old.keys)? {
            return Err(UserError::new("that doc id belongs to another skein: it was not made by rotating this one")
                .hint("to use it anyway, move .braid.toml aside and run `braid init --join DOC_ID`"));
        }

        if is_rotated_too {
            report("the new skein has been rotated too: run `braid rotate --adopt` again".to_owned());
        }
        Ok(reader.counts(now())?.total)
    })
}

/// Marks the old store as rotated, so that it refuses writes, unless it has already read a seal from its log.
///
/// The seal that is made here may later be sent to the relay, where anyone with the old doc id could read it. So it is
/// made as for a revocation, without the new doc id.
fn seal_store_unless_sealed(old: &mut SyncedStore, new_doc_id: &DocId) -> Result<()> {
    let seal = make_seal(&old.keys, new_doc_id, RotationKind::Revocation);
    old.store.write(|writer| {
        if writer.seal()?.is_none() {
            writer.set_seal(&seal.to_bytes())?;
        }
        Ok(())
    })
}

/// Adds the stragglers to their file at the root of the project, and returns its path. `None` if there are none.
fn save_stragglers(project_folder: &Path, export_lines: &[String]) -> Result<Option<PathBuf>> {
    if export_lines.is_empty() {
        return Ok(None);
    }
    let file = config::project_root(project_folder).join(STRAGGLERS_FILE);
    append_missing_lines(&file, export_lines).context(file.display())?;
    // In git the file would be only noise, so a failure to exclude it does not matter.
    config::git::add_to_exclude_file(project_folder, STRAGGLERS_FILE).ok();
    Ok(Some(file))
}

/// Adds the lines that the file lacks. It may hold an earlier rotation's stragglers, which have not been imported yet.
fn append_missing_lines(path: &Path, lines: &[String]) -> Result<()> {
    let mut file = append_to_private_file(path)?;
    let existing_text = read_text(path)?;
    let existing_lines: HashSet<&str> = existing_text.lines().collect();

    let mut addition = String::new();
    if !existing_text.is_empty() && !existing_text.ends_with('\n') {
        addition.push('\n');
    }
    for line in lines {
        if !existing_lines.contains(line.as_str()) {
            addition.push_str(line);
            addition.push('\n');
        }
    }

    file.write_all(addition.as_bytes())?;
    Ok(file.sync_all()?)
}

/// Puts the new doc id in the file that had the old one, and returns that file.
///
/// `None` if no file had it, or the file cannot be written. The rotation has happened, so that is only a warning.
fn save_doc_id<'a>(old_config: &'a Config, new_doc_id: &DocId, report: &WarningSink) -> Option<&'a Path> {
    let location = old_config.doc_id.location.as_ref()?;
    if let Err(error) = location.set_value("doc_id", new_doc_id.expose()) {
        report(format!("{error}; put the new doc id there yourself"));
        return None;
    }

    // The spare copy of a project's doc id must lead to the new skein too.
    if location.is_project_file()
        && let Err(error) = config::spare::save_successor(&old_config.doc_id.value, new_doc_id)
    {
        report(error.to_string());
    }
    Some(&location.file)
}
