//! Strands' Loro documents as the store keeps them.
//!
//! A [`StoredDocument`] is one that was read from the store, and [`DocumentRows`] is one that is ready to be saved.

use std::collections::BTreeSet;
use std::panic::{self, AssertUnwindSafe};

use braid_base::error::{Result, UserError};
use braid_core::history::LogEntry;
use braid_core::{AddedClaim, Claims, Document, DocumentError, MergedDocument, SavedDocument, Strand, StrandId};
use braid_system::sqlite::{DatabaseError, Sql};
use rusqlite::Row;

use super::index::claims::index_claims;
use super::index::log::add_to_log;
use super::index::update::reindex_strand;
use super::reader::Reader;
use super::recent_documents::{self, Likeness};
use super::schema::BEFORE_FIRST_REVISION;

/// A document's bytes, as read from the store. They borrow nothing from the transaction, so another thread can load
/// them.
#[derive(PartialEq)]
pub struct StoredDocument {
    /// The id of its strand.
    pub id: String,
    pub(super) saved: SavedDocument,
}

impl StoredDocument {
    fn from_row(row: &Row<'_>) -> rusqlite::Result<Self> {
        Ok(Self { id: row.get(0)?, saved: SavedDocument { history: row.get(1)?, pending: row.get(2)? } })
    }

    /// Decodes the bytes as a Loro document. They were decoded once before they were stored, so a failure means that
    /// the store is damaged.
    pub fn load(&self) -> Result<Document> {
        self.saved.load().map_err(|error| {
            let cause = UserError::from(error).context(&self.id);
            DatabaseError::damaged(cause).into()
        })
    }

    /// All of the document's entries in the log. A damaged one has none, so that it stops no write to other strands.
    pub(super) fn readable_log_entries(&self) -> Vec<LogEntry> {
        catch_loro_panic(|| Ok(self.saved.load()?.log_entries(&BTreeSet::new()))).unwrap_or_default()
    }

    /// As [`StoredDocument::load`], for a document that will be changed and saved.
    fn load_to_edit(&self) -> Result<Document> {
        if let Some(document) = recent_documents::take(&self.saved, Likeness::Exact) {
            return Ok(document);
        }
        catch_loro_panic(|| self.saved.load_to_edit()).or_else(|error| {
            self.load()?;
            Err(forged_history_error(&self.id, error))
        })
    }
}

/// The error for a document that loads, but cannot be saved. The first release did not check a strand's first update.
fn forged_history_error(id: &str, cause: DocumentError) -> UserError {
    let hint = "its history holds a forged update; `braid rotate --revoke` keeps the strand and drops the update";
    UserError::from(cause).context(id).hint(hint)
}

/// All that is saved of a document: its bytes, and what the index needs to know.
pub(super) struct DocumentRows {
    pub saved: SavedDocument,
    /// `None` if the strand is deleted.
    live: Option<LiveStrand>,
    claims: Claims,
    /// Those of its changes that may not be in the log yet.
    log_entries: Vec<LogEntry>,
}

struct LiveStrand {
    strand: Strand,
    export_line: String,
}

impl DocumentRows {
    /// Reads the strand `id` and its claims from `loaded`, which must be the document that `saved` encodes. `logged`
    /// has the changes that are in the log already.
    fn new(id: &str, loaded: &Document, saved: SavedDocument, logged: &BTreeSet<u64>) -> Result<Self, DocumentError> {
        let log_entries = loaded.log_entries(logged);
        let Some((strand, claims)) = loaded.strand_with_id(id)? else {
            return Ok(Self { saved, live: None, claims: Claims::default(), log_entries });
        };
        let export_line = strand.to_json();
        Ok(Self { saved, live: Some(LiveStrand { strand, export_line }), claims, log_entries })
    }

    /// As [`DocumentRows::new`], for a document that has just been changed. It is kept loaded for the next change.
    fn after_change(
        id: &str,
        loaded: Document,
        saved: SavedDocument,
        logged: &BTreeSet<u64>,
    ) -> Result<Self, DocumentError> {
        let rows = Self::new(id, &loaded, saved, logged)?;
        recent_documents::keep(&rows.saved, Likeness::Exact, loaded);
        Ok(rows)
    }

    pub fn from_stored(stored: &StoredDocument) -> Result<Self> {
        Ok(Self::new(&stored.id, &stored.load()?, stored.saved.clone(), &BTreeSet::new())?)
    }

    /// The rows of a document that has just been edited here. Before that it had `earlier_changes`.
    pub fn edited(id: &str, document: Document, earlier_changes: &BTreeSet<u64>) -> Result<Self> {
        let rows = catch_loro_panic(move || {
            let saved = SavedDocument::snapshot_of(&document)?;
            Self::after_change(id, document, saved, earlier_changes)
        });
        // Our own edits are sound, so a failure here comes from an update that a peer sent earlier.
        rows.map_err(|error| forged_history_error(id, error))
    }

    /// The rows after other replicas' updates are merged into what is `stored`. `None` if they brought nothing new.
    pub fn merged(id: &StrandId, stored: Option<&StoredDocument>, updates: &[Vec<u8>]) -> Result<Option<Self>> {
        let document = match stored {
            Some(stored) if let Some(document) = recent_documents::take(&stored.saved, Likeness::WithBid) => document,
            Some(stored) => stored.load_to_edit()?,
            None => Document::default(),
        };
        let saved = stored.map(|stored| &stored.saved);
        let rows = catch_loro_panic(move || match SavedDocument::merge(id, saved, document, updates)? {
            Some(MergedDocument { document, saved, earlier_changes }) => {
                Self::after_change(id, document, saved, &earlier_changes).map(Some)
            }
            None => Ok(None),
        });
        Ok(rows?)
    }

    /// These rows, in place of `earlier` ones for the same strand that were never saved.
    pub fn in_place_of(mut self, earlier: Self) -> Self {
        self.log_entries.extend(earlier.log_entries);
        self
    }

    /// The strand, unless it is deleted.
    fn strand(&self) -> Option<&Strand> {
        self.live.as_ref().map(|live| &live.strand)
    }

    /// Replaces what the index says of the document that has this number and id.
    pub fn update_index(&self, db: Sql<'_>, number: i64, id: &str) -> Result<()> {
        let live = self.live.as_ref().map(|live| (&live.strand, live.export_line.as_str()));
        reindex_strand(db, number, id, live)?;

        let is_open = self.strand().is_some_and(|strand| !strand.is_closed());
        index_claims(db, id, &self.claims, is_open)?;
        Ok(add_to_log(db, id, &self.log_entries)?)
    }
}

/// Turns a panic into an error. Loro trusts an update that passes its checksum, and can panic on a forged one.
///
/// `work` must own its document, since a document cannot be used after a panic.
fn catch_loro_panic<T>(work: impl FnOnce() -> Result<T, DocumentError>) -> Result<T, DocumentError> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or(Err(DocumentError::MalformedUpdate))
}

impl Reader<'_> {
    /// The document of a live or deleted strand.
    pub fn document(&self, id: &str) -> Result<Option<Document>> {
        match self.stored_document(id)? {
            Some(stored) => Ok(Some(stored.load()?)),
            None => Ok(None),
        }
    }

    /// A live strand with all its claim records, which the index does not have.
    pub fn strand_and_claims(&self, id: &str) -> Result<Option<(Strand, Claims)>> {
        let Some(stored) = self.stored_document(id)? else {
            return Ok(None);
        };
        let Some(document) = recent_documents::take(&stored.saved, Likeness::Exact) else {
            return Ok(stored.load()?.strand_and_claims()?);
        };
        let strand_and_claims = document.strand_and_claims()?;
        recent_documents::keep(&stored.saved, Likeness::Exact, document);
        Ok(strand_and_claims)
    }

    /// Lets `add_claim` make a bid in a strand's document, and saves nothing.
    ///
    /// Returns the bid, and the document's generation.
    pub fn make_bid(
        &self,
        id: &str,
        add_claim: impl FnOnce(&Document) -> Result<AddedClaim, DocumentError>,
    ) -> Result<(AddedClaim, u64)> {
        let stored = self.stored_document(id)?.ok_or(DocumentError::Deleted)?;
        let document = stored.load_to_edit()?;
        let bid = add_claim(&document)?;
        let generation = document.generation();
        recent_documents::keep(&stored.saved, Likeness::WithBid, document);
        Ok((bid, generation))
    }

    /// As [`Reader::document`], for a document that will be changed and saved.
    pub(super) fn document_to_edit(&self, id: &str) -> Result<Option<Document>> {
        match self.stored_document(id)? {
            Some(stored) => Ok(Some(stored.load_to_edit()?)),
            None => Ok(None),
        }
    }

    /// How many bytes a document takes, or 0 if there is none. It does not read them.
    pub(super) fn document_size(&self, id: &str) -> Result<usize, DatabaseError> {
        let query = "SELECT length(history) + ifnull(length(pending), 0) FROM documents WHERE id = ?";
        let size: Option<u32> = self.sql().one(query, [id])?;
        Ok(size.unwrap_or(0) as usize)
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
