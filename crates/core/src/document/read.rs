//! The [`Document`] type: merging updates into it, saving it, and reading its strand.

use std::collections::BTreeSet;
use std::{mem, thread};

use loro::{Container, ExportMode, LoroDoc, LoroMap, ValueOrContainer};

use super::error::DocumentError;
use super::{layout, peer};
use crate::{Claims, Status, StatusFields, Strand};

/// One strand's whole history. The default is an empty document, for updates to be merged into.
#[derive(Default)]
pub struct Document {
    pub(crate) loro: LoroDoc,
}

impl Document {
    /// Takes in an update. Updates may come from any replica, in any order, and any number of times.
    pub fn merge(&self, update: &[u8]) -> Result<(), DocumentError> {
        self.loro.import(update)?;
        Ok(())
    }

    /// Every change that has been applied, as one update. It leaves out [`Document::pending`].
    pub fn save(&self) -> Result<Vec<u8>, DocumentError> {
        Ok(self.loro.export(ExportMode::all_updates())?)
    }

    /// The merged updates that still wait for an earlier one, as one update.
    pub fn pending(&self) -> Result<Option<Vec<u8>>, DocumentError> {
        Ok(self.loro.export_pending_updates()?)
    }

    /// The peer id of each change that has been applied. No two changes share one.
    pub fn change_ids(&self) -> BTreeSet<u64> {
        self.loro.oplog_vv().keys().copied().collect()
    }

    /// The number of the current generation, or 0 in an empty document.
    pub fn generation(&self) -> u64 {
        peer::latest_generation(&self.loro.oplog_vv())
    }

    /// Whether the document has a strand that is not deleted.
    pub fn is_live(&self) -> bool {
        self.record(self.generation()).is_some()
    }

    /// The strand as people see it, or `None` if it was deleted.
    pub fn strand(&self) -> Result<Option<Strand>, DocumentError> {
        let strand_and_claims = self.strand_and_claims()?;
        Ok(strand_and_claims.map(|(strand, _claims)| strand))
    }

    /// As [`Document::strand`], with the strand's claim records.
    pub fn strand_and_claims(&self) -> Result<Option<(Strand, Claims)>, DocumentError> {
        match self.record(self.generation()) {
            Some(record) => Ok(Some(read_with_claim_applied(&record)?)),
            None => Ok(None),
        }
    }

    /// As [`Document::strand_and_claims`], but it fails if the strand's id is not `id`.
    pub fn strand_with_id(&self, id: &str) -> Result<Option<(Strand, Claims)>, DocumentError> {
        match self.strand_and_claims()? {
            Some((strand, _claims)) if *strand.id != *id => Err(DocumentError::WrongStrand),
            strand_and_claims => Ok(strand_and_claims),
        }
    }

    /// The holder of the claim in force, if it was the claim that made them the assignee.
    ///
    /// `None` if no claim is in force, or if the strand was already assigned to the holder and was not in progress.
    pub(crate) fn holder_assigned_by_claim(&self) -> Result<Option<String>, DocumentError> {
        let Some(record) = self.record(self.generation()) else {
            return Ok(None);
        };
        // A claim writes neither the status nor the assignee, so the record still has the values from before the claim.
        let (before_claim, claims) = layout::read_record(record.get_deep_value().into())?;
        let Some(lease) = claims.current_lease() else {
            return Ok(None);
        };

        let was_assigned_before = before_claim.assignee == lease.holder && before_claim.status != Status::IN_PROGRESS;
        Ok(if was_assigned_before { None } else { Some(lease.holder.clone()) })
    }

    /// The record of a generation, or `None` if it was deleted or has not started.
    pub(super) fn record(&self, generation: u64) -> Option<LoroMap> {
        match self.root().get(&generation.to_string())? {
            ValueOrContainer::Container(Container::Map(record)) => Some(record),
            _ => None,
        }
    }

    pub(super) fn root(&self) -> LoroMap {
        self.loro.get_map(layout::ROOT)
    }
}

impl Drop for Document {
    /// A panic inside Loro poisons a lock, which Loro takes again when its last handle is dropped. That second panic
    /// would abort the process, so during a panic one handle is leaked.
    fn drop(&mut self) {
        if thread::panicking() {
            mem::forget(self.loro.clone());
        }
    }
}

/// Reads a record as people see it: while a claim is in force, a strand that is not closed is in progress, and is
/// assigned to the holder.
pub(super) fn read_with_claim_applied(record: &LoroMap) -> Result<(Strand, Claims), DocumentError> {
    let (mut strand, claims) = layout::read_record(record.get_deep_value().into())?;
    if let Some(lease) = claims.current_lease()
        && !strand.is_closed()
    {
        strand.assignee.clone_from(&lease.holder);
        strand.set_status_fields(StatusFields::with_status(Status::IN_PROGRESS));
    }
    Ok((strand, claims))
}
