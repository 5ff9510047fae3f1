//! Finds the change that a version argument means.

use braid_base::error::{Result, UserError};
use braid_core::history::ChangeId;

/// The fewest hex digits that can stand for a version.
const MIN_ABBREVIATION_LENGTH: usize = 4;

/// The index in `versions` of the only one that starts with `given`, in any letter case.
pub fn index_of_version(given: &str, versions: &[ChangeId]) -> Result<usize> {
    let given = given.trim().to_lowercase();

    let mut matching = Vec::new();
    for (index, version) in versions.iter().enumerate() {
        if version.to_string().starts_with(&given) {
            matching.push(index);
        }
    }

    match matching[..] {
        [index] if given.len() >= MIN_ABBREVIATION_LENGTH => Ok(index),
        _ => Err(UserError::not_found(format!("{given:?} does not match exactly one version of the strand"))
            .hint("its history lists the versions")),
    }
}
