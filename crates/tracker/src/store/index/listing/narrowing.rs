//! Finds a short list of strands for a listing to start from.
//!
//! A listing usually goes through its scope in order, and stops when it has enough. With a filter that few strands pass,
//! it would go through the whole skein. So each filter that has an index is asked first.

use std::ops::Range;

use braid_base::error::Result;
use braid_system::sqlite::micros;
use rusqlite::params_from_iter;
use rusqlite::types::Value;
use serde_json::json;

use super::selection::Selection;
use crate::store::Reader;

/// Up to about this many, looking strands up and sorting them is quicker than coming across them in order.
const MAX_CANDIDATES: usize = 1000;
/// Up to about this many, listing the strands that were updated in a range is quicker than looking each strand up.
const MAX_LISTED_UPDATES: u32 = 8000;

/// The query for the numbers of all the strands below the one whose id is given. In a cycle that includes itself.
pub(super) const DESCENDANTS: &str = "
    WITH RECURSIVE below (id) AS (
        SELECT source FROM edges WHERE target = ? AND blocks = 0 AND type = 'parent-child'
        UNION
        SELECT source FROM below CROSS JOIN edges ON target = below.id WHERE blocks = 0 AND type = 'parent-child'
    )
    SELECT n FROM below CROSS JOIN strands USING (id)";

/// The times of update that a selection allows, in microseconds since 1970. `None` if it allows any.
pub(super) fn update_range(selection: &Selection) -> Option<Range<i64>> {
    if selection.updated_since.is_none() && selection.updated_before.is_none() {
        return None;
    }
    Some(selection.updated_since.map_or(i64::MIN, micros)..selection.updated_before.map_or(i64::MAX, micros))
}

/// Whether so few strands were updated in this range that they are worth listing.
///
/// Those that were updated lately are mostly new, and so come last among the strands of their priority. A listing then
/// has to pass thousands of others to reach them.
pub(super) fn has_few_updates(reader: &Reader<'_>, range: &Range<i64>) -> Result<bool> {
    let query = "SELECT n FROM updates WHERE updated_at >= ? AND updated_at < ? LIMIT 1 OFFSET ?";
    Ok(reader.sql().one::<i64>(query, (range.start, range.end, MAX_LISTED_UPDATES))?.is_none())
}

/// The numbers of a few strands, among which are all those of the selection. `None` if no filter leaves so few.
pub(super) fn few_candidates(reader: &Reader<'_>, selection: &Selection) -> Result<Option<Vec<i64>>> {
    for (query, params) in candidate_queries(selection) {
        let limited = format!("{query} LIMIT {}", MAX_CANDIDATES + 1);
        let numbers: Vec<i64> = reader.sql().all(&limited, params_from_iter(params), |row| row.get(0))?;
        if numbers.len() <= MAX_CANDIDATES {
            return Ok(Some(numbers));
        }
    }
    Ok(None)
}

/// For each filter that has an index, a query for the strands that pass it, and that query's parameters.
fn candidate_queries(selection: &Selection) -> Vec<(&'static str, Vec<Value>)> {
    const WITH_ANY_LABEL: &str = "SELECT n FROM labels WHERE label IN (SELECT value FROM json_each(?))";

    let mut queries = Vec::new();
    if let Some(range) = update_range(selection) {
        let query = "SELECT n FROM updates WHERE updated_at >= ? AND updated_at < ?";
        queries.push((query, vec![range.start.into(), range.end.into()]));
    }
    for label in &selection.labels {
        queries.push((WITH_ANY_LABEL, vec![json!([label]).to_string().into()]));
    }
    if !selection.any_labels.is_empty() {
        queries.push((WITH_ANY_LABEL, vec![json!(selection.any_labels).to_string().into()]));
    }

    // The index by status has only the strands that are not closed.
    if selection.is_stuck {
        let query = "SELECT n FROM strands INDEXED BY by_status
                     WHERE status <> 'closed' AND status NOT IN ('open', 'deferred')";
        queries.push((query, Vec::new()));
    }
    if selection.leaves_out_closed() {
        if !selection.statuses.is_empty() {
            let query = "SELECT n FROM strands INDEXED BY by_status
                         WHERE status <> 'closed' AND status IN (SELECT value FROM json_each(?))";
            queries.push((query, vec![json!(selection.statuses).to_string().into()]));
        }
        if let Some(assignee) = &selection.assignee {
            let query = "SELECT n FROM strands INDEXED BY by_status WHERE status <> 'closed' AND assignee = ?";
            queries.push((query, vec![assignee.clone().into()]));
        }
    }
    queries
}
