//! The [`Reader`], and its look-ups of strands and edges. These use the index, and open no Loro document.

use std::ops::ControlFlow;

use braid_base::error::Result;
use braid_core::{EdgeType, Instant, Status, Strand, StrandId, id_sort_key};
use braid_system::sqlite::{DatabaseError, Sql, micros, parse_json, text_column};
use rusqlite::types::ValueRef;
use rusqlite::{OptionalExtension, Params, Row};

/// Reads one consistent state of the skein. Other files of the store add methods for their own tables.
#[derive(Clone, Copy)]
pub struct Reader<'a> {
    db: Sql<'a>,
}

/// What the store knows of an id.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Presence {
    /// A strand has it.
    Live,
    /// It has a document, in which the strand is deleted.
    Deleted,
    /// It has no document.
    Unknown,
}

/// The strand at the other end of an edge.
pub struct LinkedStrand {
    /// Its id.
    pub id: StrandId,
    /// The type of the edge.
    pub edge_type: EdgeType,
    /// `None` if the edge dangles: no strand in this skein has the id.
    pub status: Option<Status>,
}

/// A value that changes whenever the result of a read could: after any process's write, and when a deferral or a
/// lease ends.
#[derive(Clone, Copy, PartialEq, Hash)]
pub struct StoreVersion {
    revision: i64,
    latest_deferral_end: Option<i64>,
    latest_lease_end: Option<i64>,
}

impl<'a> Reader<'a> {
    pub(super) fn new(db: Sql<'a>) -> Self {
        Self { db }
    }

    /// Runs statements inside this reader's transaction.
    pub(super) fn sql(&self) -> Sql<'a> {
        self.db
    }

    /// A query's first row, converted by `read_row`, or `None` if it has no rows.
    pub(super) fn first_row<T>(
        &self,
        query: &str,
        params: impl Params,
        read_row: fn(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Option<T>, DatabaseError> {
        let mut statement = self.db.prepare_cached(query)?;
        Ok(statement.query_row(params, read_row).optional()?)
    }

    /// Lends each of a query's rows to `visit`, until it breaks.
    pub(super) fn for_each_row(
        &self,
        query: &str,
        params: impl Params,
        mut visit: impl FnMut(&Row<'_>) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let mut statement = self.db.prepare_cached(query).map_err(DatabaseError::from)?;
        let mut rows = statement.query(params).map_err(DatabaseError::from)?;
        while let Some(row) = rows.next().map_err(DatabaseError::from)? {
            if visit(row)?.is_break() {
                break;
            }
        }
        Ok(())
    }

    /// As [`Reader::first_row`], for a row whose absence means damage.
    fn required_row<T>(
        &self,
        query: &str,
        params: impl Params,
        read_row: fn(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<T, DatabaseError> {
        let row = self.first_row(query, params, read_row)?;
        row.ok_or_else(|| rusqlite::Error::QueryReturnedNoRows.into())
    }
}

impl Reader<'_> {
    /// The store's version at the time `now`.
    pub fn version(&self, now: Instant) -> Result<StoreVersion> {
        let query = "SELECT revision,
                            (SELECT max(awake_at) FROM strands WHERE status = 'deferred' AND awake_at <= ?1),
                            (SELECT max(until) FROM holds WHERE until <= ?1)
                     FROM skein";
        let version = self.required_row(query, [micros(now)], |row| {
            Ok(StoreVersion { revision: row.get(0)?, latest_deferral_end: row.get(1)?, latest_lease_end: row.get(2)? })
        })?;
        Ok(version)
    }

    /// Whether exactly this id is a strand's, was a deleted strand's, or is unknown.
    pub fn presence(&self, id: &str) -> Result<Presence> {
        let query = "SELECT EXISTS (SELECT 1 FROM strands WHERE strands.n = documents.n) FROM documents WHERE id = ?";
        let is_indexed: Option<bool> = self.sql().one(query, [id])?;
        Ok(match is_indexed {
            Some(true) => Presence::Live,
            Some(false) => Presence::Deleted,
            None => Presence::Unknown,
        })
    }

    /// The record of a live strand, as the line of JSON that an export has for it.
    pub fn export_line(&self, id: &str) -> Result<Option<String>> {
        Ok(self.sql().one("SELECT json FROM strands JOIN records USING (n) WHERE id = ?", [id])?)
    }

    /// The live strand that has exactly this id.
    pub fn strand(&self, id: &str) -> Result<Option<Strand>> {
        match self.export_line(id)? {
            Some(json) => Ok(Some(parse_json(&json)?)),
            None => Ok(None),
        }
    }

    /// The ids that `is_wanted` accepts, sorted. It tests the id of every live strand, every deleted strand, and every
    /// tombstone that an import skipped.
    pub fn known_ids(&self, is_wanted: impl Fn(&str) -> bool) -> Result<Vec<StrandId>> {
        let mut ids = self.document_ids(&is_wanted)?;
        for id in self.tombstone_ids()? {
            if is_wanted(&id) {
                ids.push(id);
            }
        }
        ids.sort();
        ids.dedup();
        Ok(ids)
    }

    /// The ids of documents that `is_wanted` accepts. Each is tested in SQLite's own buffer, so only those are copied.
    fn document_ids(&self, is_wanted: impl Fn(&str) -> bool) -> Result<Vec<StrandId>, DatabaseError> {
        let mut statement = self.db.prepare_cached("SELECT id FROM documents ORDER BY id")?;
        let mut rows = statement.query(())?;

        let mut ids = Vec::new();
        while let Some(row) = rows.next()? {
            if row.get_ref(0)?.as_str().is_ok_and(&is_wanted) {
                ids.push(text_column(row, 0)?);
            }
        }
        Ok(ids)
    }

    /// What `id` depends on, sorted by id. Dangling edges are included.
    pub fn dependencies(&self, id: &str) -> Result<Vec<LinkedStrand>> {
        let query = "SELECT target, type, status FROM edges LEFT JOIN strands ON id = target
                     WHERE source = ? ORDER BY target, type";
        self.linked_strands(query, id)
    }

    /// What depends on `id`, sorted by id.
    pub fn dependents(&self, id: &str) -> Result<Vec<LinkedStrand>> {
        let query = "SELECT source, type, status FROM edges JOIN strands ON id = source
                     WHERE target = ? ORDER BY source, type";
        self.linked_strands(query, id)
    }

    fn linked_strands(&self, query: &str, id: &str) -> Result<Vec<LinkedStrand>> {
        let mut links = self.sql().all(query, [id], read_linked_strand)?;
        links.sort_by_cached_key(|link| id_sort_key(&link.id));
        Ok(links)
    }

    /// Runs a query whose rows are ids, and sorts them as listings do.
    pub(super) fn sorted_ids(&self, query: &str, params: impl Params) -> Result<Vec<StrandId>> {
        let mut ids: Vec<StrandId> = self.sql().all(query, params, |row| text_column(row, 0))?;
        ids.sort_by_cached_key(|id| id_sort_key(id));
        Ok(ids)
    }

    /// The children of `id`, open and closed, sorted by id.
    pub fn children(&self, id: &str) -> Result<Vec<LinkedStrand>> {
        let mut dependents = self.dependents(id)?;
        dependents.retain(|dependent| dependent.edge_type == EdgeType::PARENT_CHILD);
        Ok(dependents)
    }

    /// The strands that block `id` now, sorted. This is [`is_blocker`](braid_core::rules::edges::is_blocker) in SQL.
    pub fn blockers(&self, id: &str) -> Result<Vec<StrandId>> {
        let query = "SELECT DISTINCT target FROM edges JOIN strands ON id = target
                     WHERE source = ? AND blocks AND status <> 'closed'";
        self.sorted_ids(query, [id])
    }

    /// Every edge that can be part of a cycle, as the numbers of its source and its target. Numbers take far less
    /// memory than ids, and [`Reader::id_of_number`] turns one back.
    ///
    /// This is [`can_be_in_cycle`](braid_core::rules::edges::can_be_in_cycle) in SQL.
    pub fn ordering_edges(&self) -> Result<Vec<(u32, u32)>> {
        let query = "SELECT s.n, t.n FROM edges
                     CROSS JOIN strands s ON s.id = source
                     CROSS JOIN strands t ON t.id = target
                     WHERE blocks OR type = ?";
        Ok(self.sql().all(query, [&*EdgeType::PARENT_CHILD], |row| row.try_into())?)
    }

    /// The id of the live strand that has this number in the index.
    pub fn id_of_number(&self, number: u32) -> Result<StrandId> {
        Ok(self.required_row("SELECT id FROM strands WHERE n = ?", [number], |row| text_column(row, 0))?)
    }
}

/// Reads a row of an id, an edge type and a status, which is null for a dangling edge.
fn read_linked_strand(row: &Row<'_>) -> rusqlite::Result<LinkedStrand> {
    let status = match row.get_ref(2)? {
        ValueRef::Null => None,
        _ => Some(text_column(row, 2)?),
    };
    Ok(LinkedStrand { id: text_column(row, 0)?, edge_type: text_column(row, 1)?, status })
}
