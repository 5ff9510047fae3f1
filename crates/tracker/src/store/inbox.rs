//! The inbox: the parts of other replicas' batches, kept until a batch is whole and can be merged in one go.

use braid_base::error::Result;
use braid_log::RandomId;

use super::reader::Reader;
use super::writer::Writer;

impl Reader<'_> {
    /// The bytes of one part of a batch. They are empty if the inbox does not have it.
    pub fn inbox_part(&self, batch: RandomId, index: u32) -> Result<Vec<u8>> {
        let bytes = self.sql().one("SELECT bytes FROM inbox WHERE batch = ? AND part = ?", (batch, index))?;
        Ok(bytes.unwrap_or_default())
    }
}

impl Writer<'_> {
    /// Keeps a part, unless the inbox has it already. Returns the batch's number of parts if all of them are now here,
    /// and otherwise `None`.
    pub fn add_to_inbox(&mut self, batch: RandomId, index: u32, is_last: bool, bytes: &[u8]) -> Result<Option<u32>> {
        self.sql().execute("INSERT OR IGNORE INTO inbox VALUES (?, ?, ?, ?)", (batch, index, is_last, bytes))?;

        // Parts are numbered from 0. So if the last part is number N, the batch is whole when N parts come before it.
        let part_count_if_whole = "SELECT part + 1 FROM inbox
            WHERE batch = ?1 AND last
              AND part = (SELECT count(*) FROM inbox AS earlier WHERE batch = ?1 AND earlier.part < inbox.part)";
        Ok(self.sql().one(part_count_if_whole, [batch])?)
    }

    /// Drops the parts of one batch.
    pub fn remove_batch_from_inbox(&mut self, batch: RandomId) -> Result<()> {
        Ok(self.sql().execute("DELETE FROM inbox WHERE batch = ?", [batch])?)
    }

    /// Drops the parts of every batch.
    pub fn clear_inbox(&mut self) -> Result<()> {
        Ok(self.sql().execute("DELETE FROM inbox", ())?)
    }
}
