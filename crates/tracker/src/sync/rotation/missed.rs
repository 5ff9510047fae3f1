//! Finds the changes that a replica of the old skein has, and that the rotation did not copy.

use braid_base::error::Result;
use braid_base::parallel;
use schemars::JsonSchema;
use serde::Serialize;

use super::facts::{CopyRecord, hash_export_line};
use super::old_strand::OldStrand;
use crate::store::Reader;

/// What a replica of the old skein has that the new one lacks. Each list is sorted.
#[derive(Default, Serialize, JsonSchema)]
pub struct MissedChanges {
    /// Strands with changes that the rotation did not copy.
    pub stragglers: Vec<String>,
    /// The stragglers that the new skein has other changes to, which an import would overwrite.
    pub changed_since: Vec<String>,
    /// Strands that were deleted here, but are in the new skein.
    pub missed_deletes: Vec<String>,
    /// Each straggler's export line.
    #[serde(skip)]
    pub(crate) export_lines: Vec<String>,
}

/// Compares every strand of the old skein with what the new one says was copied.
pub(crate) fn find_missed_changes(old: &Reader<'_>, new: &Reader<'_>) -> Result<MissedChanges> {
    let mut missed = MissedChanges::default();
    old.all_documents(|documents| {
        parallel::map_in_order(
            documents,
            |stored| OldStrand::load(stored?),
            |strand| missed.add_if_missed(strand?, new),
        )
    })?;

    missed.stragglers.sort();
    missed.changed_since.sort();
    missed.missed_deletes.sort();
    missed.export_lines.sort();
    Ok(missed)
}

impl MissedChanges {
    /// Adds a strand of the old skein to the lists if it has a change, or a deletion, that the new skein lacks.
    fn add_if_missed(&mut self, old: OldStrand, new: &Reader<'_>) -> Result<()> {
        let copied = CopyRecord::read(new, &old.id)?;
        let new_line = new.export_line(&old.id)?;

        // A change that was not copied loses nothing if the strand equals its copy, either as it was made or as it is
        // now.
        let were_all_changes_copied = old.change_ids.is_subset(&copied.change_ids);
        let equals_copy_as_made = hash_export_line(old.export_line()) == copied.line_hash;
        let equals_copy_now = old.export_line() == new_line.as_deref();
        if were_all_changes_copied || equals_copy_as_made || equals_copy_now {
            return Ok(());
        }
        let Some(live) = old.live else {
            self.missed_deletes.push(old.id);
            return Ok(());
        };

        // In either of these cases, importing the straggler would overwrite changes that this replica has not seen.
        let was_edited_after_copy = hash_export_line(new_line.as_deref()) != copied.line_hash;
        let copy_has_unseen_changes = !copied.change_ids.is_subset(&old.change_ids);
        if was_edited_after_copy || copy_has_unseen_changes {
            self.changed_since.push(old.id.clone());
        }
        self.stragglers.push(old.id);
        self.export_lines.push(live.export_line);
        Ok(())
    }
}
