//! The outbox: the parts of this replica's batches that it has not yet read back from the log.
//!
//! A change and its parts are saved in one transaction, so a crash cannot leave a change that is never sent.

use braid_base::error::Result;
use braid_log::{OutboxPart, RandomId};
use braid_system::sqlite::{DatabaseError, Sql};
use rusqlite::Row;

use super::batch::OutgoingBatch;
use super::reader::Reader;
use super::writer::Writer;

/// The revision of a batch that holds the whole store. It counts as older than any change.
const WHOLE_STORE_REVISION: i64 = 0;

impl Reader<'_> {
    /// The first part in the outbox whose sequence number is above `after`.
    pub fn next_outbox_part(&self, after: i64) -> Result<Option<OutboxPart>> {
        let query = "SELECT n, id, batch, part, last, bytes FROM outbox WHERE n > ? ORDER BY n LIMIT 1";
        Ok(self.first_row(query, [after], read_outbox_part)?)
    }

    /// Whether the entry with this id carries a part that is in the outbox.
    pub fn is_in_outbox(&self, entry_id: RandomId) -> Result<bool> {
        let sequence: Option<i64> = self.sql().one("SELECT n FROM outbox WHERE id = ?", [entry_id])?;
        Ok(sequence.is_some())
    }

    /// The revision of the oldest change in the outbox. A copy of the whole store counts as 0.
    pub fn oldest_unconfirmed_revision(&self) -> Result<Option<i64>> {
        Ok(self.sql().one("SELECT revision FROM outbox ORDER BY n LIMIT 1", ())?)
    }

    /// The size at which batches are cut into parts. `None` if the store has never met a relay, and so keeps no outbox.
    pub fn max_part_bytes(&self) -> Result<Option<u32>> {
        let nullable_size = self.sql().one("SELECT part_bytes FROM skein", ())?;
        Ok(nullable_size.flatten())
    }
}

impl Writer<'_> {
    /// Replaces the outbox with one batch of every fact and document in the store.
    pub fn queue_whole_store(&mut self) -> Result<()> {
        self.sql().execute("DELETE FROM outbox", ())?;
        if let Some(max_part_bytes) = self.max_part_bytes()? {
            write_whole_store_batch(self.sql(), max_part_bytes)?;
        }
        Ok(())
    }

    /// Cuts batches at this size from now on. If a part that is waiting is larger, the whole store is queued again.
    pub fn set_max_part_bytes(&mut self, size: u32) -> Result<()> {
        self.sql().execute("UPDATE skein SET part_bytes = ?", [size])?;

        let oversized_part: Option<i64> = self.sql().one("SELECT n FROM outbox WHERE length(bytes) > ?", [size])?;
        if oversized_part.is_some() {
            self.queue_whole_store()?;
        }
        Ok(())
    }

    /// Takes a part out of the outbox, now that its entry has been seen in the log.
    pub fn remove_from_outbox(&mut self, entry_id: RandomId) -> Result<()> {
        Ok(self.sql().execute("DELETE FROM outbox WHERE id = ?", [entry_id])?)
    }
}

fn write_whole_store_batch(db: Sql<'_>, max_part_bytes: u32) -> Result<(), DatabaseError> {
    let mut statement = db.prepare(
        "SELECT key, value FROM facts
         UNION ALL SELECT id, history FROM documents
         UNION ALL SELECT id, pending FROM documents WHERE pending IS NOT NULL",
    )?;
    let mut rows = statement.query(())?;

    let mut batch = OutgoingBatch::new(WHOLE_STORE_REVISION, max_part_bytes);
    while let Some(row) = rows.next()? {
        let key: String = row.get(0)?;
        let value: Vec<u8> = row.get(1)?;
        batch.push(db, &key, &value)?;
    }
    batch.finish(db)
}

fn read_outbox_part(row: &Row<'_>) -> rusqlite::Result<OutboxPart> {
    Ok(OutboxPart {
        sequence: row.get(0)?,
        id: row.get(1)?,
        batch: row.get(2)?,
        index: row.get(3)?,
        is_last: row.get(4)?,
        bytes: row.get(5)?,
    })
}
