//! Checks the file, and builds the index again from the documents.

use braid_base::error::{Result, UserError};
use braid_base::parallel;
use braid_system::sqlite::{DatabaseError, Sql};
use rusqlite::types::ValueRef;

use super::database::Store;
use super::documents::{DocumentRows, StoredDocument};
use super::index::late_tables;
use super::schema::{BEFORE_FIRST_REVISION, INDEX_SCHEMA, INDEX_TABLES};
use super::writer::Writer;

/// Whether the index said the same as one that was built afresh from the documents.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum IndexHealth {
    /// It did.
    Correct,
    /// It differed, or could not be read.
    Wrong,
}

impl Store {
    /// The first few faults that SQLite finds in the file.
    pub fn integrity_problems(&self) -> Result<Vec<String>> {
        self.read(|reader| {
            // SQLite reports at most five faults, or the single line `ok`.
            let mut lines: Vec<String> = reader.sql().all("PRAGMA integrity_check(5)", (), |row| row.get(0))?;
            lines.retain(|line| line != "ok");
            Ok(lines)
        })
    }

    /// Compares the index with the documents, and changes nothing.
    pub fn check_index(&mut self) -> Result<IndexHealth> {
        self.write_with_index_as_it_is(|writer| {
            writer.discard();
            rebuild_and_compare(writer)
        })
    }

    /// Builds the index again from the documents. Returns the health of the one that it replaced.
    pub fn repair_index(&mut self) -> Result<IndexHealth> {
        self.write_with_index_as_it_is(|writer| {
            let health = rebuild_and_compare(writer)?;
            if health == IndexHealth::Wrong {
                writer.mark_changed()?;
            }
            Ok(health)
        })
    }
}

/// Replaces the index with one that is built from the documents, and says whether the old one had the same rows.
fn rebuild_and_compare(writer: &Writer<'_>) -> Result<IndexHealth> {
    // An index that cannot be read has no hash, and so counts as wrong. One that is only out of date does not.
    let old_hash = late_tables::catch_up(writer.sql()).ok().and_then(|()| hash_index(writer.sql()).ok());
    clear_index(writer.sql())?;
    index_all_documents(writer)?;
    late_tables::index_records(writer.sql(), BEFORE_FIRST_REVISION)?;
    let new_hash = hash_index(writer.sql())?;

    Ok(if old_hash == Some(new_hash) { IndexHealth::Correct } else { IndexHealth::Wrong })
}

/// Empties the index. It drops the tables and makes them again, since damage may have removed or altered one.
fn clear_index(db: Sql<'_>) -> Result<(), DatabaseError> {
    for table in INDEX_TABLES {
        db.execute_batch(&format!("DROP TABLE IF EXISTS {table}"))?;
    }
    db.execute_batch(INDEX_SCHEMA)?;
    late_tables::clear(db)
}

/// Fills an empty index. Other threads decode the documents, and this one writes their rows.
fn index_all_documents(writer: &Writer<'_>) -> Result<()> {
    writer.all_documents(|documents| {
        parallel::map_in_order(documents, decode_document, |decoded| {
            let (id, rows) = decoded?;
            let number = writer
                .document_number(&id)?
                .ok_or_else(|| UserError::new("a document disappeared while the index was being rebuilt"))?;
            rows.update_index(writer.sql(), number, &id)
        })
    })
}

/// A document's id, and what the index should say of it.
fn decode_document(stored: Result<StoredDocument>) -> Result<(String, DocumentRows)> {
    let stored = stored?;
    let rows = DocumentRows::from_stored(&stored)?;
    Ok((stored.id, rows))
}

/// A hash of every row of the index, so that two indexes can be compared without holding either in memory.
fn hash_index(db: Sql<'_>) -> Result<blake3::Hash, DatabaseError> {
    let mut hasher = blake3::Hasher::new();
    for table in INDEX_TABLES.into_iter().chain(["log", "updates"]) {
        // A total of zero means the same as a missing row.
        let filter = if table == "totals" { "WHERE count <> 0" } else { "" };
        // `NOT INDEXED` makes SQLite read the table itself, so the rows always come in order of their key.
        hash_rows(&mut hasher, db, &format!("SELECT * FROM {table} NOT INDEXED {filter}"))?;
    }

    // How the full-text index is laid out depends on the order of the writes. How often it has each term does not.
    db.execute_batch("CREATE VIRTUAL TABLE temp.term_counts USING fts5vocab(main, words, col)")?;
    let outcome = hash_rows(&mut hasher, db, "SELECT * FROM term_counts");
    db.execute_batch("DROP TABLE term_counts")?;
    outcome?;
    Ok(hasher.finalize())
}

fn hash_rows(hasher: &mut blake3::Hasher, db: Sql<'_>, query: &str) -> Result<(), DatabaseError> {
    let mut statement = db.prepare(query)?;
    let column_count = statement.column_count();

    let mut rows = statement.query(())?;
    while let Some(row) = rows.next()? {
        for column in 0..column_count {
            hash_cell(hasher, row.get_ref(column)?);
        }
    }
    Ok(())
}

fn hash_cell(hasher: &mut blake3::Hasher, cell: ValueRef<'_>) {
    let spelled_out;
    let bytes = match cell {
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => bytes,
        ValueRef::Null | ValueRef::Integer(_) | ValueRef::Real(_) => {
            spelled_out = format!("{cell:?}");
            spelled_out.as_bytes()
        }
    };
    // The length is hashed too, so that the cells `ab`, `c` do not give the same hash as `a`, `bc`.
    hasher.update(&bytes.len().to_le_bytes());
    hasher.update(bytes);
}
