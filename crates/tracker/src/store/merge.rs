//! Merges other replicas' changes into the store, all of them or none.
//!
//! Merging one large strand can take seconds. So [`Reader::merge_ahead`] does that before the write lock is taken, and
//! [`Writer::merge`] has only to save the result.

use std::collections::{HashMap, HashSet};

use braid_base::error::{FailureKind, Result, UserError};
use braid_base::parallel;
use braid_core::StrandId;

use super::batch::BatchItem;
use super::documents::{DocumentRows, StoredDocument};
use super::facts::is_fact_key;
use super::reader::Reader;
use super::writer::Writer;

/// A strand is merged ahead if its document and its updates have this many bytes together.
const LARGE_MERGE_BYTES: usize = 64 << 10;
/// The results wait in memory, so no more than this is merged ahead for one transaction.
const MAX_BYTES_MERGED_AHEAD: usize = 64 << 20;

/// A strand's id with updates to its document, or a fact's key with values for it.
pub struct KeyedValues {
    /// The id or the key.
    pub key: String,
    /// In the order in which they came.
    pub values: Vec<Vec<u8>>,
}

impl KeyedValues {
    fn size(&self) -> usize {
        self.values.iter().map(Vec::len).sum()
    }
}

impl From<BatchItem> for KeyedValues {
    fn from((key, value): BatchItem) -> Self {
        Self { key, values: vec![value] }
    }
}

/// What became of the changes. A failure of the store itself is an error, and not one of these.
#[derive(Debug)]
pub enum MergeOutcome {
    /// All were merged. An update that came before one that it depends on is kept for later.
    Merged,
    /// None was merged, because of this fault in one.
    Rejected(UserError),
}

/// The merges that were done before a transaction, by the position of their item.
#[derive(Default)]
pub struct MergedAhead(HashMap<usize, FinishedMerge>);

impl MergedAhead {
    /// How many strands were large enough to be merged ahead.
    pub fn strand_count(&self) -> usize {
        self.0.len()
    }
}

struct FinishedMerge {
    /// What the store had at the time.
    base: Option<StoredDocument>,
    /// `None` if the updates brought nothing new.
    rows: Result<Option<DocumentRows>>,
}

/// An item, with all that is needed to merge it on another thread.
struct LoadedItem {
    item: KeyedValues,
    stored: Option<StoredDocument>,
    merged_ahead: Option<FinishedMerge>,
}

impl Reader<'_> {
    /// Merges, in memory, those of `items` that may be slow to merge. [`Writer::merge`] must be given the same items.
    pub fn merge_ahead(&self, items: impl Iterator<Item = Result<KeyedValues>>) -> Result<MergedAhead> {
        let mut total_bytes = 0;
        let mut load_if_large = |position: usize, item: KeyedValues| -> Result<Option<(usize, LoadedItem)>> {
            let bytes = item.size() + self.document_size(&item.key)?;
            if bytes < LARGE_MERGE_BYTES || total_bytes >= MAX_BYTES_MERGED_AHEAD {
                return Ok(None);
            }
            total_bytes += bytes;
            Ok(Some((position, load_item(self, item, None)?)))
        };
        // An item that cannot be read is left for the writer to report.
        let readable_items = items.map_while(Result::ok).enumerate();
        let large_items = readable_items.filter_map(|(position, item)| load_if_large(position, item).transpose());

        let mut merges = HashMap::new();
        parallel::map_sized_in_order(
            large_items,
            |large| large.as_ref().map_or(0, |(_, loaded)| loaded.size()),
            |large| large.map(|(position, loaded)| (position, loaded.merge_ahead())),
            |finished| {
                let (position, merge) = finished?;
                merges.insert(position, merge);
                Ok(())
            },
        )?;
        Ok(MergedAhead(merges))
    }
}

impl Writer<'_> {
    /// Merges the items. An error is a failure of the store, and says nothing about them.
    pub fn merge(
        &mut self,
        items: impl Iterator<Item = Result<KeyedValues>>,
        ahead: MergedAhead,
    ) -> Result<MergeOutcome> {
        self.sql().execute("SAVEPOINT merge", ())?;
        let outcome = match self.merge_items(items, ahead) {
            Ok(()) => MergeOutcome::Merged,
            Err(error) if error.kind == FailureKind::Store => return Err(error),
            Err(fault) => {
                self.sql().execute("ROLLBACK TO merge", ())?;
                MergeOutcome::Rejected(fault)
            }
        };
        self.sql().execute("RELEASE merge", ())?;
        Ok(outcome)
    }

    /// Loads each item's document, merges the updates into it, and saves it. Other threads do the merging. Loading and
    /// saving stay on this thread, which has the connection.
    fn merge_items(&mut self, items: impl Iterator<Item = Result<KeyedValues>>, mut ahead: MergedAhead) -> Result<()> {
        // A copy of the writer's reader can load items while `self` is borrowed to save them.
        let reader: Reader<'_> = **self;
        let loaded_items =
            items.enumerate().map(|(position, item)| load_item(&reader, item?, ahead.0.remove(&position)));

        let mut saved_ids = HashSet::new();
        parallel::map_sized_in_order(
            loaded_items,
            |loaded| loaded.as_ref().map_or(0, LoadedItem::size),
            |loaded| loaded.map(LoadedItem::merge),
            |merged| {
                let (item, rows) = merged?;
                self.save_item(item, rows, &mut saved_ids)
            },
        )
    }

    /// Saves a fact or a merged document. `saved_ids` holds the strands that earlier items have changed.
    fn save_item(
        &mut self,
        item: KeyedValues,
        mut rows: Result<Option<DocumentRows>>,
        saved_ids: &mut HashSet<String>,
    ) -> Result<()> {
        if is_fact_key(&item.key) {
            for value in &item.values {
                self.merge_fact(&item.key, value)?;
            }
            return Ok(());
        }

        if saved_ids.contains(&item.key) {
            // An earlier item changed this strand, perhaps after this item's document was loaded. So merge again, into
            // the document as it is now.
            rows = merge_item(&item, self.stored_document(&item.key)?.as_ref());
        }
        if let Some(rows) = rows? {
            self.save_rows(&item.key, &rows)?;
            saved_ids.insert(item.key);
        }
        Ok(())
    }
}

fn load_item(reader: &Reader<'_>, item: KeyedValues, merged_ahead: Option<FinishedMerge>) -> Result<LoadedItem> {
    let stored = reader.stored_document(&item.key)?;
    Ok(LoadedItem { item, stored, merged_ahead })
}

impl LoadedItem {
    fn size(&self) -> usize {
        self.item.size() + self.stored.as_ref().map_or(0, |stored| stored.saved.size())
    }

    fn merge_ahead(self) -> FinishedMerge {
        let rows = merge_item(&self.item, self.stored.as_ref());
        FinishedMerge { base: self.stored, rows }
    }

    /// The item, and what to save for it.
    fn merge(self) -> (KeyedValues, Result<Option<DocumentRows>>) {
        let rows = match (self.merged_ahead, self.stored) {
            (None, stored) => merge_item(&self.item, stored.as_ref()),
            (Some(FinishedMerge { base, rows: Ok(Some(rows)) }), Some(stored)) if base.as_ref() != Some(&stored) => {
                add_later_edits(rows, stored).map(Some)
            }
            (Some(finished), _) => finished.rows,
        };
        (self.item, rows)
    }
}

/// What to save for a strand after other replicas' updates. `None` if they brought nothing new, and for a fact.
fn merge_item(item: &KeyedValues, stored: Option<&StoredDocument>) -> Result<Option<DocumentRows>> {
    if is_fact_key(&item.key) {
        return Ok(None);
    }
    DocumentRows::merged(&StrandId::try_from(item.key.clone())?, stored, &item.values)
}

/// Adds to a merge that was done ahead the edits that the strand has had since. The slow part is not done again.
fn add_later_edits(merged: DocumentRows, stored: StoredDocument) -> Result<DocumentRows> {
    let later_edits = KeyedValues { key: stored.id.clone(), values: stored.saved.parts().cloned().collect() };
    let base = StoredDocument { id: stored.id, saved: merged.saved.clone() };
    Ok(match merge_item(&later_edits, Some(&base))? {
        Some(with_later_edits) => with_later_edits.in_place_of(merged),
        None => merged,
    })
}
