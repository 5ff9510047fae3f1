//! Keeps the index rows of one strand in step with its document.

use braid_base::error::Result;
use braid_core::{Status, Strand, search};
use rusqlite::OptionalExtension;

use crate::store::Reader;
use braid_system::sqlite::{Sql, micros};

/// Replaces what the index says of document `n` with `live`: the strand and its
/// JSON, or nothing for a deleted one.
pub fn reindex_strand(db: Sql<'_>, n: i64, id: &str, live: Option<(&Strand, &str)>) -> Result<()> {
    index_strand(db, n, id, remove(db, n, id)?, live)
}

/// For a document of which the index says nothing.
pub fn index_strand(db: Sql<'_>, n: i64, id: &str, was_blocking: bool, live: Option<(&Strand, &str)>) -> Result<()> {
    let is_blocking = live.is_some_and(|(strand, _)| !strand.is_closed());
    if was_blocking != is_blocking {
        // A step up or down, where a recount would cost each dependent all its edges.
        let sql = "UPDATE strands SET blockers = blockers + ?
                   WHERE id IN (SELECT source FROM edges WHERE target = ? AND blocks)";
        let dependents =
            "SELECT status, blockers FROM strands WHERE id IN (SELECT source FROM edges WHERE target = ? AND blocks)";
        let (step, dependents) = (if is_blocking { 1 } else { -1 }, db.all(dependents, [id], |row| row.try_into())?);
        if !dependents.is_empty() {
            db.execute(sql, (step, id))?;
        }
        for (status, blockers) in
            dependents.into_iter().filter(|(_, blockers): &(String, i64)| *blockers.min(&(blockers + step)) == 0)
        {
            count(db, &status, blockers, -1)?;
            count(db, &status, blockers + step, 1)?;
        }
    }
    live.map_or(Ok(()), |(strand, json)| insert(db, n, strand, json))
}

/// Returns whether the strand was one that blocks its dependents.
fn remove(db: Sql<'_>, n: i64, id: &str) -> Result<bool> {
    let mut statement = db.prepare_cached("SELECT status, blockers FROM strands WHERE n = ?")?;
    let Some((status, blockers)) = statement.query_row([n], |row| <(String, i64)>::try_from(row)).optional()? else {
        return Ok(false);
    };
    count(db, &status, blockers, -1)?;
    db.execute("DELETE FROM holds WHERE id = ?", [id])?;
    for table in ["strands", "records", "haystacks", "labels"] {
        db.execute(&format!("DELETE FROM {table} WHERE n = ?"), [n])?;
    }
    db.execute("DELETE FROM edges WHERE source = ?", [id])?;
    Ok(status != *Status::CLOSED)
}

fn count(db: Sql<'_>, status: &str, blockers: i64, step: i64) -> Result<()> {
    let sql = "INSERT INTO totals VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET count = count + ?3";
    Ok(db.execute(sql, (status, blockers > 0, step))?)
}

fn insert(db: Sql<'_>, n: i64, strand: &Strand, json: &str) -> Result<()> {
    let id = &*strand.id;
    db.execute("INSERT INTO records VALUES (?, ?)", (n, json))?;
    db.execute("INSERT INTO haystacks VALUES (?, ?)", (n, search::searchable_text(strand)))?;
    for label in &strand.labels {
        db.execute("INSERT INTO labels VALUES (?, ?)", (n, label))?;
    }
    for edge in strand.dependencies.values() {
        let row = (id, &*edge.depends_on_id, &*edge.r#type, edge.r#type.blocks());
        db.execute("INSERT INTO edges VALUES (?, ?, ?, ?)", row)?;
    }
    let blockers = match strand.dependencies.is_empty() {
        true => 0,
        false => Reader(db).blockers(id)?.len() as i64,
    };
    let (status, issue_type, awake_at) = (&*strand.status, &*strand.issue_type, strand.awake_from().map(micros));
    let changed_at =
        micros(strand.closed_at.as_ref().filter(|_| strand.is_closed()).unwrap_or(&strand.updated_at).instant());
    count(db, status, blockers, 1)?;
    let row = (
        n,
        id,
        strand.sort_key(),
        status,
        strand.priority,
        issue_type,
        &strand.assignee,
        awake_at,
        blockers,
        changed_at,
    );
    Ok(db.execute("INSERT INTO strands VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row)?)
}
