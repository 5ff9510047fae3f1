//! Works out what imports last said of a strand. A later import compares its file with that, to see what has changed
//! at the file's source, and leaves alone what was changed only here.

use std::collections::BTreeMap;

use serde_json::Map;

use super::operations::ChangeOperations;
use super::versions::{ChangeId, CommitMessage};
use crate::document::layout;
use crate::{Document, DocumentError, Strand};

impl Document {
    /// The strand as its first content and all later imports would have left it, had there been no other edits.
    pub fn as_last_imported(&self) -> Result<Strand, DocumentError> {
        let operation_counts = self.loro.oplog_vv();
        let mut record = Map::new();
        // The last import that wrote each prose field. Only that version of the strand can give its text.
        let mut prose_versions: BTreeMap<String, ChangeId> = BTreeMap::new();

        for version @ ChangeId(peer) in self.versions() {
            let operations = ChangeOperations::read(self, peer, operation_counts[&peer]);
            let Some(message) = CommitMessage::parse(&operations.message) else {
                record = operations.written;
                prose_versions = operations.edited_prose.into_iter().map(|field| (field, version)).collect();
                continue;
            };

            // An edit sets `updated_at` to its own time. An import writes the file's, or leaves it.
            let is_edit =
                operations.written.get(layout::UPDATED_AT).is_some_and(|time| *time == message.at.to_string());
            if !is_edit {
                record.extend(operations.written);
                prose_versions.extend(operations.edited_prose.into_iter().map(|field| (field, version)));
            }
        }

        record.retain(|_key, value| !value.is_null());
        let (mut strand, _claims) = layout::read_record(record.into())?;
        for (field, text) in strand.prose_mut() {
            if let Some(&version) = prose_versions.get(field)
                && let Some(then) = self.as_of(version)?
            {
                *text = then.prose().filter(|(name, _)| *name == field).map(|(_, text)| text.as_str()).collect();
            }
        }
        Ok(strand)
    }
}
