//! Changes to strands: each loads one small document, changes it, and saves it
//! with its index rows. A change made here also goes into the outbox.

use std::collections::HashSet;
use std::ops::Deref;

use braid_base::error::{FailureKind, Result};
use braid_core::{ChangeStamp, Document, Strand};

use super::Reader;
use super::documents::Rows;
use super::index::update as index;
use super::outbox::Batch;
use braid_base::parallel;
use braid_system::sqlite::Sql;

/// A transaction that saves this many strands gets a larger cache.
const BULK: usize = 5_000;

/// It also reads, and sees its own writes.
pub struct Writer<'a> {
    reader: Reader<'a>,
    saves: usize,
    /// The revision that this transaction makes, and its batch, once it has changed something.
    change: Option<(i64, Option<Batch>)>,
    pub(super) is_discarded: bool,
}

impl<'a> Deref for Writer<'a> {
    type Target = Reader<'a>;

    fn deref(&self) -> &Reader<'a> {
        &self.reader
    }
}

impl<'a> Writer<'a> {
    pub(super) fn new(db: Sql<'a>) -> Self {
        Self { reader: Reader(db), saves: 0, change: None, is_discarded: false }
    }

    /// Makes the stored strand equal to `strand`, whose export line is `json`,
    /// whether it is new, there already or deleted. Returns the update.
    pub fn put(&mut self, strand: &Strand, json: &str, stamp: &ChangeStamp<'_>) -> Result<Vec<u8>> {
        let Some(document) = self.document(&strand.id)? else {
            let birth = Document::first_content(strand, 1)?;
            self.insert(strand, json, &birth)?;
            return Ok(birth);
        };
        let update = if document.is_live() {
            document.edit(strand, stamp)?
        } else {
            let birth = Document::first_content(strand, document.generation() + 1)?;
            document.merge(&birth)?;
            birth
        };
        self.save_edited(&strand.id, document, &update).map(|()| update)
    }

    /// Saves a strand whose id the store has never seen, given its first update.
    pub fn insert(&mut self, strand: &Strand, json: &str, birth: &[u8]) -> Result<()> {
        let n = self.save_document(None, &strand.id, birth, None)?;
        index::index_strand(self.0, n, &strand.id, false, Some((strand, json)))?;
        self.send(&strand.id, birth)
    }

    /// Deletes a strand, or marks an id that the store has never seen as deleted. Returns the update.
    pub fn delete(&mut self, id: &str, stamp: &ChangeStamp<'_>) -> Result<Vec<u8>> {
        let (document, update) = match self.document(id)? {
            Some(document) => document.delete(stamp).map(|update| (document, update))?,
            None => Document::tombstone(stamp)?,
        };
        self.save_edited(id, document, &update).map(|()| update)
    }

    /// Takes in another replica's batch, whole or not at all. The inner error says what is wrong with it.
    /// An update that comes too early is kept for later.
    pub fn merge_batch(&mut self, items: impl Iterator<Item = Result<(String, Vec<u8>)>>) -> Result<Result<()>> {
        let (reader, mut saved) = (self.reader, HashSet::new());
        let is_fact = |key: &str| key.starts_with(':');
        let loaded = items.map(|item| item.and_then(|(key, value)| Ok((reader.stored(&key)?, key, value))));
        let work = |loaded: Result<_>| {
            let (stored, key, value): (Option<_>, String, Vec<u8>) = loaded?;
            let rows = if is_fact(&key) { Ok(None) } else { Rows::merged(&key, stored.as_ref(), &value) };
            Ok((rows, key, value))
        };
        reader.0.execute("SAVEPOINT batch", ())?;
        let outcome = parallel::map_in_order(loaded, work, |worked: Result<_>| {
            let (mut rows, key, value) = worked?;
            if is_fact(&key) {
                return self.merge_fact(&key, &value).map(drop);
            }
            if saved.contains(&key) {
                // It was worked out from the document as it stood before this batch.
                rows = Rows::merged(&key, reader.stored(&key)?.as_ref(), &value);
            }
            rows?.map_or(Ok(()), |rows| self.save(&key, &rows).map(|()| _ = saved.insert(key)))
        });
        match &outcome {
            Err(error) if error.kind == FailureKind::Store => return Err(error.clone()),
            Err(_) => reader.0.execute("ROLLBACK TO batch", ())?,
            Ok(()) => {}
        }
        reader.0.execute("RELEASE batch", ())?;
        Ok(outcome)
    }

    /// Has the transaction end in a rollback.
    pub fn discard(&mut self) {
        self.is_discarded = true;
    }

    /// The revision that the store has once this transaction commits.
    pub fn resulting_revision(&self) -> Result<i64> {
        let change = self.change.as_ref().filter(|_| !self.is_discarded);
        change.map_or_else(|| self.revision(), |(revision, _)| Ok(*revision))
    }

    pub(super) fn touch(&mut self) -> Result<&mut (i64, Option<Batch>)> {
        let change = match self.change.take() {
            Some(change) => change,
            None => {
                let revision = self.revision()? + 1;
                (revision, self.max_part_bytes()?.map(|size| Batch::new(revision, size)))
            }
        };
        Ok(self.change.insert(change))
    }

    pub(super) fn send(&mut self, key: &str, value: &[u8]) -> Result<()> {
        let db = self.reader.0;
        self.touch()?.1.as_mut().map_or(Ok(()), |batch| batch.push(db, key, value))
    }

    pub(super) fn finish(mut self) -> Result<()> {
        let Some((revision, batch)) = self.change.take() else { return Ok(()) };
        self.0.execute("UPDATE skein SET revision = ?", [revision])?;
        batch.map_or(Ok(()), |batch| batch.finish(self.0))
    }

    pub(super) fn save_edited(&mut self, id: &str, document: Document, update: &[u8]) -> Result<()> {
        let rows = Rows::of(document).map_err(|error| {
            error
                .context(id)
                .hint("its history holds a made-up update; `braid rotate --revoke` keeps the strand and drops that")
        })?;
        self.save(id, &rows)?;
        self.send(id, update)
    }

    fn save(&mut self, id: &str, rows: &Rows) -> Result<()> {
        let known = self.0.one("SELECT n FROM documents WHERE id = ?", [id])?;
        let n = self.save_document(known, id, &rows.history, rows.pending.as_deref())?;
        rows.index(self.0, n, id)
    }

    /// Returns its number.
    fn save_document(&mut self, known: Option<i64>, id: &str, history: &[u8], pending: Option<&[u8]>) -> Result<i64> {
        self.saves += 1;
        if self.saves == BULK {
            // Index pages that spill from the cache are slow to find again in a long log.
            self.0.pragma_update(None, "cache_size", -24_000)?;
        }
        let revision = self.touch()?.0;
        let sql = match known {
            Some(_) => "UPDATE documents SET revision = ?3, pending = ?4, history = ?5 WHERE n = ?1",
            None => "INSERT INTO documents VALUES (?1, ?2, ?3, ?4, ?5)",
        };
        self.0.execute(sql, (known, id, revision, pending, history))?;
        Ok(known.unwrap_or_else(|| self.0.last_insert_rowid()))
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
