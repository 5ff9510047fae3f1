//! Merges another replica's batch into the store, whole or not at all.

use std::collections::HashSet;

use braid_base::error::{FailureKind, Result, UserError};
use braid_base::parallel;
use braid_core::{Document, MergeOutcome, StrandId};

use super::batch::BatchItem;
use super::documents::{DocumentRows, StoredDocument, catch_loro_panic};
use super::error::BatchError;
use super::facts::is_fact_key;
use super::reader::Reader;
use super::writer::Writer;

/// What became of a batch. A failure of the store itself is an error, and not one of these.
#[derive(Debug)]
pub enum BatchOutcome {
    /// All of it was merged. An update that came before one that it depends on is kept for later.
    Merged,
    /// None of it was merged, because of this fault in it.
    Rejected(UserError),
}

/// An item, with the document that the store has under its key.
struct LoadedItem {
    key: String,
    value: Vec<u8>,
    stored: Option<StoredDocument>,
}

/// An item whose update has been merged into its document in memory, which is the slow step. It is yet to be saved.
struct PreparedItem {
    key: String,
    value: Vec<u8>,
    /// What [`merge_update`] made of it. For a fact it is always `Ok(None)`.
    merged: Result<Option<DocumentRows>>,
}

impl Writer<'_> {
    /// Merges the items of one batch. An error is a failure of the store, and says nothing about the batch.
    pub fn apply_batch(&mut self, items: impl Iterator<Item = Result<BatchItem>>) -> Result<BatchOutcome> {
        self.sql().execute("SAVEPOINT batch", ())?;
        let outcome = match self.merge_items(items) {
            Ok(()) => BatchOutcome::Merged,
            Err(error) if error.kind == FailureKind::Store => return Err(error),
            Err(fault) => {
                self.sql().execute("ROLLBACK TO batch", ())?;
                BatchOutcome::Rejected(fault)
            }
        };
        self.sql().execute("RELEASE batch", ())?;
        Ok(outcome)
    }

    /// Loads each item's document, merges the update into it, and saves it. Other threads do the merging. Loading and
    /// saving stay on this thread, which has the connection.
    fn merge_items(&mut self, items: impl Iterator<Item = Result<BatchItem>>) -> Result<()> {
        // A copy of the writer's reader can load items while `self` is borrowed to save them.
        let reader: Reader<'_> = **self;
        let loaded_items = items.map(|item| load_item(&reader, item?));

        let mut saved_ids = HashSet::new();
        parallel::map_in_order(
            loaded_items,
            |loaded| loaded.map(prepare_item),
            |prepared| self.save_item(prepared?, &mut saved_ids),
        )
    }

    /// Saves a fact or a merged document. `saved_ids` holds the strands that earlier items of this batch have changed.
    fn save_item(&mut self, item: PreparedItem, saved_ids: &mut HashSet<String>) -> Result<()> {
        if is_fact_key(&item.key) {
            self.merge_fact(&item.key, &item.value)?;
            return Ok(());
        }

        let id = item.key;
        let merged = if saved_ids.contains(&id) {
            // An earlier item changed this strand, perhaps after this item's document was loaded. So merge again, into
            // the document as it is now.
            let stored = self.stored_document(&id)?;
            merge_update(&id, stored.as_ref(), &item.value)?
        } else {
            item.merged?
        };

        if let Some(rows) = merged {
            self.save_rows(&id, &rows)?;
            saved_ids.insert(id);
        }
        Ok(())
    }
}

fn load_item(reader: &Reader<'_>, (key, value): BatchItem) -> Result<LoadedItem> {
    let stored = reader.stored_document(&key)?;
    Ok(LoadedItem { key, value, stored })
}

fn prepare_item(LoadedItem { key, value, stored }: LoadedItem) -> PreparedItem {
    let merged = if is_fact_key(&key) { Ok(None) } else { merge_update(&key, stored.as_ref(), &value) };
    PreparedItem { key, value, merged }
}

/// What to save for the strand `id` after another replica's update. `None` if the update brought nothing new.
fn merge_update(id: &str, stored: Option<&StoredDocument>, update: &[u8]) -> Result<Option<DocumentRows>> {
    let id = StrandId::try_from(id.to_owned())?;
    let document = match stored {
        Some(stored) => stored.load()?,
        None => Document::default(),
    };

    let Some(rows) = catch_loro_panic(move || rows_after_update(document, stored, update))? else {
        return Ok(None);
    };
    if rows.strand().is_some_and(|strand| strand.id != id) {
        return Err(BatchError::WrongStrand.into());
    }
    Ok(Some(rows))
}

/// Merges `update` into `document`, and returns the rows to save. `None` if the update brought nothing new.
///
/// `document` is what `stored` holds, or is empty if nothing is stored.
fn rows_after_update(
    document: Document,
    stored: Option<&StoredDocument>,
    update: &[u8],
) -> Result<Option<DocumentRows>, BatchError> {
    let outcome = document.merge(update)?;
    // An update is pending if it depends on one that has not arrived. It changes nothing yet, but it must be saved.
    let pending = document.pending()?;

    let pending_before = stored.and_then(StoredDocument::pending);
    if outcome == MergeOutcome::NothingApplied && pending.as_deref() == pending_before {
        return Ok(None);
    }

    // If the strand is new here and nothing is pending, the update is its whole history, and Loro has just read it. So
    // it can be stored as it is, which makes a first fetch fast.
    if stored.is_none() && pending.is_none() {
        return Ok(Some(DocumentRows::new(&document, update.to_vec(), None)?));
    }
    Ok(Some(DocumentRows::save_and_verify(document)?))
}
