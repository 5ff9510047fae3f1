//! Keeps the index in step with one strand's document.
//!
//! Besides the strand's own rows, two running counts must stay right: how many blockers each strand has, and the
//! `totals` by status. A `number` here is that of the strand's document, which the index calls `n`.

use std::collections::BTreeSet;

use braid_base::error::Result;
use braid_core::rules::edges::is_unfinished;
use braid_core::{Status, Strand, search};
use braid_system::sqlite::{DatabaseError, Sql, micros, text_column};
use rusqlite::Row;

use crate::store::Reader;

/// The tables that have one row for each strand, under its number.
const TABLES_BY_NUMBER: [&str; 3] = ["strands", "records", "haystacks"];

/// Replaces what the index says of a document. `live` is the strand and its export line, or `None` if it is deleted.
pub fn reindex_strand(db: Sql<'_>, number: i64, id: &str, live: Option<(&Strand, &str)>) -> Result<()> {
    let old_status = remove_rows(db, number, id)?;
    let new_status = live.map(|(strand, _)| &strand.status);
    update_dependents(db, id, old_status.as_ref(), new_status)?;

    replace_labels_and_edges(db, number, id, live.map(|(strand, _)| strand))?;
    if let Some((strand, export_line)) = live {
        insert_rows(db, number, strand, export_line)?;
    }
    Ok(())
}

/// Indexes a strand that has no rows in the index yet. Unlike [`reindex_strand`] it does not look for old rows to
/// remove, which makes an import faster.
pub fn index_new_strand(db: Sql<'_>, number: i64, strand: &Strand, export_line: &str) -> Result<()> {
    // Other strands may already have edges to this id, so the new strand may block them.
    update_dependents(db, &strand.id, None, Some(&strand.status))?;
    insert_labels_and_edges(db, number, strand)?;
    insert_rows(db, number, strand, export_line)
}

/// The columns of a strand that decide which row of `totals` counts it.
struct Counted {
    status: Status,
    blockers: i64,
}

impl Counted {
    fn read(row: &Row<'_>) -> rusqlite::Result<Self> {
        Ok(Self { status: text_column(row, 0)?, blockers: row.get(1)? })
    }
}

/// Adds `change` to one row of `totals`: the row that counts a strand with this status and this number of blockers.
fn adjust_total(db: Sql<'_>, status: &str, blockers: i64, change: i64) -> Result<(), DatabaseError> {
    let upsert = "INSERT INTO totals (status, is_blocked, count) VALUES (?1, ?2, ?3)
                  ON CONFLICT DO UPDATE SET count = count + ?3";
    db.execute(upsert, (status, blockers > 0, change))
}

/// If the strand `id` has started or stopped being a blocker, corrects `blockers` for each strand that has a blocking
/// edge to it, and corrects `totals` to match. A status of `None` means that the strand is not in the index.
///
/// Each count goes up or down by one. Counting again would cost every dependent a look at all its edges.
fn update_dependents(
    db: Sql<'_>,
    id: &str,
    old_status: Option<&Status>,
    new_status: Option<&Status>,
) -> Result<(), DatabaseError> {
    let change = match (is_unfinished(old_status), is_unfinished(new_status)) {
        (false, true) => 1,
        (true, false) => -1,
        _ => return Ok(()),
    };

    let query =
        "SELECT status, blockers FROM strands WHERE id IN (SELECT source FROM edges WHERE target = ? AND blocks)";
    let dependents = db.all(query, [id], Counted::read)?;
    if dependents.is_empty() {
        return Ok(());
    }

    let update = "UPDATE strands SET blockers = blockers + ?
                  WHERE id IN (SELECT source FROM edges WHERE target = ? AND blocks)";
    db.execute(update, (change, id))?;

    for Counted { status, blockers: old_blockers } in dependents {
        let new_blockers = old_blockers + change;
        let moves_to_other_total = old_blockers == 0 || new_blockers == 0;
        if moves_to_other_total {
            adjust_total(db, &status, old_blockers, -1)?;
            adjust_total(db, &status, new_blockers, 1)?;
        }
    }
    Ok(())
}

/// Removes a strand's rows and its lease (in `holds`), and takes it out of the totals.
///
/// Returns the status that it had, or `None` if it was not in the index.
fn remove_rows(db: Sql<'_>, number: i64, id: &str) -> Result<Option<Status>, DatabaseError> {
    let query = "SELECT status, blockers FROM strands WHERE n = ?";
    let Some(old) = Reader::new(db).first_row(query, [number], Counted::read)? else {
        return Ok(None);
    };

    adjust_total(db, &old.status, old.blockers, -1)?;
    for table in TABLES_BY_NUMBER {
        db.execute(&format!("DELETE FROM {table} WHERE n = ?"), [number])?;
    }
    db.execute("DELETE FROM holds WHERE id = ?", [id])?;
    Ok(Some(old.status))
}

/// Gives the index a strand's labels and outgoing edges, or none if it is deleted.
///
/// Most edits change neither. They are then left alone, which saves writing several pages to the disk.
fn replace_labels_and_edges(db: Sql<'_>, number: i64, id: &str, strand: Option<&Strand>) -> Result<(), DatabaseError> {
    let labels: Vec<String> = db.all("SELECT label FROM labels WHERE n = ?", [number], |row| row.get(0))?;
    let edge_keys: Vec<String> =
        db.all("SELECT target || ':' || type FROM edges WHERE source = ?", [id], |row| row.get(0))?;
    if let Some(strand) = strand
        && BTreeSet::from_iter(labels) == strand.labels
        && BTreeSet::from_iter(&edge_keys).into_iter().eq(strand.dependencies.keys())
    {
        return Ok(());
    }

    db.execute("DELETE FROM labels WHERE n = ?", [number])?;
    db.execute("DELETE FROM edges WHERE source = ?", [id])?;
    strand.map_or(Ok(()), |strand| insert_labels_and_edges(db, number, strand))
}

fn insert_labels_and_edges(db: Sql<'_>, number: i64, strand: &Strand) -> Result<(), DatabaseError> {
    for label in &strand.labels {
        db.execute("INSERT INTO labels (n, label) VALUES (?, ?)", (number, label))?;
    }
    for edge in strand.dependencies.values() {
        let row = (&*strand.id, &*edge.depends_on_id, &*edge.r#type, edge.r#type.blocks());
        db.execute("INSERT INTO edges (source, target, type, blocks) VALUES (?, ?, ?, ?)", row)?;
    }
    Ok(())
}

/// Writes a strand's row in each table that has one for each, and counts it in the totals. Its edges must be in place.
fn insert_rows(db: Sql<'_>, number: i64, strand: &Strand, export_line: &str) -> Result<()> {
    db.execute("INSERT INTO records (n, json) VALUES (?, ?)", (number, export_line))?;
    db.execute("INSERT INTO haystacks (n, folded) VALUES (?, ?)", (number, search::searchable_text(strand)))?;

    let blockers = if strand.dependencies.is_empty() { 0 } else { Reader::new(db).blockers(&strand.id)?.len() as i64 };
    insert_main_row(db, number, strand, blockers)?;
    adjust_total(db, &strand.status, blockers, 1)?;
    Ok(())
}

/// Writes the strand's row of `strands`, which listings filter and sort by.
fn insert_main_row(db: Sql<'_>, number: i64, strand: &Strand, blockers: i64) -> Result<(), DatabaseError> {
    let changed_at = match &strand.closed_at {
        Some(closed_at) if strand.is_closed() => closed_at,
        _ => &strand.updated_at,
    };

    let insert =
        "INSERT INTO strands (n, id, rank, status, priority, issue_type, assignee, awake_at, blockers, changed_at)
                  VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
    let row = (
        number,
        &*strand.id,
        strand.sort_key(),
        &*strand.status,
        strand.priority,
        &*strand.issue_type,
        &strand.assignee,
        strand.awake_from().map(micros),
        blockers,
        micros(changed_at.instant()),
    );
    db.execute(insert, row)
}
