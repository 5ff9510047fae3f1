//! Strands' Loro documents as the store keeps them.
//!
//! A [`StoredDocument`] is one that was read from the store, and [`DocumentRows`] is one that is ready to be saved.

use std::panic::{self, AssertUnwindSafe};

use braid_base::error::{Result, UserError};
use braid_core::{Claims, Document, DocumentError, Strand};
use braid_system::sqlite::{DatabaseError, Sql};
use rusqlite::Row;

use super::error::BatchError;
use super::index::claims::index_claims;
use super::index::update::reindex_strand;
use super::reader::Reader;

/// Every document has changed since this revision.
const BEFORE_FIRST_REVISION: i64 = -1;

/// A document's bytes, as read from the store. They borrow nothing from the transaction, so another thread can load
/// them.
pub struct StoredDocument {
    /// The id of its strand.
    pub id: String,
    history: Vec<u8>,
    pending: Option<Vec<u8>>,
}

impl StoredDocument {
    fn from_row(row: &Row<'_>) -> rusqlite::Result<Self> {
        Ok(Self { id: row.get(0)?, history: row.get(1)?, pending: row.get(2)? })
    }

    /// Decodes the bytes as a Loro document. They were decoded once before they were stored, so a failure means that
    /// the store is damaged.
    pub fn load(&self) -> Result<Document> {
        load_document(&self.history, self.pending()).map_err(|error| {
            let cause = UserError::from(error).context(&self.id);
            DatabaseError::damaged(cause).into()
        })
    }

    /// The updates that cannot be applied yet, because they depend on one that has not arrived.
    pub(super) fn pending(&self) -> Option<&[u8]> {
        self.pending.as_deref()
    }
}

/// All that is saved of a document: its bytes, and what the index needs to know.
pub(super) struct DocumentRows {
    pub history: Vec<u8>,
    pub pending: Option<Vec<u8>>,
    /// `None` if the strand is deleted.
    live: Option<LiveStrand>,
    claims: Claims,
}

struct LiveStrand {
    strand: Strand,
    export_line: String,
}

impl DocumentRows {
    /// Reads the strand and its claims from `loaded`, which must be the document that `history` and `pending` encode.
    pub fn new(loaded: &Document, history: Vec<u8>, pending: Option<Vec<u8>>) -> Result<Self, DocumentError> {
        let Some((strand, claims)) = loaded.strand_and_claims()? else {
            return Ok(Self { history, pending, live: None, claims: Claims::default() });
        };
        let export_line = strand.to_json();
        Ok(Self { history, pending, live: Some(LiveStrand { strand, export_line }), claims })
    }

    pub fn from_stored(stored: &StoredDocument) -> Result<Self> {
        let document = stored.load()?;
        Ok(Self::new(&document, stored.history.clone(), stored.pending.clone())?)
    }

    /// Encodes a document, and checks that the bytes read back as the same strand.
    ///
    /// Loro accepts some forged updates, but then saves the document as bytes that it cannot load, or that load as a
    /// different strand. Storing such bytes would damage the store.
    pub fn save_and_verify(document: Document) -> Result<Self, BatchError> {
        catch_loro_panic(move || {
            let history = document.save()?;
            let pending = document.pending()?;

            let reloaded = load_document(&history, pending.as_deref())?;
            let rows = Self::new(&reloaded, history, pending)?;
            if rows.strand() != document.strand()?.as_ref() {
                return Err(BatchError::MalformedUpdate);
            }
            Ok(rows)
        })
    }

    /// The strand, unless it is deleted.
    pub fn strand(&self) -> Option<&Strand> {
        self.live.as_ref().map(|live| &live.strand)
    }

    /// Replaces what the index says of the document that has this number and id.
    pub fn update_index(&self, db: Sql<'_>, number: i64, id: &str) -> Result<()> {
        let live = self.live.as_ref().map(|live| (&live.strand, live.export_line.as_str()));
        reindex_strand(db, number, id, live)?;

        let is_open = self.strand().is_some_and(|strand| !strand.is_closed());
        index_claims(db, id, &self.claims, is_open)?;
        Ok(())
    }
}

fn load_document(history: &[u8], pending: Option<&[u8]>) -> Result<Document, DocumentError> {
    let document = Document::default();
    document.merge(history)?;
    if let Some(pending) = pending {
        document.merge(pending)?;
    }
    Ok(document)
}

/// Turns a panic into an error. Loro trusts an update that passes its checksum, and can panic on a forged one.
///
/// `work` must own its document, since a document cannot be used after a panic.
pub(super) fn catch_loro_panic<T>(work: impl FnOnce() -> Result<T, BatchError>) -> Result<T, BatchError> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or(Err(BatchError::MalformedUpdate))
}

impl Reader<'_> {
    /// The document of a live or deleted strand.
    pub fn document(&self, id: &str) -> Result<Option<Document>> {
        match self.stored_document(id)? {
            Some(stored) => Ok(Some(stored.load()?)),
            None => Ok(None),
        }
    }

    pub(super) fn stored_document(&self, id: &str) -> Result<Option<StoredDocument>, DatabaseError> {
        self.first_row("SELECT id, history, pending FROM documents WHERE id = ?", [id], StoredDocument::from_row)
    }

    /// The number by which the index refers to a document.
    pub(super) fn document_number(&self, id: &str) -> Result<Option<i64>, DatabaseError> {
        self.sql().one("SELECT n FROM documents WHERE id = ?", [id])
    }

    /// Lends `consume` an iterator over the documents that have changed since `revision`, or over all of them if
    /// that is `None`. It reads one at a time.
    pub fn documents_since<T>(
        &self,
        revision: Option<i64>,
        consume: impl FnOnce(&mut dyn Iterator<Item = Result<StoredDocument>>) -> Result<T>,
    ) -> Result<T> {
        let revision = revision.unwrap_or(BEFORE_FIRST_REVISION);
        let db = self.sql();
        let query = "SELECT id, history, pending FROM documents WHERE revision > ?";
        let mut statement = db.prepare_cached(query).map_err(DatabaseError::from)?;
        let rows = statement.query_map([revision], StoredDocument::from_row).map_err(DatabaseError::from)?;

        let mut documents = rows.map(|row| row.map_err(|error| DatabaseError::from(error).into()));
        consume(&mut documents)
    }

    /// As [`Reader::documents_since`], for every document.
    pub fn all_documents<T>(
        &self,
        consume: impl FnOnce(&mut dyn Iterator<Item = Result<StoredDocument>>) -> Result<T>,
    ) -> Result<T> {
        self.documents_since(None, consume)
    }

    /// How many documents have an update that waits for a missing one.
    pub fn count_documents_with_pending_updates(&self) -> Result<usize> {
        let count: Option<u32> = self.sql().one("SELECT count(*) FROM documents WHERE pending IS NOT NULL", ())?;
        Ok(count.unwrap_or(0) as usize)
    }
}
