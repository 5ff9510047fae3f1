//! Turns a [`Selection`] into SQL, as a [`SelectionSql`].

use braid_base::error::Result;
use braid_core::{Status, search};
use braid_system::sqlite::{DatabaseError, micros};
use jiff::SignedDuration;
use memchr::memmem::Finder;
use rusqlite::functions::{Context, FunctionFlags};
use rusqlite::types::{FromSqlError, Value};
use rusqlite::{Connection, Params, params_from_iter};
use serde_json::json;

use super::narrowing::{DESCENDANTS, few_candidates, has_few_updates, update_range};
use super::selection::{Selection, StrandScope};
use crate::store::Reader;
use crate::store::index::late_tables::WORDS;
use crate::store::index::words::match_any;

/// Work in progress counts as stuck once it has not changed for this long, which is also how long a lease usually lasts.
const STUCK_AFTER: SignedDuration = SignedDuration::from_hours(24);

/// Whether a strand is stuck, given the time since which it must have changed, and the time now.
///
/// A status of another tracker's, such as `hooked`, counts as work in progress if the strand has an assignee.
const IS_STUCK: &str = "status NOT IN ('open', 'deferred', 'closed') AND (status = 'blocked' OR
                            (status = 'in_progress' OR assignee <> '') AND (blockers > 0 OR changed_at < ? OR
                                EXISTS (SELECT 1 FROM holds WHERE holds.id = strands.id AND until <= ?)))";

/// Whether a strand has any of the labels in a JSON array.
const HAS_ANY_LABEL: &str = "EXISTS (SELECT 1 FROM labels
                                     WHERE labels.n = strands.n AND +label IN (SELECT value FROM json_each(?)))";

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
    /// Whether the table yields few strands, or only the matches of some words.
    pub is_narrowed: bool,
    conditions: Vec<String>,
    /// A value for each `?` in the conditions, in order.
    params: Vec<Value>,
}

impl SelectionSql {
    pub fn new(reader: &Reader<'_>, selection: &Selection) -> Result<Self> {
        if selection.words.is_some() || selection.excluded_words.is_some() || selection.uses_update_times() {
            reader.prepare(&WORDS)?;
        }

        let table = table_for(&selection.scope);
        let mut sql = Self { table, is_narrowed: false, conditions: vec!["true".to_owned()], params: Vec::new() };
        sql.narrow(reader, selection)?;
        sql.require_scope(&selection.scope);
        sql.require_fields(selection);
        sql.require_labels(selection);
        sql.require_times(reader, selection)?;
        Ok(sql)
    }

    /// Starts from the strands that pass one filter, if that is quicker than going through the scope in order.
    fn narrow(&mut self, reader: &Reader<'_>, selection: &Selection) -> Result<()> {
        const BY_NUMBER: &str = "strands NOT INDEXED";

        if let Some(ancestor) = &selection.ancestor {
            let is_descendant = format!("strands.n IN ({DESCENDANTS}) AND strands.id <> ?");
            self.require_with(&is_descendant, [ancestor.to_string(), ancestor.to_string()]);
            self.table = BY_NUMBER;
        } else if selection.words.is_none()
            && let Some(numbers) = few_candidates(reader, selection)?
        {
            self.require("strands.n IN (SELECT value FROM json_each(?))", json!(numbers).to_string());
            self.table = BY_NUMBER;
        }
        self.is_narrowed = self.table == BY_NUMBER;

        if let Some(words) = &selection.words {
            // The `+` keeps SQLite from searching for the words once for each of the strands above.
            self.require("words MATCH ? AND strands.n = +words.rowid", match_any(words.phrases()));
            self.table = "words CROSS JOIN strands";
            self.is_narrowed = true;
        }
        Ok(())
    }

    /// All the conditions, as one expression.
    pub fn condition(&self) -> String {
        self.conditions.join(" AND ")
    }

    /// The value of each `?` in the condition.
    pub fn values(&self) -> &[Value] {
        &self.params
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
            StrandScope::Unclosed => self.require_fixed("status <> 'closed'"),
            // This leaves out what `Strand::is_memory` accepts.
            StrandScope::Work => self.require_fixed(
                "status <> 'closed' AND (status <> 'deferred' OR issue_type <> 'memory' OR awake_at IS NOT NULL)",
            ),
            StrandScope::RecentlyClosed => self.require_fixed("status = 'closed'"),
            StrandScope::Status(status) if *status == Status::CLOSED => self.require_fixed("status = 'closed'"),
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

    /// Adds a condition for each filter on a strand's own fields.
    ///
    /// A list is passed as one JSON array, so that the SQL is the same for any length and is prepared once.
    fn require_fields(&mut self, selection: &Selection) {
        if let Some(text) = &selection.text {
            // The `+` makes SQLite scan in order of rank. Without it, SQLite would look up each match and then sort.
            let has_text = "+strands.n IN (SELECT n FROM haystacks WHERE contains(folded, ?))";
            self.require(has_text, search::fold_case(text).into_bytes());
        }
        if let Some(words) = &selection.excluded_words {
            self.require("strands.n NOT IN (SELECT rowid FROM words WHERE words MATCH ?)", match_any(words.phrases()));
        }
        if let Some(id) = &selection.id {
            self.require("strands.id = ?", id.to_string());
        }
        if let Some(id) = &selection.excluded_id {
            self.require("strands.id <> ?", id.to_string());
        }
        if selection.is_asleep {
            self.require("(awake_at IS NULL OR awake_at > ?)", micros(selection.now));
        }
        if !selection.statuses.is_empty() {
            self.require("status IN (SELECT value FROM json_each(?))", json!(selection.statuses).to_string());
        }
        if selection.is_unassigned {
            self.require_fixed("assignee = ''");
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
    }

    fn require_labels(&mut self, selection: &Selection) {
        if !selection.labels.is_empty() {
            let lacks_no_label = "NOT EXISTS (SELECT 1 FROM json_each(?) AS wanted WHERE NOT EXISTS
                                      (SELECT 1 FROM labels WHERE labels.n = strands.n AND label = wanted.value))";
            self.require(lacks_no_label, json!(selection.labels).to_string());
        }
        if !selection.any_labels.is_empty() {
            self.require(HAS_ANY_LABEL, json!(selection.any_labels).to_string());
        }
        if !selection.excluded_labels.is_empty() {
            self.require(&format!("NOT {HAS_ANY_LABEL}"), json!(selection.excluded_labels).to_string());
        }
    }

    fn require_times(&mut self, reader: &Reader<'_>, selection: &Selection) -> Result<()> {
        const IS_AMONG_UPDATED: &str = "+strands.n IN (SELECT n FROM updates WHERE updated_at >= ? AND updated_at < ?)";
        const IS_UPDATED: &str = "EXISTS (SELECT 1 FROM updates WHERE updates.n = strands.n
                                          AND +updated_at >= ? AND +updated_at < ?)";

        if let Some(range) = update_range(selection) {
            let is_worth_listing = !self.is_narrowed && has_few_updates(reader, &range)?;
            let is_in_range = if is_worth_listing { IS_AMONG_UPDATED } else { IS_UPDATED };
            self.require_with(is_in_range, [range.start, range.end]);
        }
        if selection.is_stuck {
            self.require_with(IS_STUCK, [micros(selection.now - STUCK_AFTER), micros(selection.now)]);
        }
        Ok(())
    }

    /// Adds a condition that has one parameter.
    pub fn require(&mut self, condition: &str, param: impl Into<Value>) {
        self.require_with(condition, [param]);
    }

    /// Adds a condition, with a value for each of its parameters.
    fn require_with(&mut self, condition: &str, params: impl IntoIterator<Item = impl Into<Value>>) {
        self.require_fixed(condition);
        self.params.extend(params.into_iter().map(Into::into));
    }

    fn require_fixed(&mut self, condition: &str) {
        self.conditions.push(condition.to_owned());
    }
}

/// The table of strands, with the SQL index that lists this scope in order. Naming the SQL index keeps SQLite from
/// choosing another and then sorting.
fn table_for(scope: &StrandScope) -> &'static str {
    match scope {
        StrandScope::AllById => "strands",
        StrandScope::All | StrandScope::Unclosed | StrandScope::Work => "strands INDEXED BY by_rank",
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
