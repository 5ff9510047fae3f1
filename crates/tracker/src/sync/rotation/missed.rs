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
    old.documents_since(-1, |documents| {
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
    fn add_if_missed(&mut self, old: OldStrand, new: &Reader<'_>) -> Result<()> {
        let copied = CopyRecord::read(new, &old.id)?;
        let new_line = new.export_line(&old.id)?;

        // Nothing is lost if the changes were all copied, or came to what was copied or to what the new skein now has.
        let is_nothing_lost = old.change_ids.is_subset(&copied.change_ids)
            || hash_export_line(old.export_line()) == copied.line_hash
            || old.export_line() == new_line.as_deref();
        if is_nothing_lost {
            return Ok(());
        }
        let Some(live) = old.live else {
            self.missed_deletes.push(old.id);
            return Ok(());
        };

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
