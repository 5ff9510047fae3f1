//! The *late tables* of the index: those that format 3 added, and that an earlier release does not keep up to date.
//!
//! Each write of this release first catches them up with what such a release has saved. A query may not write, so one
//! that finds them out of date builds its own in memory. That is slow on a large skein, but lasts only until the next
//! write.

use braid_base::error::Result;
use braid_base::parallel;
use braid_system::sqlite::{DatabaseError, Sql};

use super::log::add_to_log;
use super::words;
use crate::store::Reader;
use crate::store::schema::{BEFORE_FIRST_REVISION, FORMAT_3_SCHEMA, LOG_SCHEMA, WORDS_SCHEMA};

/// A query that indexes this many strands for itself takes long enough to need an explanation.
const SLOW_STRAND_COUNT: usize = 5_000;

/// The late tables that one kind of query needs.
pub(super) struct LateTables {
    /// The name of one of them.
    name: &'static str,
    schema: &'static str,
    /// Brings them up to date with the documents that have changed since a revision.
    fill: fn(&Reader<'_>, i64) -> Result<()>,
}

pub(super) const LOG: LateTables = LateTables { name: "log", schema: LOG_SCHEMA, fill: index_log_since };
pub(super) const WORDS: LateTables = LateTables { name: "words", schema: WORDS_SCHEMA, fill: words::index_words_since };

impl Reader<'_> {
    /// The revision as of which the late tables are right, if the store has moved on since.
    fn outdated_revision(&self) -> Result<Option<i64>> {
        let query = "SELECT indexed.revision FROM indexed, skein WHERE indexed.revision <> skein.revision";
        Ok(self.sql().one(query, ())?)
    }

    /// Makes sure that this transaction's queries find these tables up to date.
    ///
    /// A temporary table hides the stored one of the same name, and goes when the transaction is rolled back.
    pub(super) fn prepare(&self, tables: &LateTables) -> Result<()> {
        if self.outdated_revision()?.is_none() || self.has_stand_in(tables)? {
            return Ok(());
        }
        self.sql().execute_batch(&tables.schema.replace("main.", "temp.")).map_err(DatabaseError::from)?;
        (tables.fill)(self, BEFORE_FIRST_REVISION)
    }

    fn has_stand_in(&self, tables: &LateTables) -> Result<bool> {
        let found: Option<bool> =
            self.sql().one("SELECT true FROM temp.sqlite_schema WHERE name = ?", [tables.name])?;
        Ok(found.is_some())
    }

    /// What to tell a user whose query is slow because it has to build late tables for itself.
    pub fn outdated_index_warning(&self) -> Result<Option<String>> {
        if self.outdated_revision()?.is_none() {
            return Ok(None);
        }
        let strand_count: usize = self.status_totals()?.iter().map(|total| total.count).sum();
        let warning = "an earlier release wrote to this store last, so this query is slow; the next write mends that";
        Ok((strand_count >= SLOW_STRAND_COUNT).then(|| warning.to_owned()))
    }
}

/// Adds to the late tables what earlier releases have saved. Call it at the start of a transaction that writes.
pub(in crate::store) fn catch_up(db: Sql<'_>) -> Result<()> {
    let reader = Reader::new(db);
    let Some(revision) = reader.outdated_revision()? else {
        return Ok(());
    };
    index_log_since(&reader, revision)?;
    index_records(db, revision)
}

/// Logs the changes of each document that has changed since `revision`. Other threads decode the documents.
fn index_log_since(reader: &Reader<'_>, revision: i64) -> Result<()> {
    reader.documents_since(Some(revision), |documents| {
        parallel::map_in_order(
            documents,
            |stored| stored.map(|stored| (stored.readable_log_entries(), stored.id)),
            |decoded| {
                let (entries, id) = decoded?;
                Ok(add_to_log(reader.sql(), &id, &entries)?)
            },
        )
    })
}

/// Ends a transaction that has changed the store since `revision`. Its entries of the log are in place already.
///
/// Terms are indexed here, all at once, because FTS5 writes out a piece of its index at each savepoint.
pub(in crate::store) fn finish_transaction(db: Sql<'_>, revision: i64) -> Result<()> {
    words::index_words_since(&Reader::new(db), revision)?;
    Ok(db.execute("UPDATE indexed SET revision = (SELECT revision FROM skein)", ())?)
}

/// Brings all the late tables but the log up to date, where another release or a repair has changed the index.
pub(in crate::store) fn index_records(db: Sql<'_>, since_revision: i64) -> Result<()> {
    // This only makes queries quicker. It is made here because an earlier release drops it when it repairs the index.
    db.execute("CREATE INDEX IF NOT EXISTS by_label ON labels (label)", ())?;
    finish_transaction(db, since_revision)
}

/// Drops the late tables, and makes them again with no rows.
pub(in crate::store) fn clear(db: Sql<'_>) -> Result<(), DatabaseError> {
    // SQLite cannot drop a full-text table whose settings it cannot read, so it is first given some that it can.
    db.execute_batch(
        "DROP TABLE IF EXISTS words_config;
         CREATE TABLE words_config (k PRIMARY KEY, v) WITHOUT ROWID;
         INSERT INTO words_config VALUES ('version', 4);",
    )?;
    for table in ["indexed", "log", "words", "words_config", "updates"] {
        db.execute_batch(&format!("DROP TABLE IF EXISTS {table}"))?;
    }
    Ok(db.execute_batch(FORMAT_3_SCHEMA)?)
}
