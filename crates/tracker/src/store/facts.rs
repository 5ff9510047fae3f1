//! Facts: values that belong to the skein as a whole, such as its header, and that every replica shares.
//!
//! A fact travels in a batch as a strand's update does. Its key starts with a colon, which no strand id has.

use braid_base::error::Result;
use braid_core::{Header, StrandId};
use braid_system::sqlite::parse_json;

use super::reader::Reader;
use super::writer::Writer;

/// The key of the skein's [`Header`].
pub const HEADER_KEY: &str = ":skein";
/// This prefix and a strand's id make the key of a fact: that an import skipped the id, because it was a tombstone.
const TOMBSTONE_KEY_PREFIX: &str = ":tombstone/";

/// Whether a key in a batch names a fact, and not a strand.
pub fn is_fact_key(key: &str) -> bool {
    key.starts_with(':')
}

impl Reader<'_> {
    /// The skein's header. A store that has been fetched always has one, so its absence counts as damage.
    pub fn header(&self) -> Result<Header> {
        let json = self.fact(HEADER_KEY)?.unwrap_or_default();
        Ok(parse_json(&String::from_utf8_lossy(&json))?)
    }

    /// The value of one fact.
    pub fn fact(&self, key: &str) -> Result<Option<Vec<u8>>> {
        Ok(self.sql().one("SELECT value FROM facts WHERE key = ?", [key])?)
    }

    /// The key and value of every fact whose key does not start with `prefix`.
    pub fn facts_without_prefix(&self, prefix: &str) -> Result<Vec<(String, Vec<u8>)>> {
        let query = "SELECT key, value FROM facts WHERE instr(key, ?) <> 1";
        Ok(self.sql().all(query, [prefix], |row| row.try_into())?)
    }

    /// The ids that imports have skipped as deleted.
    pub(super) fn tombstone_ids(&self) -> Result<Vec<StrandId>> {
        // The range holds the keys that start with the prefix, and lets SQLite use the table's index.
        let query = "SELECT substr(key, length(?1) + 1) FROM facts WHERE key > ?1 AND key < ?1 || char(0x10ffff)";
        let ids: Vec<String> = self.sql().all(query, [TOMBSTONE_KEY_PREFIX], |row| row.get(0))?;

        // Another replica may have sent any key, so one that holds no valid id is passed over.
        Ok(ids.into_iter().filter_map(|id| StrandId::try_from(id).ok()).collect())
    }
}

impl Writer<'_> {
    /// Records a fact here, and queues it for the other replicas. It does nothing if the stored value is equal, or wins
    /// by the rule of `merge_fact`.
    pub fn set_fact(&mut self, key: &str, value: &[u8]) -> Result<()> {
        if self.merge_fact(key, value)? == Winner::NewValue {
            self.add_to_outbox(key, value)?;
        }
        Ok(())
    }

    /// Stores a value unless the key has an equal or a winning one. The longer value wins, and of two of one length,
    /// the one with the greater bytes. So all replicas end with the same value, in whatever order they get them.
    pub(super) fn merge_fact(&mut self, key: &str, value: &[u8]) -> Result<Winner> {
        if key == HEADER_KEY {
            // Refuse a header that does not parse. Once stored, it would make the store look damaged.
            serde_json::from_slice::<Header>(value)?;
        }

        let upsert = "INSERT INTO facts VALUES (?1, ?2)
                      ON CONFLICT DO UPDATE SET value = ?2 WHERE (length(?2), ?2) > (length(value), value)";
        self.sql().execute(upsert, (key, value))?;
        if self.sql().changes() == 0 {
            return Ok(Winner::StoredValue);
        }

        self.mark_changed()?;
        Ok(Winner::NewValue)
    }

    /// Remembers that an import skipped this id as deleted. Users may give a fragment of an id, and without this record
    /// the id could be taken for a fragment of another strand's.
    pub fn record_tombstone(&mut self, id: &str) -> Result<()> {
        self.set_fact(&format!("{TOMBSTONE_KEY_PREFIX}{id}"), &[])
    }

    /// Starts a skein in a store that has no relay to fetch one from, and marks the store as fetched. If the store has
    /// a header already, that is kept.
    pub fn start_skein(&mut self, header: &Header) -> Result<()> {
        if self.fact(HEADER_KEY)?.is_none() {
            self.set_fact(HEADER_KEY, &serde_json::to_vec(header)?)?;
        }
        self.record_fetched()
    }
}

/// Which of two values of one fact is kept.
#[derive(PartialEq)]
pub(super) enum Winner {
    NewValue,
    StoredValue,
}
