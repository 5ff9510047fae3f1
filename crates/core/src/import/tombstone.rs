//! Tombstones: the records that beads leaves in its file for issues that were deleted.
//!
//! **This file enforces that an import skips tombstones.** Every issue's record is offered to [`Tombstone::recognise`]
//! before it is read as a strand. A [`Tombstone`] keeps nothing but the id, so nothing later can make a strand of it,
//! or change one with it. Its other fields are never checked, so however odd they are, they cannot fail the import.

use super::fields::Fields;
use crate::{Status, StrandId};

/// A value in any of these marks a record as deleted, whatever its status is.
const DELETION_FIELDS: [&str; 3] = ["deleted_at", "delete_reason", "deleted_by"];

/// The record of a deleted issue.
pub struct Tombstone {
    /// `None` if the record has no valid id.
    pub id: Option<StrandId>,
}

impl Tombstone {
    /// `None` if the record is not a tombstone.
    pub fn recognise(fields: &Fields<'_>) -> Option<Self> {
        let has_tombstone_status = fields.peek_text("status").is_some_and(|status| Status::is_tombstone(&status));
        let is_deleted = has_tombstone_status || DELETION_FIELDS.iter().any(|key| fields.has(key));
        if !is_deleted {
            return None;
        }

        let id = fields.peek_text("id").and_then(|id| StrandId::try_from(id).ok());
        Some(Self { id })
    }
}

#[cfg(test)]
mod tests {
    use crate::import::{ImportBatch, ReadOptions, read_file};

    fn read(jsonl: &str) -> ImportBatch {
        read_file(jsonl.as_bytes(), ReadOptions::default()).unwrap()
    }

    #[test]
    fn each_mark_of_deletion_gives_no_strand() {
        let marks =
            [r#""status":" Tombstone""#, r#""deleted_at":1"#, r#""delete_reason":"x""#, r#""deleted_by":"ann""#];

        for mark in marks {
            let batch = read(&format!(r#"{{"id":"a","title":"t","priority":"nonsense",{mark}}}"#));

            assert_eq!(batch.records().count(), 0, "{mark}");
            assert_eq!(batch.tombstone_ids().collect::<Vec<_>>(), ["a"], "{mark}");
        }
    }

    #[test]
    fn blank_deletion_fields_mark_nothing() {
        let batch = read(r#"{"id":"a","title":"t","deleted_at":null,"deleted_by":""}"#);

        assert_eq!(batch.records().count(), 1);
        assert_eq!(batch.tombstone_count(), 0);
    }
}
