//! Changes to strands: each loads one small document, changes it, and saves it
//! with its index rows.

use std::ops::Deref;

use rusqlite::{Connection, OptionalExtension};

use super::index::{self, execute};
use super::{Reader, failure};
use crate::error::Result;
use crate::skein::{Document, Stamp, Strand};

/// A transaction that saves this many strands gets a larger cache.
const BULK: usize = 5_000;

/// It also reads, and sees its own writes.
pub struct Writer<'a> {
    reader: Reader<'a>,
    saves: usize,
}

impl<'a> Deref for Writer<'a> {
    type Target = Reader<'a>;

    fn deref(&self) -> &Reader<'a> {
        &self.reader
    }
}

impl<'a> Writer<'a> {
    pub(super) fn new(connection: &'a Connection) -> Self {
        Self { reader: Reader(connection), saves: 0 }
    }

    /// Makes the stored strand equal to `strand`, whose export line is `json`,
    /// whether it is new, there already or deleted. Returns the update.
    pub fn put(&mut self, strand: &Strand, json: &str, stamp: &Stamp<'_>) -> Result<Vec<u8>> {
        let Some(document) = self.document(&strand.id)? else {
            let birth = Document::birth(strand, 1)?;
            self.insert(strand, json, &birth)?;
            return Ok(birth);
        };
        let update = if document.is_live() {
            document.edit(strand, stamp)?
        } else {
            let birth = Document::birth(strand, document.generation() + 1)?;
            document.merge(&birth)?;
            birth
        };
        self.save(&strand.id, &document)?;
        Ok(update)
    }

    /// Saves a strand whose id the store has never seen, given its first update.
    pub fn insert(&mut self, strand: &Strand, json: &str, birth: &[u8]) -> Result<()> {
        self.save_rows(&strand.id, birth, None, Some((strand, json)))
    }

    /// Returns the update.
    pub fn delete(&mut self, id: &str, stamp: &Stamp<'_>) -> Result<Vec<u8>> {
        let document = self.document(id)?.unwrap_or_default();
        let update = document.delete(stamp)?;
        self.save(id, &document)?;
        Ok(update)
    }

    /// Takes in another replica's update. One that comes too early is kept for later.
    pub fn merge(&mut self, id: &str, update: &[u8]) -> Result<()> {
        let document = self.document(id)?.unwrap_or_default();
        document.merge(update)?;
        self.save(id, &document)
    }

    fn document(&self, id: &str) -> Result<Option<Document>> {
        let mut statement = self.0.prepare_cached("SELECT history, pending FROM documents WHERE id = ?")?;
        let row: Option<(Vec<u8>, Option<Vec<u8>>)> = statement.query_row([id], |row| row.try_into()).optional()?;
        let Some((history, pending)) = row else { return Ok(None) };
        let document = Document::default();
        for bytes in std::iter::once(history).chain(pending) {
            document.merge(&bytes).map_err(|error| failure::damaged(error.within(id)))?;
        }
        Ok(Some(document))
    }

    fn save(&mut self, id: &str, document: &Document) -> Result<()> {
        let live = document.strand()?.map(|strand| (strand.to_json(), strand));
        let live = live.as_ref().map(|(json, strand)| (strand, json.as_str()));
        self.save_rows(id, &document.save()?, document.pending()?, live)
    }

    fn save_rows(
        &mut self,
        id: &str,
        history: &[u8],
        pending: Option<Vec<u8>>,
        live: Option<(&Strand, &str)>,
    ) -> Result<()> {
        self.saves += 1;
        match self.saves {
            1 => execute(self.0, "UPDATE skein SET revision = revision + 1", ())?,
            // Index pages that spill from the cache are slow to find again in a long log.
            BULK => self.0.pragma_update(None, "cache_size", -24_000)?,
            _ => {}
        }
        let known = self.one("SELECT n FROM documents WHERE id = ?", [id])?;
        let sql = match known {
            Some(_) => "UPDATE documents SET history = ?3, pending = ?4 WHERE n = ?1",
            None => "INSERT INTO documents VALUES (?1, ?2, ?3, ?4)",
        };
        execute(self.0, sql, (known, id, history, pending))?;
        let n = known.unwrap_or_else(|| self.0.last_insert_rowid());
        index::replace(self.0, n, id, live)
    }
}

impl Drop for Writer<'_> {
    fn drop(&mut self) {
        if self.saves >= BULK {
            // Failing to shrink the cache harms no data.
            self.0.pragma_update(None, "cache_size", -2_000).ok();
        }
    }
}
