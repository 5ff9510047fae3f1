//! Changes that are made to strands on this replica.
//!
//! Each loads one strand's document, changes it, saves it with its rows in the index, and puts the update in the
//! outbox.

use std::collections::BTreeSet;

use braid_base::error::Result;
use braid_core::history::LogEntry;
use braid_core::{Agent, ChangeStamp, Document, FIRST_GENERATION, Strand};

use super::documents::DocumentRows;
use super::index::update::index_new_strand;
use super::writer::Writer;

impl Writer<'_> {
    /// Makes the stored strand equal to `strand`, whether it is new, live or deleted. Returns the document's update.
    ///
    /// `export_line` is the strand as JSON. It is passed in because the caller has already made it, to check the
    /// strand.
    pub fn put(&mut self, strand: &Strand, export_line: &str, stamp: &ChangeStamp<'_>) -> Result<Vec<u8>> {
        let Some(document) = self.document_to_edit(&strand.id)? else {
            let first_content = Document::first_content_by(strand, FIRST_GENERATION, stamp.agent)?;
            self.insert_by(strand, export_line, &first_content, stamp.agent)?;
            return Ok(first_content);
        };

        let earlier_changes = document.change_ids();
        let update =
            if document.is_live() { document.write_strand(strand, stamp)? } else { document.revive(strand)? };
        self.save_edited(&strand.id, document, &earlier_changes, &update)?;
        Ok(update)
    }

    /// Saves a strand whose id has no document yet.
    ///
    /// `first_content` is the update that starts the document and fills in the strand, from
    /// [`Document::first_content`]. It is passed in so that a bulk import can make it on other threads.
    pub fn insert(&mut self, strand: &Strand, export_line: &str, first_content: &[u8]) -> Result<()> {
        self.insert_by(strand, export_line, first_content, None)
    }

    /// As [`Writer::insert`], for first content that may name an agent.
    fn insert_by(
        &mut self,
        strand: &Strand,
        export_line: &str,
        first_content: &[u8],
        agent: Option<&Agent>,
    ) -> Result<()> {
        let number = self.insert_document(&strand.id, first_content, None)?;
        index_new_strand(self.sql(), number, strand, export_line)?;
        let db = self.sql();
        self.log_entries.add(db, &strand.id, LogEntry::of_first_content(strand, agent))?;
        self.add_to_outbox(&strand.id, first_content)
    }

    /// Deletes a strand, or marks an id that has no document as deleted. Returns the document's update.
    pub fn delete(&mut self, id: &str, stamp: &ChangeStamp<'_>) -> Result<Vec<u8>> {
        let Some(document) = self.document_to_edit(id)? else {
            let document = Document::already_deleted(stamp)?;
            let update = document.save()?;
            self.save_edited(id, document, &BTreeSet::new(), &update)?;
            return Ok(update);
        };

        let earlier_changes = document.change_ids();
        let update = document.delete_strand(stamp)?;
        self.save_edited(id, document, &earlier_changes, &update)?;
        Ok(update)
    }

    /// Saves a document that had `earlier_changes` and has just been edited here. The edit's `update` goes in the outbox.
    pub(super) fn save_edited(
        &mut self,
        id: &str,
        document: Document,
        earlier_changes: &BTreeSet<u64>,
        update: &[u8],
    ) -> Result<()> {
        let rows = DocumentRows::edited(id, document, earlier_changes)?;
        self.save_rows(id, &rows)?;
        self.add_to_outbox(id, update)
    }

    /// Saves a document, new or not, and brings the index into step with it.
    pub(super) fn save_rows(&mut self, id: &str, rows: &DocumentRows) -> Result<()> {
        let pending = rows.saved.pending.as_deref();
        let number = match self.document_number(id)? {
            Some(number) => {
                self.replace_document(number, &rows.saved.history, pending)?;
                number
            }
            None => self.insert_document(id, &rows.saved.history, pending)?,
        };
        rows.update_index(self.sql(), number, id)
    }

    /// Adds a row to `documents`. Returns the row's number, by which the index refers to the document.
    fn insert_document(&mut self, id: &str, history: &[u8], pending: Option<&[u8]>) -> Result<i64> {
        self.count_saved_document()?;
        let revision = self.mark_changed()?;

        let insert = "INSERT INTO documents (id, revision, pending, history) VALUES (?, ?, ?, ?)";
        self.sql().execute(insert, (id, revision, pending, history))?;
        Ok(self.sql().last_insert_rowid())
    }

    fn replace_document(&mut self, number: i64, history: &[u8], pending: Option<&[u8]>) -> Result<()> {
        self.count_saved_document()?;
        let revision = self.mark_changed()?;

        let update = "UPDATE documents SET revision = ?, pending = ?, history = ? WHERE n = ?";
        Ok(self.sql().execute(update, (revision, pending, history, number))?)
    }
}
