//! A strand's document as it is stored, and what an update makes of it.

use std::panic::{AssertUnwindSafe, catch_unwind};

use braid_base::error::{Result, UserError};
use braid_core::{Claims, Document, Strand, StrandId};
use rusqlite::{OptionalExtension, Row};

use super::Reader;
use super::index::{claims, update as index};
use braid_system::sqlite::Sql;

pub struct StoredDocument {
    pub id: String,
    history: Vec<u8>,
    pending: Option<Vec<u8>>,
}

/// All that is saved of a document.
pub(super) struct Rows {
    pub history: Vec<u8>,
    pub pending: Option<Vec<u8>>,
    /// The strand and its export line, unless it is deleted.
    pub live: Option<(Strand, String)>,
    claims: Claims,
}

impl StoredDocument {
    fn of(row: &Row<'_>) -> rusqlite::Result<Self> {
        Ok(Self { id: row.get(0)?, history: row.get(1)?, pending: row.get(2)? })
    }

    pub fn load(&self) -> Result<Document> {
        Ok(load(&self.history, self.pending.as_deref())
            .map_err(|error| braid_system::sqlite::DatabaseError::damaged(error.context(&self.id)))?)
    }

    pub(super) fn rows(&self) -> Result<Rows> {
        Rows::new(&self.load()?, self.history.clone(), self.pending.clone())
    }
}

fn load(history: &[u8], pending: Option<&[u8]>) -> Result<Document> {
    let document = Document::default();
    for bytes in std::iter::once(history).chain(pending) {
        document.merge(bytes)?;
    }
    Ok(document)
}

/// Loro trusts an update that passes its checksum, and can panic on one that is made up.
/// The work must own its document, which is of no use afterwards.
fn contained<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(malformed()))
}

fn malformed() -> UserError {
    UserError::new("an update is malformed")
}

impl Rows {
    /// Loro takes some made-up updates that it then saves as bytes which it refuses, or reads differently.
    /// So no bytes are stored that it has not read back.
    pub fn of(document: Document) -> Result<Self> {
        contained(move || {
            let (history, pending) = (document.save()?, document.pending()?);
            let rows = Self::new(&load(&history, pending.as_deref())?, history, pending)?;
            let is_same = rows.live.as_ref().map(|(strand, _)| strand) == document.strand()?.as_ref();
            is_same.then_some(rows).ok_or_else(malformed)
        })
    }

    fn new(loaded: &Document, history: Vec<u8>, pending: Option<Vec<u8>>) -> Result<Self> {
        let (strand, claims) = loaded.strand_and_claims()?.unzip();
        let live = strand.map(|strand| {
            let json = strand.to_json();
            (strand, json)
        });
        Ok(Self { history, pending, live, claims: claims.unwrap_or_default() })
    }

    /// Makes the index say this of document `n`.
    pub fn index(&self, db: Sql<'_>, n: i64, id: &str) -> Result<()> {
        index::reindex_strand(db, n, id, self.live.as_ref().map(|(strand, json)| (strand, json.as_str())))?;
        claims::index_claims(db, id, &self.claims, self.live.as_ref().is_some_and(|(strand, _)| !strand.is_closed()))
    }

    /// The document after another replica's update, or `None` if that brought nothing new.
    pub fn merged(id: &str, stored: Option<&StoredDocument>, update: &[u8]) -> Result<Option<Self>> {
        StrandId::try_from(id.to_owned())?;
        let document = stored.map(StoredDocument::load).transpose()?.unwrap_or_default();
        let rows = contained(move || {
            let (is_new, pending) = (document.merge(update)?, document.pending()?);
            Ok(match stored {
                _ if !is_new && pending.as_ref() == stored.and_then(|stored| stored.pending.as_ref()) => None,
                None if pending.is_none() => Some(Self::new(&document, update.to_vec(), None)?),
                _ => Some(Self::of(document)?),
            })
        })?;
        match rows.as_ref().and_then(|rows| rows.live.as_ref()) {
            Some((strand, _)) if *strand.id != *id => {
                Err(UserError::new("an update is for another strand than it says"))
            }
            _ => Ok(rows),
        }
    }
}

impl Reader<'_> {
    pub(super) fn stored(&self, id: &str) -> Result<Option<StoredDocument>> {
        let mut statement = self.0.prepare_cached("SELECT id, history, pending FROM documents WHERE id = ?")?;
        Ok(statement.query_row([id], StoredDocument::of).optional()?)
    }

    pub fn document(&self, id: &str) -> Result<Option<Document>> {
        self.stored(id)?.map(|stored| stored.load()).transpose()
    }

    /// Lends each document that has changed since `revision`.
    pub fn documents_since<T>(
        &self,
        revision: i64,
        take: impl FnOnce(&mut dyn Iterator<Item = Result<StoredDocument>>) -> Result<T>,
    ) -> Result<T> {
        let mut statement = self.0.prepare_cached("SELECT id, history, pending FROM documents WHERE revision > ?")?;
        take(&mut statement.query_map([revision], StoredDocument::of)?.map(|stored| Ok(stored?)))
    }

    /// How many documents have an update that waits for a missing one.
    pub fn count_documents_with_pending_updates(&self) -> Result<usize> {
        Ok(self.0.one::<u32>("SELECT count(*) FROM documents WHERE pending IS NOT NULL", ())?.unwrap_or(0) as usize)
    }
}
