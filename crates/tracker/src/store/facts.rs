//! What the store knows of the skein as a whole: the facts that replicas share, and its own place in the log.

use braid_base::error::Result;
use braid_core::{Header, StrandId};
use braid_system::sqlite::parse_json;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Reader, Writer};

pub const HEADER: &str = ":skein";
const TOMBSTONE: &str = ":tombstone/";

impl Reader<'_> {
    pub fn header(&self) -> Result<Header> {
        Ok(parse_json(&String::from_utf8_lossy(&self.fact(HEADER)?.unwrap_or_default()))?)
    }

    pub fn fact(&self, key: &str) -> Result<Option<Vec<u8>>> {
        Ok(self.0.one("SELECT value FROM facts WHERE key = ?", [key])?)
    }

    pub fn facts_without_prefix(&self, prefix: &str) -> Result<Vec<(String, Vec<u8>)>> {
        Ok(self.0.all("SELECT key, value FROM facts WHERE instr(key, ?) <> 1", [prefix], |row| row.try_into())?)
    }

    /// The ids that imports have skipped as deleted.
    pub(super) fn tombstones(&self) -> Result<Vec<StrandId>> {
        let sql = "SELECT substr(key, length(?1) + 1) FROM facts WHERE key > ?1 AND key < ?1 || char(0x10ffff)";
        let ids = self.0.all(sql, [TOMBSTONE], |row| row.get::<_, String>(0))?;
        Ok(ids.into_iter().filter_map(|id| id.try_into().ok()).collect())
    }

    /// Counts the transactions that changed what a reader would see.
    pub fn revision(&self) -> Result<i64> {
        Ok(self.0.one("SELECT revision FROM skein", ())?.unwrap_or(0))
    }

    /// Whether the skein was made here, or the log has once been read to its head.
    pub fn is_fetched(&self) -> Result<bool> {
        Ok(self.0.one("SELECT fetched FROM skein", ())?.unwrap_or(false))
    }

    /// The entry that ended the skein, if it was rotated.
    pub fn seal(&self) -> Result<Option<Vec<u8>>> {
        Ok(self.0.one("SELECT seal FROM skein", ())?.flatten())
    }

    pub fn sync_cursor<T: DeserializeOwned>(&self) -> Result<T> {
        Ok(parse_json(&self.0.one::<String>("SELECT place FROM skein", ())?.unwrap_or_default())?)
    }
}

impl Writer<'_> {
    /// Records a fact for every replica.
    pub fn set_fact(&mut self, key: &str, value: &[u8]) -> Result<()> {
        if self.merge_fact(key, value)? { self.send(key, value) } else { Ok(()) }
    }

    /// Of two values the longer wins, then the greater. Returns whether this one did.
    pub(super) fn merge_fact(&mut self, key: &str, value: &[u8]) -> Result<bool> {
        if key == HEADER {
            serde_json::from_slice::<Header>(value)?;
        }
        let sql = "INSERT INTO facts VALUES (?1, ?2)
                   ON CONFLICT DO UPDATE SET value = ?2 WHERE (length(?2), ?2) > (length(value), value)";
        let won = self.0.prepare_cached(sql)?.execute((key, value))? > 0;
        if won {
            self.touch()?;
        }
        Ok(won)
    }

    /// Remembers that an id was deleted elsewhere, so that it is never taken for a part of another.
    pub fn record_tombstone(&mut self, id: &str) -> Result<()> {
        self.set_fact(&format!("{TOMBSTONE}{id}"), &[])
    }

    /// Starts the skein here, in a store that has nowhere to fetch it from.
    pub fn start_skein(&mut self, header: &Header) -> Result<()> {
        if self.fact(HEADER)?.is_none() {
            self.set_fact(HEADER, &serde_json::to_vec(header)?)?;
        }
        self.record_fetched()
    }

    /// Notes that the log has been read to its head. An empty log is no skein yet.
    pub fn record_fetched(&mut self) -> Result<()> {
        if !self.is_fetched()? && self.fact(HEADER)?.is_some() {
            self.touch()?;
            self.0.execute("UPDATE skein SET fetched = true", ())?;
        }
        Ok(())
    }

    pub fn set_seal(&mut self, seal: &[u8]) -> Result<()> {
        self.touch()?;
        Ok(self.0.execute("UPDATE skein SET seal = ?", [seal])?)
    }

    pub fn set_sync_cursor(&mut self, place: &impl Serialize) -> Result<()> {
        Ok(self.0.execute("UPDATE skein SET place = ?", [serde_json::to_string(place)?])?)
    }
}
