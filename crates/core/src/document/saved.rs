//! A document as bytes to keep, and how other replicas' updates are merged into those.
//!
//! A strand that has only its first content is kept as that update, which is small. Any other is kept as a Loro
//! *snapshot*. That has the present state beside the history, so loading it does not go through the history.

use std::collections::BTreeSet;
use std::iter;

use loro::{ExportMode, IdSpan, ImportStatus, JsonChange, JsonMapOp, JsonOpContent};

use super::error::DocumentError;
use super::layout;
use super::read::Document;
use crate::StrandId;

/// Where Loro's header says how the rest is encoded, and what it has there for a snapshot.
const ENCODING_POSITION: usize = 20;
const SNAPSHOT_ENCODING: [u8; 2] = [0, 3];

/// A document's first content is two changes: one that makes the record, and one that fills it in.
const FIRST_CONTENT_CHANGES: usize = 2;
/// A larger update is not tried as first content, since it may be a long history, and slow to load.
const MAX_FIRST_CONTENT_BYTES: usize = 16 << 10;

/// A document, encoded.
#[derive(Clone, PartialEq)]
pub struct SavedDocument {
    /// Every change that has been applied, as a snapshot or as one update.
    pub history: Vec<u8>,
    /// The updates that cannot be applied yet, because they depend on one that has not arrived.
    pub pending: Option<Vec<u8>>,
}

/// A document into which other replicas' updates have been merged.
pub struct MergedDocument {
    /// The document as it is now.
    pub document: Document,
    /// Its encoding.
    pub saved: SavedDocument,
    /// The [changes](Document::change_ids) that had been saved before.
    pub earlier_changes: BTreeSet<u64>,
}

impl SavedDocument {
    /// Encodes a document as a snapshot.
    pub fn snapshot_of(document: &Document) -> Result<Self, DocumentError> {
        Ok(Self { history: document.loro.export(ExportMode::Snapshot)?, pending: document.pending()? })
    }

    /// How many bytes it has.
    pub fn size(&self) -> usize {
        self.parts().map(Vec::len).sum()
    }

    /// Decodes the document, in order to read it.
    pub fn load(&self) -> Result<Document, DocumentError> {
        let document = Document::default();
        self.merge_into(&document)?;
        Ok(document)
    }

    fn merge_into(&self, document: &Document) -> Result<(), DocumentError> {
        self.parts().try_for_each(|bytes| document.merge(bytes))
    }

    /// Decodes the document, in order to change it and save it as a snapshot.
    ///
    /// Loading a snapshot checks none of its history. So a history that is not yet one is checked here, as an update
    /// is.
    pub fn load_to_edit(&self) -> Result<Document, DocumentError> {
        if self.is_snapshot() {
            return self.load();
        }
        if self.pending.is_none()
            && let Some(document) = load_if_exact_first_content(&self.history)?
        {
            return Ok(document);
        }

        let mut merge = Merge::start(Some(self), Document::default())?;
        merge.finish()?;
        Ok(merge.document)
    }

    /// Merges other replicas' updates to the strand `id`. `None` if they brought nothing new.
    ///
    /// `document` must be what `saved` encodes, or empty if nothing is saved. It may also have a change that was made
    /// here and not saved. That saves work if the updates bring the change, and it is dropped if they do not.
    ///
    /// It fails if any update would have failed on its own turn. So replicas agree on which updates they refuse,
    /// however many they take at once.
    pub fn merge(
        id: &StrandId,
        saved: Option<&Self>,
        document: Document,
        updates: &[Vec<u8>],
    ) -> Result<Option<MergedDocument>, DocumentError> {
        if let (None, [update]) = (saved, updates)
            && let Some(document) = load_if_exact_first_content(update)?
        {
            let saved = Self { history: update.clone(), pending: None };
            return Ok(Some(MergedDocument { document, saved, earlier_changes: BTreeSet::new() }));
        }

        let mut merge = Merge::start(saved, document)?;
        let earlier_changes = merge.changes.change_ids();
        let mut has_applied_any = false;
        for (index, update) in updates.iter().enumerate() {
            let status = merge.changes.loro.import(update)?;
            has_applied_any |= !status.success.is_empty();

            // The caller reads the strand after the last update.
            let is_last = index + 1 == updates.len();
            if !is_last && !merge.is_plain_edit(id, &status) {
                merge.apply_changes()?;
                merge.document.strand_with_id(id)?;
            }
        }
        if !has_applied_any && merge.changes.pending()?.as_ref() == saved.and_then(|saved| saved.pending.as_ref()) {
            return Ok(None);
        }

        merge.finish()?;
        let saved = Self::checked_snapshot_of(&merge.document)?;
        Ok(Some(MergedDocument { document: merge.document, saved, earlier_changes }))
    }

    /// As [`SavedDocument::snapshot_of`], but it fails unless the bytes read back as the same strand.
    fn checked_snapshot_of(document: &Document) -> Result<Self, DocumentError> {
        let saved = Self::snapshot_of(document)?;
        if saved.load()?.strand()? != document.strand()? {
            return Err(DocumentError::MalformedUpdate);
        }
        Ok(saved)
    }

    /// The history, and any pending updates. Each can be merged into another document.
    pub fn parts(&self) -> impl Iterator<Item = &Vec<u8>> {
        iter::once(&self.history).chain(&self.pending)
    }

    fn is_snapshot(&self) -> bool {
        self.history.get(ENCODING_POSITION..).is_some_and(|rest| rest.starts_with(&SNAPSHOT_ENCODING))
    }
}

/// Loads an update if it is a small strand's first content, and Loro encodes that as the very same bytes. It then needs
/// no other check, which makes new strands quick to take in.
fn load_if_exact_first_content(update: &[u8]) -> Result<Option<Document>, DocumentError> {
    if update.len() > MAX_FIRST_CONTENT_BYTES {
        return Ok(None);
    }
    let document = Document::default();
    document.merge(update)?;
    let is_exact = document.change_ids().len() == FIRST_CONTENT_CHANGES && document.save()? == update;
    Ok(is_exact.then_some(document))
}

/// A merge that is under way. Updates go into `changes`, and only Loro's own encoding of them goes on to `document`.
///
/// Loro accepts some made-up updates that it cannot read back once it has encoded them, and it believes the state in a
/// snapshot whatever the history says. Neither can get into `document` in this way.
struct Merge<'a> {
    saved: Option<&'a SavedDocument>,
    /// Every change so far. This document is *detached*, which means that Loro works out no state for it.
    changes: Document,
    document: Document,
}

impl<'a> Merge<'a> {
    fn start(saved: Option<&'a SavedDocument>, document: Document) -> Result<Self, DocumentError> {
        // A snapshot must come before the detaching, or Loro would decode all of its history.
        let changes = match saved {
            Some(saved) if saved.is_snapshot() => saved.load()?,
            _ => Document::default(),
        };
        changes.loro.detach();
        if let Some(saved) = saved.filter(|saved| !saved.is_snapshot()) {
            saved.merge_into(&changes)?;
        }
        Ok(Self { saved, changes, document })
    }

    /// Brings `document` up to date.
    fn apply_changes(&mut self) -> Result<(), DocumentError> {
        let version = self.changes.loro.oplog_vv();
        let has_unsaved_change = !version.includes_vv(&self.document.loro.oplog_vv());
        if has_unsaved_change && let Some(saved) = self.saved {
            self.document = saved.load_to_edit()?;
        }
        self.changes.replay_onto(&mut self.document, &version)
    }

    /// As [`Merge::apply_changes`], and passes on the pending updates too.
    fn finish(&mut self) -> Result<(), DocumentError> {
        self.apply_changes()?;
        match self.changes.pending()? {
            Some(pending) => self.document.merge(&pending),
            None => Ok(()),
        }
    }

    /// Whether the changes that an update added can be seen to leave a readable strand readable. Finding that out from
    /// their operations is much quicker than applying them and reading the strand.
    fn is_plain_edit(&self, id: &StrandId, status: &ImportStatus) -> bool {
        status.success.iter().all(|(&peer, &(start, end))| {
            let changes = self.changes.loro.export_json_in_id_span(IdSpan::new(peer, start, end));
            changes.into_iter().all(|change| keeps_record_readable(id, change))
        })
    }
}

/// Whether a change only edits prose, and sets or removes keys of a record in ways that the layout allows.
fn keeps_record_readable(id: &StrandId, change: JsonChange) -> bool {
    let mut record = layout::smallest_record(id);
    for operation in change.ops {
        match operation.content {
            JsonOpContent::Text(_) => {}
            // A change to the root makes or deletes a whole record.
            JsonOpContent::Map(_) if operation.container.is_root() => return false,
            JsonOpContent::Map(JsonMapOp::Insert { key, value }) if !value.is_container() => {
                record.insert(key, value.into());
            }
            JsonOpContent::Map(JsonMapOp::Delete { key }) => {
                record.remove(&key);
            }
            _ => return false,
        }
    }
    layout::read_record(record.into()).is_ok_and(|(strand, _claims)| strand.id == *id)
}
