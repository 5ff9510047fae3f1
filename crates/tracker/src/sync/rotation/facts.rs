//! The facts that a rotation leaves in the new skein. `spec/protocol.md` gives their layout.

use std::collections::BTreeSet;

use braid_base::error::Result;
use braid_log::LogKeys;

use crate::store::{Reader, Writer};

/// The start of the key of a [`CopyRecord`]. The strand's id follows it.
pub(super) const COPY_RECORD_PREFIX: &str = ":cut/";

/// What a rotation copied of one strand.
pub(super) struct CopyRecord {
    /// The [`hash_export_line`] of the strand as it was copied.
    pub(super) line_hash: [u8; 32],
    /// The ids of the changes that the copy includes, from the old skein and from any skeins before that one.
    pub(super) change_ids: BTreeSet<u64>,
}

impl CopyRecord {
    /// The record of a strand in this skein. If no rotation copied it, the record is of a strand with no changes.
    pub(super) fn read(store: &Reader<'_>, strand_id: &str) -> Result<Self> {
        let bytes = store.fact(&copy_record_key(strand_id))?.unwrap_or_default();
        let Some((line_hash, id_bytes)) = bytes.split_first_chunk() else {
            return Ok(Self { line_hash: hash_export_line(None), change_ids: BTreeSet::new() });
        };

        let (ids, _remainder) = id_bytes.as_chunks();
        let change_ids = ids.iter().map(|id| u64::from_be_bytes(*id)).collect();
        Ok(Self { line_hash: *line_hash, change_ids })
    }

    /// Saves the record as a fact: the hash, and then each change's id as eight big-endian bytes.
    pub(super) fn write(&self, store: &mut Writer<'_>, strand_id: &str) -> Result<()> {
        let mut bytes = self.line_hash.to_vec();
        for change_id in &self.change_ids {
            bytes.extend(change_id.to_be_bytes());
        }
        store.set_fact(&copy_record_key(strand_id), &bytes)
    }
}

fn copy_record_key(strand_id: &str) -> String {
    format!("{COPY_RECORD_PREFIX}{strand_id}")
}

/// The hash of a strand's export line. A strand that is deleted has no line, and is hashed as an empty one.
pub(super) fn hash_export_line(line: Option<&str>) -> [u8; 32] {
    blake3::hash(line.unwrap_or_default().as_bytes()).into()
}

/// Notes that this skein was made by rotating the one whose log has these keys.
pub(super) fn record_descent(store: &mut Writer<'_>, ancestor: &LogKeys) -> Result<()> {
    store.set_fact(&descent_key(ancestor), &[])
}

/// Whether this skein comes, by one or more rotations, from the one whose log has these keys.
pub(crate) fn descends_from(store: &Reader<'_>, ancestor: &LogKeys) -> Result<bool> {
    Ok(store.fact(&descent_key(ancestor))?.is_some())
}

fn descent_key(ancestor: &LogKeys) -> String {
    format!(":from/{}", ancestor.address)
}
