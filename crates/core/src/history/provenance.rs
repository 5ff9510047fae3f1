//! Tells what people did to a strand from what imports did, which decides what a later import may take away.

use std::collections::BTreeSet;

use super::operations::ChangeOperations;
use super::versions::CommitMessage;
use crate::Document;
use crate::document::layout;

/// Where a strand's values came from.
#[derive(Default)]
pub struct Provenance {
    /// The keys of the record that some edit has written, other than an import's.
    edited_keys: BTreeSet<String>,
    titles: BTreeSet<String>,
}

impl Provenance {
    /// Goes through a strand's whole history.
    pub fn of(document: &Document) -> Self {
        let mut provenance = Self::default();
        for (&peer, &operation_count) in document.loro.oplog_vv().iter() {
            let ChangeOperations { message, written, .. } = ChangeOperations::read(document, peer, operation_count);
            provenance.titles.extend(written.get("title").and_then(|title| title.as_str()).map(str::to_owned));

            // An edit sets `updated_at` to its own time. An import writes the file's, or leaves it.
            let edit_time = CommitMessage::parse(&message).map(|message| message.at.to_string());
            if edit_time.is_some_and(|time| written.get(layout::UPDATED_AT).is_some_and(|updated| *updated == time)) {
                provenance.edited_keys.extend(written.into_iter().map(|(key, _value)| key));
            }
        }
        provenance
    }

    /// Whether someone has set or removed this key of the record, other than by an import.
    pub(crate) fn was_edited(&self, key: &str) -> bool {
        self.edited_keys.contains(key)
    }

    /// Whether the strand has this title, or once had it.
    pub fn has_had_title(&self, title: &str) -> bool {
        self.titles.contains(title)
    }
}
