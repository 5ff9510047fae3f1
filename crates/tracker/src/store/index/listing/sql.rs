//! Turns a [`Selection`] into SQL, as a [`SelectionSql`].

use braid_core::{Status, search};
use braid_system::sqlite::{DatabaseError, micros};
use memchr::memmem::Finder;
use rusqlite::functions::{Context, FunctionFlags};
use rusqlite::types::{FromSqlError, Value};
use rusqlite::{Connection, Params, params_from_iter};
use serde_json::json;

use super::selection::{Selection, StrandScope};

/// Whether a strand is not in progress, or has a lease that has lapsed by the time given.
///
/// It reads only indexes, where neighbours in the queue share a disk page. Each row of `strands` would cost a page of its
/// own. That is why it takes the id from the rank, where [`Strand::sort_key`](braid_core::Strand::sort_key) puts it
/// after 24 bytes.
const IS_NOT_HELD: &str = "(NOT EXISTS (SELECT 1 FROM strands AS started INDEXED BY by_status
                                        WHERE started.status <> 'closed' AND started.status = 'in_progress'
                                          AND started.rank = strands.rank)
                            OR EXISTS (SELECT 1 FROM holds
                                       WHERE holds.id = CAST(substr(strands.rank, 25) AS TEXT) AND until <= ?))";

/// The `FROM` and `WHERE` of a selection. The SQL is all constants, and users' text goes only into the parameters.
pub(super) struct SelectionSql {
    /// The table of strands, with the index to scan it by.
    pub table: &'static str,
    conditions: Vec<&'static str>,
    /// A value for each `?` in the conditions, in order.
    params: Vec<Value>,
}

impl SelectionSql {
    pub fn new(selection: &Selection) -> Self {
        let mut sql = Self { table: table_for(&selection.scope), conditions: vec!["true"], params: Vec::new() };
        sql.require_scope(&selection.scope);
        sql.require_filters(selection);
        sql
    }

    /// Keeps only the strands that come after this position in the selection's order.
    pub fn require_after(&mut self, scope: &StrandScope, position: &[u8]) {
        match scope {
            StrandScope::AllById => self.require("id > CAST(? AS TEXT)", position.to_vec()),
            _ => self.require("rank > ?", position.to_vec()),
        }
    }

    /// All the conditions, as one expression.
    pub fn condition(&self) -> String {
        self.conditions.join(" AND ")
    }

    pub fn params(&self) -> impl Params {
        params_from_iter(&self.params)
    }

    /// Adds the conditions that keep only the strands in `scope`.
    ///
    /// Some look redundant. They are there because SQLite uses a partial index only if the query repeats its condition.
    fn require_scope(&mut self, scope: &StrandScope) {
        match scope {
            StrandScope::All | StrandScope::AllById => {}
            StrandScope::Unclosed => self.conditions.push("status <> 'closed'"),
            StrandScope::RecentlyClosed => self.conditions.push("status = 'closed'"),
            StrandScope::Status(status) if *status == Status::CLOSED => self.conditions.push("status = 'closed'"),
            StrandScope::Status(status) => self.require("status <> 'closed' AND status = ?", status.to_string()),
            // This is `Readiness::Ready`.
            StrandScope::Ready(now) => self.require("blockers = 0 AND awake_at <= ?", micros(*now)),
            // This only prefilters, and the scan applies the claim rule to what is left. The strands that are held are
            // left out here because they gather at the front of the queue, where every claim must pass them.
            StrandScope::Claimable(now, _) => {
                self.require_scope(&StrandScope::Ready(*now));
                self.require(IS_NOT_HELD, micros(*now));
            }
            // This is `Readiness::Blocked`.
            StrandScope::Blocked(now) => self.require("blockers > 0 AND awake_at <= ?", micros(*now)),
        }
    }

    /// Adds a condition for each filter that the selection has.
    ///
    /// A list is passed as one JSON array, so that the SQL is the same for any length and is prepared once.
    fn require_filters(&mut self, selection: &Selection) {
        if let Some(text) = &selection.text {
            // The `+` makes SQLite scan in order of rank. Without it, SQLite would look up each match and then sort.
            let has_text = "+strands.n IN (SELECT n FROM haystacks WHERE contains(folded, ?))";
            self.require(has_text, search::fold_case(text).into_bytes());
        }
        if let Some(is_blocked) = selection.is_blocked {
            self.require("(blockers > 0) = ?", is_blocked);
        }
        if let Some(assignee) = &selection.assignee {
            self.require("assignee = ? AND assignee <> ''", assignee.clone());
        }
        if let Some(issue_type) = &selection.issue_type {
            self.require("issue_type = ?", issue_type.to_string());
        }
        if !selection.priorities.is_empty() {
            let numbers: Vec<_> = selection.priorities.iter().map(|priority| priority.get()).collect();
            self.require("priority IN (SELECT value FROM json_each(?))", json!(numbers).to_string());
        }
        if !selection.labels.is_empty() {
            let lacks_no_label = "NOT EXISTS (SELECT 1 FROM json_each(?) AS wanted WHERE NOT EXISTS
                                      (SELECT 1 FROM labels WHERE labels.n = strands.n AND label = wanted.value))";
            self.require(lacks_no_label, json!(selection.labels).to_string());
        }
    }

    /// Adds a condition that has one parameter.
    fn require(&mut self, condition: &'static str, param: impl Into<Value>) {
        self.conditions.push(condition);
        self.params.push(param.into());
    }
}

/// The table of strands, with the SQL index that lists this scope in order. Naming the SQL index keeps SQLite from
/// choosing another and then sorting.
fn table_for(scope: &StrandScope) -> &'static str {
    match scope {
        StrandScope::AllById => "strands",
        StrandScope::All | StrandScope::Unclosed => "strands INDEXED BY by_rank",
        StrandScope::Status(status) if *status == Status::CLOSED => "strands INDEXED BY by_rank",
        StrandScope::Status(_) => "strands INDEXED BY by_status",
        StrandScope::RecentlyClosed => "strands INDEXED BY closings",
        StrandScope::Ready(_) | StrandScope::Claimable(..) => "strands INDEXED BY unblocked",
        StrandScope::Blocked(_) => "strands INDEXED BY blocked",
    }
}

/// Adds the SQL function `contains(haystack, needle)`, for search. SQLite's own `instr` is quadratic at worst.
pub fn register_sql_functions(connection: &Connection) -> Result<(), DatabaseError> {
    connection.create_scalar_function("contains", 2, FunctionFlags::SQLITE_DETERMINISTIC, contains)?;
    Ok(())
}

/// The body of the SQL function `contains`: whether its first argument has the second in it.
fn contains(call: &mut Context<'_>) -> rusqlite::Result<bool> {
    const HAYSTACK: usize = 0;
    const NEEDLE: i32 = 1;

    // SQLite keeps the finder for as long as the needle stays the same, so it is built once for a query.
    let finder = call.get_or_create_aux(NEEDLE, |needle| {
        let bytes = needle.as_blob()?;
        Ok::<_, FromSqlError>(Finder::new(bytes).into_owned())
    })?;
    let haystack = call.get_raw(HAYSTACK).as_blob()?;
    Ok(finder.find(haystack).is_some())
}
