//! The [`Writer`], and what it keeps track of for one transaction: the new revision, and the batch for the outbox.

use std::ops::Deref;

use braid_base::error::Result;
use braid_system::sqlite::{DatabaseError, Sql};

use super::batch::OutgoingBatch;
use super::index::log::WaitingEntries;
use super::reader::Reader;

/// A transaction gets a larger page cache once it has saved this many documents.
const BULK_SAVE_COUNT: usize = 5_000;
const BULK_CACHE_KIB: i32 = 24_000;
/// SQLite's default.
const NORMAL_CACHE_KIB: i32 = 2_000;

/// Changes the store, inside one transaction. It is also a [`Reader`], which sees those changes.
///
/// Other files of the store add methods for their own tables.
pub struct Writer<'a> {
    reader: Reader<'a>,
    /// The revision that this transaction makes. `None` until it changes something that readers see.
    new_revision: Option<i64>,
    /// What other replicas will be sent. `None` until the first change, and always in a store that keeps no outbox.
    batch: Option<OutgoingBatch>,
    /// The entries in the log of the strands that it has created.
    pub(super) log_entries: WaitingEntries,
    documents_saved: usize,
    is_discarded: bool,
}

impl<'a> Writer<'a> {
    pub(super) fn new(db: Sql<'a>) -> Self {
        Self {
            reader: Reader::new(db),
            new_revision: None,
            batch: None,
            log_entries: WaitingEntries::default(),
            documents_saved: 0,
            is_discarded: false,
        }
    }

    /// Makes the transaction end in a rollback, even if it succeeds.
    pub fn discard(&mut self) {
        self.is_discarded = true;
    }

    pub(super) fn is_discarded(&self) -> bool {
        self.is_discarded
    }

    /// The revision that the store will have when this transaction has ended.
    pub fn resulting_revision(&self) -> Result<i64> {
        match self.new_revision {
            Some(revision) if !self.is_discarded => Ok(revision),
            _ => self.revision(),
        }
    }

    /// Notes that the transaction changes what readers see, and returns the revision that it makes.
    ///
    /// The first call also starts the transaction's batch, if the store keeps an outbox.
    pub(super) fn mark_changed(&mut self) -> Result<i64> {
        if let Some(revision) = self.new_revision {
            return Ok(revision);
        }

        let revision = self.revision()? + 1;
        if let Some(max_part_bytes) = self.max_part_bytes()? {
            self.batch = Some(OutgoingBatch::new(revision, max_part_bytes));
        }
        self.new_revision = Some(revision);
        Ok(revision)
    }

    /// Adds a strand's update or a fact to this transaction's batch, if the store keeps an outbox.
    pub(super) fn add_to_outbox(&mut self, key: &str, value: &[u8]) -> Result<()> {
        self.mark_changed()?;
        if let Some(batch) = &mut self.batch {
            batch.push(self.reader.sql(), key, value)?;
        }
        Ok(())
    }

    /// Counts a document that is about to be saved, and grows the page cache when there have been many. Pages that
    /// spill from the cache are slow to find again in a long write-ahead log.
    pub(super) fn count_saved_document(&mut self) -> Result<(), DatabaseError> {
        self.documents_saved += 1;
        if self.documents_saved == BULK_SAVE_COUNT {
            self.set_cache_size(BULK_CACHE_KIB)?;
        }
        Ok(())
    }

    fn set_cache_size(&self, kib: i32) -> Result<(), DatabaseError> {
        // SQLite takes a negative size as KiB, and a positive one as pages.
        Ok(self.sql().pragma_update(None, "cache_size", -kib)?)
    }

    /// Saves the new revision, the last entries of the log and the end of the batch. The caller then commits.
    pub(super) fn finish(&mut self) -> Result<(), DatabaseError> {
        self.log_entries.flush(self.reader.sql())?;
        if let Some(revision) = self.new_revision {
            self.sql().execute("UPDATE skein SET revision = ?", [revision])?;
        }
        if let Some(batch) = self.batch.take() {
            batch.finish(self.sql())?;
        }
        Ok(())
    }
}

impl<'a> Deref for Writer<'a> {
    type Target = Reader<'a>;

    fn deref(&self) -> &Reader<'a> {
        &self.reader
    }
}

impl Drop for Writer<'_> {
    fn drop(&mut self) {
        if self.documents_saved >= BULK_SAVE_COUNT {
            // Failing to shrink the cache harms no data.
            let _ = self.set_cache_size(NORMAL_CACHE_KIB);
        }
    }
}
