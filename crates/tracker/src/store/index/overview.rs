//! Questions about the skein as a whole, for briefings, statistics and the board: its [`Counts`], and each epic's
//! [`EpicProgress`].

use std::collections::BTreeMap;

use braid_base::error::Result;
use braid_core::{EdgeType, Instant, Status, Strand, StrandId};
use braid_system::sqlite::{micros, parse_json, text_column};
use rusqlite::Row;
use schemars::JsonSchema;
use serde::Serialize;

use super::listing::StrandScope;
use crate::store::Reader;

/// How many strands a skein has.
// The empty descriptions keep these comments out of the published schemas.
#[derive(Serialize, JsonSchema)]
#[schemars(description = "")]
pub struct Counts {
    /// All of them.
    #[schemars(description = "")]
    pub total: usize,
    /// Those of each status that any strand has.
    #[schemars(description = "")]
    pub by_status: BTreeMap<String, usize>,
    /// Those that are ready.
    #[schemars(description = "")]
    pub ready: usize,
}

/// The number of strands of one status that have a blocker, or that have none.
pub struct StatusTotal {
    /// Their status.
    pub status: Status,
    /// Whether they have a blocker.
    pub is_blocked: bool,
    /// How many there are. It is never 0.
    pub count: usize,
}

impl StatusTotal {
    fn read(row: &Row<'_>) -> rusqlite::Result<Self> {
        let count: u32 = row.get(2)?;
        Ok(Self { status: text_column(row, 0)?, is_blocked: row.get(1)?, count: count as usize })
    }
}

/// How many strands have one label.
#[derive(Serialize, JsonSchema)]
pub struct LabelCount {
    /// The label.
    pub label: String,
    /// Those that are not closed.
    pub open: u32,
    /// All of them.
    pub total: u32,
}

/// How far an epic has got.
pub struct EpicProgress {
    /// The epic's id.
    pub id: StrandId,
    /// How many of its children are closed.
    pub closed_children: u32,
    /// How many children it has.
    pub all_children: u32,
}

impl Reader<'_> {
    /// The totals that every write keeps up to date. Reading them scans no strands.
    pub fn status_totals(&self) -> Result<Vec<StatusTotal>> {
        Ok(self.sql().all("SELECT status, is_blocked, count FROM totals WHERE count > 0", (), StatusTotal::read)?)
    }

    /// As [`Reader::status_totals`], but a deferred strand whose time has come by `now` counts as open.
    pub fn status_totals_at(&self, now: Instant) -> Result<Vec<StatusTotal>> {
        let query = "WITH woken AS (SELECT blockers > 0 AS is_blocked FROM strands INDEXED BY deferrals
                                    WHERE status = 'deferred' AND awake_at <= ?)
                     SELECT status, is_blocked, sum(count) AS total FROM (
                         SELECT status, is_blocked, count FROM totals
                         UNION ALL SELECT 'deferred', is_blocked, -1 FROM woken
                         UNION ALL SELECT 'open', is_blocked, 1 FROM woken
                     ) GROUP BY status, is_blocked HAVING total > 0";
        Ok(self.sql().all(query, [micros(now)], StatusTotal::read)?)
    }

    /// The assignees of the unclosed strands, in order of name.
    pub fn assignees(&self) -> Result<Vec<String>> {
        let query = "SELECT DISTINCT assignee FROM strands INDEXED BY by_status
                     WHERE status <> 'closed' AND assignee <> '' ORDER BY assignee COLLATE NOCASE";
        Ok(self.sql().all(query, (), |row| row.get(0))?)
    }

    /// When the last of a strand's closed blockers was closed. `None` if it has no such blocker.
    pub fn last_blocker_closed_at(&self, id: &str) -> Result<Option<Instant>> {
        let query = "SELECT changed_at FROM edges CROSS JOIN strands ON id = target
                     WHERE source = ? AND blocks AND status = 'closed' ORDER BY changed_at DESC LIMIT 1";
        Ok(self.sql().one(query, [id])?.map(Instant::from_micros))
    }

    /// How many strands have exactly this status.
    pub fn count_with_status(&self, status: &Status) -> Result<usize> {
        let totals = self.status_totals()?;
        Ok(totals.iter().filter(|total| total.status == *status).map(|total| total.count).sum())
    }

    /// The skein's counts at the time `now`.
    pub fn counts(&self, now: Instant) -> Result<Counts> {
        let mut by_status = BTreeMap::new();
        for total in self.status_totals()? {
            *by_status.entry(total.status.to_string()).or_default() += total.count;
        }
        let ready = self.count_strands(&StrandScope::Ready(now).into())?;
        Ok(Counts { total: by_status.values().sum(), by_status, ready })
    }

    /// How many strands there are of each type.
    pub fn counts_by_type(&self) -> Result<BTreeMap<String, u32>> {
        self.counts_by_name("SELECT issue_type, count(*) FROM strands GROUP BY issue_type")
    }

    /// How many strands there are of each priority.
    pub fn counts_by_priority(&self) -> Result<BTreeMap<String, u32>> {
        self.counts_by_name("SELECT CAST(priority AS TEXT), count(*) FROM strands GROUP BY priority")
    }

    /// Each label, with how many strands have it and how many of those are not closed. The most used come first.
    pub fn label_counts(&self) -> Result<Vec<LabelCount>> {
        let query = "SELECT label, count(*) FILTER (WHERE status <> 'closed') AS unclosed, count(*) AS total
                     FROM labels NOT INDEXED CROSS JOIN strands USING (n)
                     GROUP BY label ORDER BY unclosed DESC, total DESC, label";
        let counts = self
            .sql()
            .all(query, (), |row| Ok(LabelCount { label: row.get(0)?, open: row.get(1)?, total: row.get(2)? }))?;
        Ok(counts)
    }

    /// The memories, newest first. This is [`Strand::is_memory`] in SQL.
    pub fn memories(&self) -> Result<Vec<Strand>> {
        let query = "SELECT json FROM strands INDEXED BY deferrals CROSS JOIN records USING (n)
                     WHERE status = 'deferred' AND awake_at IS NULL AND issue_type = 'memory'
                     ORDER BY changed_at DESC, id";
        let records: Vec<String> = self.sql().all(query, (), |row| row.get(0))?;
        records.iter().map(|record| Ok(parse_json(record)?)).collect()
    }

    /// Runs a query whose rows are a name and a count.
    fn counts_by_name(&self, query: &str) -> Result<BTreeMap<String, u32>> {
        let rows = self.sql().all(query, (), |row| Ok((row.get(0)?, row.get(1)?)))?;
        Ok(BTreeMap::from_iter(rows))
    }

    /// The progress of each epic that is not closed, most urgent first.
    pub fn progress_of_open_epics(&self) -> Result<Vec<EpicProgress>> {
        let query = "SELECT epic.id, count(child.n) FILTER (WHERE child.status = 'closed'), count(child.n)
                     FROM strands epic
                     LEFT JOIN edges ON target = epic.id AND type = ?
                     LEFT JOIN strands child ON child.id = source
                     WHERE epic.issue_type = 'epic' AND epic.status <> 'closed'
                     GROUP BY epic.n ORDER BY epic.rank";
        let epics = self.sql().all(query, [&*EdgeType::PARENT_CHILD], |row| {
            Ok(EpicProgress { id: text_column(row, 0)?, closed_children: row.get(1)?, all_children: row.get(2)? })
        })?;
        Ok(epics)
    }

    /// The strands, open or in progress, that were last changed before `untouched_since` or whose lease has lapsed.
    /// Those in progress come first. Within a status, those that were changed longest ago come first.
    pub fn stale_ids(&self, untouched_since: Instant, now: Instant) -> Result<Vec<StrandId>> {
        let query = "SELECT id FROM strands LEFT JOIN holds USING (id)
                     WHERE status IN ('open', 'in_progress') AND (changed_at < ? OR until <= ?)
                     ORDER BY status, changed_at, id";
        Ok(self.sql().all(query, (micros(untouched_since), micros(now)), |row| text_column(row, 0))?)
    }

    /// The strands that would become [ready](braid_core::rules::readiness::Readiness::Ready) if this strand closed,
    /// sorted: those that are awake, and have it as their only blocker. A strand that is closed already frees none.
    pub fn freed_by(&self, id: &str, now: Instant) -> Result<Vec<StrandId>> {
        let query = "SELECT DISTINCT source FROM edges CROSS JOIN strands ON id = source
                     WHERE target = ?1 AND blocks = 1 AND blockers = 1 AND awake_at <= ?2
                       AND (SELECT status FROM strands AS blocker WHERE blocker.id = ?1) <> 'closed'";
        self.sorted_ids(query, (id, micros(now)))
    }
}
