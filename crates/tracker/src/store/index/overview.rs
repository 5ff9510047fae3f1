//! Questions about the skein as a whole, for briefings, statistics and the board.

use braid_system::sqlite::text_column;
use std::collections::BTreeMap;

use braid_base::error::Result;
use braid_core::{EdgeType, Instant, Status, StrandId};
use schemars::JsonSchema;
use serde::Serialize;

use crate::store::{Reader, StrandScope};
use braid_system::sqlite::micros;

#[derive(Serialize, JsonSchema)]
pub struct Counts {
    pub total: usize,
    pub by_status: BTreeMap<String, usize>,
    pub ready: usize,
}

/// The strands of one status that have open blockers, or that have none.
pub struct StatusTotal {
    pub status: Status,
    pub is_blocked: bool,
    pub count: usize,
}

/// An epic that is not closed, and its children.
pub struct Progress {
    pub id: StrandId,
    pub closed: u32,
    pub total: u32,
}

impl Reader<'_> {
    pub fn status_totals(&self) -> Result<Vec<StatusTotal>> {
        let total = |row: &rusqlite::Row<'_>| {
            Ok(StatusTotal {
                status: text_column(row, 0)?,
                is_blocked: row.get(1)?,
                count: row.get::<_, u32>(2)? as usize,
            })
        };
        Ok(self.0.all("SELECT * FROM totals WHERE count > 0", (), total)?)
    }

    pub fn count_with_status(&self, status: &Status) -> Result<usize> {
        Ok(self.status_totals()?.iter().filter(|total| total.status == *status).map(|total| total.count).sum())
    }

    pub fn counts(&self, now: Instant) -> Result<Counts> {
        let mut by_status = BTreeMap::new();
        for StatusTotal { status, count, .. } in self.status_totals()? {
            *by_status.entry(status.to_string()).or_default() += count;
        }
        Ok(Counts {
            total: by_status.values().sum(),
            by_status,
            ready: self.count_strands(&StrandScope::Ready(now).into())?,
        })
    }

    pub fn counts_by_type(&self) -> Result<BTreeMap<String, u32>> {
        self.grouped("SELECT issue_type, count(*) FROM strands GROUP BY 1")
    }

    pub fn counts_by_priority(&self) -> Result<BTreeMap<String, u32>> {
        self.grouped("SELECT CAST(priority AS TEXT), count(*) FROM strands GROUP BY priority")
    }

    fn grouped(&self, sql: &str) -> Result<BTreeMap<String, u32>> {
        Ok(self.0.all(sql, (), |row| row.try_into())?.into_iter().collect())
    }

    pub fn epics(&self) -> Result<Vec<Progress>> {
        let sql =
            "SELECT epic.id, count(child.n) FILTER (WHERE child.status = 'closed'), count(child.n) FROM strands epic
                   LEFT JOIN edges ON target = epic.id AND type = ? LEFT JOIN strands child ON child.id = source
                   WHERE epic.issue_type = 'epic' AND epic.status <> 'closed' GROUP BY epic.n ORDER BY epic.rank";
        Ok(self.0.all(sql, [&*EdgeType::PARENT_CHILD], |row| {
            Ok(Progress { id: text_column(row, 0)?, closed: row.get(1)?, total: row.get(2)? })
        })?)
    }

    /// Work that nobody has touched since a time, or whose lease has lapsed: that in progress first, then the oldest.
    pub fn stale(&self, since: Instant, now: Instant) -> Result<Vec<StrandId>> {
        let sql = "SELECT id FROM strands LEFT JOIN holds USING (id)
                   WHERE status IN ('open', 'in_progress') AND (changed_at < ? OR until <= ?) ORDER BY status, changed_at, id";
        Ok(self.0.all(sql, (micros(since), micros(now)), |row| text_column(row, 0))?)
    }

    /// What would be ready if this strand closed.
    pub fn freed_by(&self, id: &str, now: Instant) -> Result<Vec<StrandId>> {
        let sql = "SELECT DISTINCT source FROM edges CROSS JOIN strands ON id = source
                   WHERE target = ? AND blocks = 1 AND blockers = 1 AND awake_at <= ? ORDER BY 1";
        Ok(self.0.all(sql, (id, micros(now)), |row| text_column(row, 0))?)
    }
}
