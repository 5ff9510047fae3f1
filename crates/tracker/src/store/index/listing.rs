//! Scans of many strands. Records are handed over one at a time as the JSON that
//! the index holds, so a listing costs no parsing and no memory.

use std::ops::ControlFlow;

use braid_base::error::Result;
use braid_core::{Instant, IssueType, Priority, Status, Strand, search};
use rusqlite::functions::FunctionFlags;
use rusqlite::types::Value;
use rusqlite::{Connection, params_from_iter};
use serde_json::json;

use crate::store::{Claimability, Reader};
use braid_system::sqlite::{DatabaseError, micros};

#[derive(Default)]
pub enum StrandScope {
    #[default]
    All,
    /// All, in order of id rather than of rank.
    AllById,
    Unclosed,
    Status(Status),
    Ready(Instant),
    /// By this author.
    Claimable(Instant, String),
    Blocked(Instant),
    /// The closed ones, latest first. A scan of them cannot go on from a position.
    RecentlyClosed,
}

/// Which strands to list: those in scope that pass every filter given.
#[derive(Default)]
pub struct Selection {
    pub scope: StrandScope,
    pub labels: Vec<String>,
    pub assignee: Option<String>,
    pub issue_type: Option<IssueType>,
    pub priorities: Vec<Priority>,
    /// Whether it must have open blockers, or have none.
    pub is_blocked: Option<bool>,
    pub text: Option<String>,
}

impl Selection {
    /// The column that gives each strand its position.
    pub fn order(&self) -> &'static str {
        match self.scope {
            StrandScope::AllById => "id",
            StrandScope::RecentlyClosed => "changed_at DESC",
            _ => "rank",
        }
    }
}

impl From<StrandScope> for Selection {
    fn from(scope: StrandScope) -> Self {
        Self { scope, ..Self::default() }
    }
}

/// The `FROM` and `WHERE` of a selection. Users' text goes only into `params`.
struct Clauses {
    table: &'static str,
    conditions: Vec<&'static str>,
    params: Vec<Value>,
}

impl Clauses {
    fn of(selection: &Selection) -> Self {
        let mut clauses = Self { table: "strands INDEXED BY by_rank", conditions: vec!["true"], params: Vec::new() };
        match &selection.scope {
            StrandScope::All => {}
            StrandScope::AllById => clauses.table = "strands",
            StrandScope::Unclosed => clauses.conditions.push("status <> 'closed'"),
            StrandScope::Status(status) if *status == Status::CLOSED => clauses.conditions.push("status = 'closed'"),
            StrandScope::Status(status) => {
                clauses.table = "strands INDEXED BY by_status";
                clauses.and("status <> 'closed' AND status = ?", status.to_string());
            }
            StrandScope::RecentlyClosed => {
                clauses.table = "strands INDEXED BY closings";
                clauses.conditions.push("status = 'closed'");
            }
            StrandScope::Ready(now) | StrandScope::Claimable(now, _) => {
                clauses.table = "strands INDEXED BY unblocked";
                clauses.and("blockers = 0 AND awake_at <= ?", micros(*now));
            }
            StrandScope::Blocked(now) => {
                clauses.table = "strands INDEXED BY blocked";
                clauses.and("blockers > 0 AND awake_at <= ?", micros(*now));
            }
        }
        if let Some(text) = &selection.text {
            clauses.and(
                "+strands.n IN (SELECT n FROM haystacks WHERE contains(folded, ?))",
                search::fold_case(text).into_bytes(),
            );
        }
        if let Some(is_blocked) = selection.is_blocked {
            clauses.and("(blockers > 0) = ?", is_blocked);
        }
        if let Some(assignee) = &selection.assignee {
            clauses.and("assignee = ? AND assignee <> ''", assignee.clone());
        }
        if let Some(issue_type) = &selection.issue_type {
            clauses.and("issue_type = ?", issue_type.to_string());
        }
        if !selection.priorities.is_empty() {
            let numbers: Vec<_> = selection.priorities.iter().map(|priority| priority.get()).collect();
            clauses.and("priority IN (SELECT value FROM json_each(?))", json!(numbers).to_string());
        }
        if !selection.labels.is_empty() {
            let condition = "NOT EXISTS (SELECT 1 FROM json_each(?) AS wanted WHERE NOT EXISTS
                (SELECT 1 FROM labels WHERE labels.n = strands.n AND label = wanted.value))";
            clauses.and(condition, json!(selection.labels).to_string());
        }
        clauses
    }

    fn and(&mut self, condition: &'static str, param: impl Into<Value>) {
        self.conditions.push(condition);
        self.params.push(param.into());
    }
}

impl Reader<'_> {
    pub fn count_strands(&self, selection: &Selection) -> Result<usize> {
        let Clauses { table, conditions, params } = Clauses::of(selection);
        let (from, params) = (format!("FROM {table} WHERE {}", conditions.join(" AND ")), params_from_iter(params));
        let Some(mut rule) = self.rule_for(selection) else {
            return Ok(self.0.one::<u32>(&format!("SELECT count(*) {from}"), params)?.unwrap_or(0) as usize);
        };
        let ids = self.0.all(&format!("SELECT id {from}"), params, |row| row.get::<_, String>(0))?;
        ids.iter().map(|id| Ok(usize::from(rule.allows(id)?))).sum()
    }

    /// The part of a selection that is not SQL.
    fn rule_for<'a>(&'a self, selection: &'a Selection) -> Option<Claimability<'a>> {
        if let StrandScope::Claimable(now, author) = &selection.scope {
            Some(Claimability::new(*self, author, *now))
        } else {
            None
        }
    }

    pub fn first_strands(&self, selection: &Selection, most: usize) -> Result<Vec<Strand>> {
        let mut strands = Vec::new();
        self.scan_records(selection, &[], |_, json| {
            strands.push(braid_system::sqlite::parse_json(json)?);
            Ok(if strands.len() >= most { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })?;
        Ok(strands)
    }

    /// Visits each record in order, with its position. A scan that starts `after`
    /// a position goes on from there, whatever has been written since.
    pub fn scan_records(
        &self,
        selection: &Selection,
        after: &[u8],
        mut visit: impl FnMut(&[u8], &str) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let mut clauses = Clauses::of(selection);
        let (order, mut rule) = (selection.order(), self.rule_for(selection));
        let position = if order == "id" { "id" } else { "rank" };
        // A record is a page of its own to read, so that waits until the rule has passed the strand.
        let (column, join) = if rule.is_some() { ("id", "") } else { ("json", "CROSS JOIN records USING (n)") };
        clauses.and(if order == "id" { "id > CAST(? AS TEXT)" } else { "rank > ?" }, after.to_vec());
        let Clauses { table, conditions, params } = clauses;
        let mut statement = self.0.prepare_cached(&format!(
            "SELECT {position}, {column} FROM {table} {join} WHERE {} ORDER BY {order}",
            conditions.join(" AND ")
        ))?;
        let mut rows = statement.query(params_from_iter(params))?;
        while let Some(row) = rows.next()? {
            let position = row.get_ref(0)?.as_bytes().map_err(DatabaseError::damaged)?;
            let text = row.get_ref(1)?.as_str().map_err(DatabaseError::damaged)?;
            let flow = match rule.as_mut().map(|rule| rule.allows(text)).transpose()? {
                None => visit(position, text)?,
                Some(true) => {
                    let json = self
                        .export_line(text)?
                        .ok_or_else(|| braid_system::sqlite::DatabaseError::damaged(format!("{text} has no record")))?;
                    visit(position, &json)?
                }
                Some(false) => continue,
            };
            if flow.is_break() {
                break;
            }
        }
        Ok(())
    }
}

/// Adds `contains(haystack, needle)`. SQLite's `instr` is quadratic at worst.
pub fn register_sql_functions(connection: &Connection) -> rusqlite::Result<()> {
    connection.create_scalar_function("contains", 2, FunctionFlags::SQLITE_DETERMINISTIC, |call| {
        let finder = call.get_or_create_aux(1, |needle| {
            needle.as_blob().map(|needle| memchr::memmem::Finder::new(needle).into_owned())
        })?;
        Ok(finder.find(call.get_raw(0).as_blob()?).is_some())
    })
}
