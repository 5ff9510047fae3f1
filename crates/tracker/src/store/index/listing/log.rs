//! Reads the log of the whole skein, newest entry first.

use std::ops::ControlFlow;

use braid_base::error::Result;
use braid_core::Instant;
use braid_system::sqlite::{DatabaseError, micros};
use rusqlite::types::Value;
use rusqlite::{Row, params_from_iter};

use super::selection::Selection;
use super::sql::SelectionSql;
use crate::store::Reader;
use crate::store::index::late_tables::LOG;

/// Whether an entry is by the name given: as its author, as its agent, or as the host that its agent is named after.
const IS_BY: &str = "(author = ?3 COLLATE NOCASE OR agent = ?3 OR instr(agent, ?3 || '@') = 1)";

/// Which entries of the log to read.
pub struct LogSelection {
    /// The time of the earliest.
    pub since: Option<Instant>,
    /// The time of the latest.
    pub until: Option<Instant>,
    /// An author, an agent or a host that must have made them.
    pub by: Option<String>,
    /// The strands that they must be about, as those are now. With `None`, deleted strands count too.
    pub strands: Option<Selection>,
}

/// A [`LogEntry`](braid_core::history::LogEntry) as the store has it.
pub struct LogRow {
    /// When it happened.
    pub time: Instant,
    /// The id of its strand.
    pub id: String,
    /// That strand's title now. `None` if the strand is deleted.
    pub title: Option<String>,
    /// Who did it.
    pub author: String,
    /// Which of their agents did it.
    pub agent: Option<String>,
    /// What happened.
    pub summary: String,
    /// Its version in the strand's history.
    pub version: Option<String>,
}

impl Reader<'_> {
    /// Calls `visit` with each entry in turn, newest first, until it breaks.
    pub fn scan_log(
        &self,
        selection: &LogSelection,
        mut visit: impl FnMut(LogRow) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        self.prepare(&LOG)?;

        let mut params: Vec<Value> = vec![
            selection.since.map_or(i64::MIN, micros).into(),
            selection.until.map_or(i64::MAX, micros).into(),
            selection.by.clone().into(),
        ];
        let mut is_of_wanted_strand = "true".to_owned();
        if let Some(strands) = &selection.strands {
            let sql = SelectionSql::new(self, strands)?;
            is_of_wanted_strand = strand_condition(&sql);
            params.extend_from_slice(sql.values());
        }

        let query = format!(
            "SELECT at, id, (SELECT json ->> 'title' FROM strands CROSS JOIN records USING (n) WHERE strands.id = log.id),
                    author, agent, summary, nullif(version, '')
             FROM log WHERE at BETWEEN ?1 AND ?2 AND (?3 IS NULL OR {IS_BY}) AND {is_of_wanted_strand}
             ORDER BY at DESC, id DESC, step DESC"
        );
        self.for_each_row(&query, params_from_iter(params), |row| visit(read_log_row(row)?))
    }
}

/// The condition that an entry is about one of a selection's strands. A few are listed once, and many are each looked up.
fn strand_condition(sql: &SelectionSql) -> String {
    let condition = sql.condition();
    if sql.is_narrowed {
        return format!("+log.id IN (SELECT strands.id FROM {} WHERE {condition})", sql.table);
    }
    format!("(SELECT {condition} FROM strands WHERE strands.id = log.id)")
}

fn read_log_row(row: &Row<'_>) -> Result<LogRow, DatabaseError> {
    Ok(LogRow {
        time: Instant::from_micros(row.get(0)?),
        id: row.get(1)?,
        title: row.get(2)?,
        author: row.get(3)?,
        agent: row.get(4)?,
        summary: row.get(5)?,
        version: row.get(6)?,
    })
}
