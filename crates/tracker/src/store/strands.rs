//! Changes that are made to strands on this replica.
//!
//! Each loads one strand's document, changes it, saves it with its rows in the index, and puts the update in the
//! outbox.

use braid_base::error::Result;
use braid_core::{ChangeStamp, Document, FIRST_GENERATION, Strand};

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
            self.insert(strand, export_line, &first_content)?;
            return Ok(first_content);
        };

        let update =
            if document.is_live() { document.write_strand(strand, stamp)? } else { document.revive(strand)? };
        self.save_edited(&strand.id, document, &update)?;
        Ok(update)
    }

    /// Saves a strand whose id has no document yet.
    ///
    /// `first_content` is the update that starts the document and fills in the strand, from
    /// [`Document::first_content`]. It is passed in so that a bulk import can make it on other threads.
    pub fn insert(&mut self, strand: &Strand, export_line: &str, first_content: &[u8]) -> Result<()> {
        let number = self.insert_document(&strand.id, first_content, None)?;
        index_new_strand(self.sql(), number, strand, export_line)?;
        self.add_to_outbox(&strand.id, first_content)
    }

    /// Deletes a strand, or marks an id that has no document as deleted. Returns the document's update.
    pub fn delete(&mut self, id: &str, stamp: &ChangeStamp<'_>) -> Result<Vec<u8>> {
        let (document, update) = match self.document_to_edit(id)? {
            Some(document) => {
                let update = document.delete_strand(stamp)?;
                (document, update)
            }
            None => {
                let document = Document::already_deleted(stamp)?;
                let update = document.save()?;
                (document, update)
            }
        };
        self.save_edited(id, document, &update)?;
        Ok(update)
    }

    /// Saves a document that has just been edited here, and puts the edit's `update` in the outbox.
    pub(super) fn save_edited(&mut self, id: &str, document: Document, update: &[u8]) -> Result<()> {
        let rows = DocumentRows::edited(id, document)?;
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
