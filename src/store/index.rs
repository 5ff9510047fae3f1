//! Keeps the index rows of one strand in step with its document.

use rusqlite::{Connection, OptionalExtension, Params};

use super::Reader;
use super::database::{Sql, micros};
use crate::error::Result;
use crate::skein::{Strand, search};

pub fn execute(connection: &Connection, sql: &str, params: impl Params) -> Result<()> {
    Sql(connection).execute(sql, params)
}

/// Replaces what the index says of document `n` with `live`: the strand and its
/// JSON, or nothing for a deleted one.
pub fn replace(connection: &Connection, n: i64, id: &str, live: Option<(&Strand, &str)>) -> Result<()> {
    let was_blocking = remove(connection, n, id)?;
    let is_blocking = live.is_some_and(|(strand, _)| !strand.is_closed());
    if was_blocking != is_blocking {
        // A step up or down, where a recount would cost each dependent all its edges.
        let sql = "UPDATE strands SET blockers = blockers + ?
                   WHERE id IN (SELECT source FROM edges WHERE target = ? AND blocks)";
        execute(connection, sql, (if is_blocking { 1 } else { -1 }, id))?;
    }
    live.map_or(Ok(()), |(strand, json)| insert(connection, n, strand, json))
}

/// Returns whether the strand was one that blocks its dependents.
fn remove(connection: &Connection, n: i64, id: &str) -> Result<bool> {
    let mut statement = connection.prepare_cached("SELECT status <> 'closed' FROM strands WHERE n = ?")?;
    let Some(was_blocking) = statement.query_row([n], |row| row.get(0)).optional()? else {
        return Ok(false);
    };
    for table in ["strands", "records", "haystacks", "labels"] {
        execute(connection, &format!("DELETE FROM {table} WHERE n = ?"), [n])?;
    }
    execute(connection, "DELETE FROM edges WHERE source = ?", [id])?;
    Ok(was_blocking)
}

fn insert(connection: &Connection, n: i64, strand: &Strand, json: &str) -> Result<()> {
    let id = &*strand.id;
    execute(connection, "INSERT INTO records VALUES (?, ?)", (n, json))?;
    execute(connection, "INSERT INTO haystacks VALUES (?, ?)", (n, search::haystack(strand)))?;
    for label in &strand.labels {
        execute(connection, "INSERT INTO labels VALUES (?, ?)", (n, label))?;
    }
    for edge in strand.dependencies.values() {
        let row = (id, &*edge.depends_on_id, &*edge.r#type, edge.r#type.blocks());
        execute(connection, "INSERT INTO edges VALUES (?, ?, ?, ?)", row)?;
    }
    let blockers = match strand.dependencies.is_empty() {
        true => 0,
        false => Reader(connection).blockers(id)?.len() as i64,
    };
    let (status, issue_type, awake_at) = (&*strand.status, &*strand.issue_type, strand.awake_from().map(micros));
    let row = (n, id, strand.rank(), status, strand.priority, issue_type, &strand.assignee, awake_at, blockers);
    execute(connection, "INSERT INTO strands VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
}
