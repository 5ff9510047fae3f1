//! The state that this replica does not share with others: its revision, and how far it has synced.

use braid_base::error::Result;
use braid_system::sqlite::parse_json;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::facts::HEADER_KEY;
use super::reader::Reader;
use super::writer::Writer;

impl Reader<'_> {
    /// How many transactions have changed what a reader would see.
    pub fn revision(&self) -> Result<i64> {
        let revision = self.sql().one("SELECT revision FROM skein", ())?;
        Ok(revision.unwrap_or(0))
    }

    /// Whether the skein was made here, or its log has once been read to the end.
    pub fn is_fetched(&self) -> Result<bool> {
        let is_fetched = self.sql().one("SELECT fetched FROM skein", ())?;
        Ok(is_fetched.unwrap_or(false))
    }

    /// Whether the skein was made here, has never synced, and has never had a strand, not even one that is now deleted.
    pub fn is_unused(&self) -> Result<bool> {
        let any_document: Option<i64> = self.sql().one("SELECT 1 FROM documents LIMIT 1", ())?;
        Ok(any_document.is_none() && self.is_fetched()? && self.max_part_bytes()?.is_none())
    }

    /// The log entry that ended the skein, if it was rotated.
    pub fn seal(&self) -> Result<Option<Vec<u8>>> {
        let nullable_seal = self.sql().one("SELECT seal FROM skein", ())?;
        Ok(nullable_seal.flatten())
    }

    /// Which log the store follows, and how far it has read. The sync layer defines `T`; the store keeps it as JSON.
    pub fn sync_cursor<T: DeserializeOwned>(&self) -> Result<T> {
        let json: String = self.sql().one("SELECT place FROM skein", ())?.unwrap_or_default();
        Ok(parse_json(&json)?)
    }
}

impl Writer<'_> {
    /// Notes that the log has been read to its end. It does nothing while the store lacks the skein's header (its name
    /// and id prefix), since the log then holds no skein yet.
    pub fn record_fetched(&mut self) -> Result<()> {
        if self.is_fetched()? || self.fact(HEADER_KEY)?.is_none() {
            return Ok(());
        }
        self.mark_changed()?;
        Ok(self.sql().execute("UPDATE skein SET fetched = true", ())?)
    }

    /// Keeps the log entry with which a rotation ended the skein.
    pub fn set_seal(&mut self, seal: &[u8]) -> Result<()> {
        self.mark_changed()?;
        Ok(self.sql().execute("UPDATE skein SET seal = ?", [seal])?)
    }

    /// Saves what [`Reader::sync_cursor`] returns.
    pub fn set_sync_cursor(&mut self, cursor: &impl Serialize) -> Result<()> {
        let json = serde_json::to_string(cursor)?;
        Ok(self.sql().execute("UPDATE skein SET place = ?", [json])?)
    }
}
