//! The checks of the store: its file, its index, and the strands in it.
//!
//! Each opens the store for itself, so that each can report a store that will not open.

use braid_base::error::{Context, Result, UserError, list_first_few};
use braid_core::rules::graph::{Cycle, format_cycle};

use super::diagnosis::{NOT_CHECKED, OnProblem, RUN_WITH_FIX};
use crate::config::Config;
use crate::ops::session::{check_usable, open_store};
use crate::store::IndexHealth;

/// Checks that SQLite finds the file sound, and that the skein in it has been fetched and not rotated.
pub(super) fn check_store(config: &Config) -> Result<String> {
    let store = open_store(config)?;
    let problems = store.integrity_problems()?;
    if !problems.is_empty() {
        let error = UserError::new(problems.join("; "));
        return Err(error.hint("run `braid doctor --fix`; if that does not help, restore a backup"));
    }

    store.read(|reader| check_usable(config, reader))?;
    Ok(format!("{} is sound", config.store_folder.display()))
}

/// Checks that rebuilding the index from the documents would give the same index. With `OnProblem::Repair`, it replaces
/// one that differs.
pub(super) fn check_index(config: &Config, on_problem: OnProblem) -> Result<String> {
    let mut store = open_store(config).context(NOT_CHECKED)?;
    let health = match on_problem {
        OnProblem::Repair => store.repair_index(),
        OnProblem::Report => store.check_index(),
    };
    if health.context(NOT_CHECKED)? == IndexHealth::Correct {
        return Ok("it agrees with the documents".to_owned());
    }
    match on_problem {
        OnProblem::Repair => Ok("it disagreed with the documents, and was rebuilt".to_owned()),
        OnProblem::Report => Err(UserError::new("it disagrees with the documents").hint(RUN_WITH_FIX)),
    }
}

/// Checks that no strands wait on each other.
pub(super) fn check_deadlocks(config: &Config) -> Result<String> {
    let deadlocks = find_deadlocks(config).context(NOT_CHECKED)?;
    if deadlocks.is_empty() {
        return Ok("no strands wait on each other".to_owned());
    }

    let cycles = list_first_few(deadlocks.iter().map(format_cycle));
    let message = format!("these strands wait on each other in a cycle, so none can be claimed: {cycles}");
    Err(UserError::new(message).hint("remove an edge of each with `braid dep remove`; a parent waits for its children"))
}

fn find_deadlocks(config: &Config) -> Result<Vec<Cycle>> {
    open_store(config)?.read(|reader| {
        check_usable(config, reader)?;
        reader.deadlocks()
    })
}
