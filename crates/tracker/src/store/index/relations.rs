//! Lets the rules in [`braid_core::rules`] look at the skein, by implementing [`Relations`] and [`WorkStates`] on the
//! index, and runs the rules that need a store: who may claim what, and which strands are in a deadlock.

use braid_base::error::{Result, UserError};
use braid_core::rules::claimable::ClaimRule;
use braid_core::rules::deadlock;
use braid_core::rules::edges::is_open_child;
use braid_core::rules::graph::Cycle;
use braid_core::rules::relations::{Relations, WorkState, WorkStates};
use braid_core::rules::snapshot::{EdgeEnd, Snapshot, SnapshotBuilder};
use braid_core::{EdgeType, Instant, Lease, Status, StrandId};
use braid_system::sqlite::text_column;
use rusqlite::Row;

use crate::store::Reader;

impl Relations for Reader<'_> {
    type Id = StrandId;
    type Error = UserError;

    fn open_blockers(&self, id: &StrandId) -> Result<Vec<StrandId>> {
        // The strand's row has a count of its blockers, which for most strands spares a look at the edges.
        let query = "SELECT status <> 'closed' AND blockers > 0 FROM strands WHERE id = ?";
        let has_any: Option<bool> = self.sql().one(query, [&**id])?;
        if has_any == Some(true) { self.blockers(id) } else { Ok(Vec::new()) }
    }

    fn open_children(&self, id: &StrandId) -> Result<Vec<StrandId>> {
        let mut children = Vec::new();
        for link in self.dependents(id)? {
            if is_open_child(&link.edge_type, link.status.as_ref()) {
                children.push(link.id);
            }
        }
        Ok(children)
    }

    fn all_parents(&self, id: &StrandId) -> Result<Vec<StrandId>> {
        let query = "SELECT target FROM edges WHERE source = ? AND type = ?";
        Ok(self.sql().all(query, (&**id, &*EdgeType::PARENT_CHILD), |row| text_column(row, 0))?)
    }
}

impl WorkStates for Reader<'_> {
    fn work_state(&self, id: &StrandId) -> Result<Option<WorkState>> {
        let query = "SELECT status, issue_type, assignee, awake_at, blockers > 0 FROM strands WHERE id = ?";
        let state = self.first_row(query, [&**id], |row| {
            let awake_at: Option<i64> = row.get(3)?;
            Ok(WorkState {
                status: text_column(row, 0)?,
                issue_type: text_column(row, 1)?,
                assignee: row.get(2)?,
                awake_from: awake_at.map(Instant::from_micros),
                has_blockers: row.get(4)?,
            })
        })?;
        Ok(state)
    }

    fn current_lease(&self, id: &StrandId) -> Result<Option<Lease>> {
        self.lease(id)
    }

    /// This is [`is_open_child`] in SQL, so that it can stop early among thousands of children.
    fn first_open_children(&self, id: &StrandId, count: usize) -> Result<Vec<StrandId>> {
        let query = "SELECT source FROM edges CROSS JOIN strands ON id = source
                     WHERE target = ? AND blocks = 0 AND type = ? AND status <> 'closed' LIMIT ?";
        let params = (&**id, &*EdgeType::PARENT_CHILD, count as i64);
        Ok(self.sql().all(query, params, |row| text_column(row, 0))?)
    }
}

impl Reader<'_> {
    /// The rule for what `author` may claim in this state of the skein.
    pub fn claim_rule<'a>(&'a self, author: &'a str, now: Instant) -> ClaimRule<'a, Reader<'a>> {
        ClaimRule::new(*self, author, now)
    }

    /// The unclosed strands that have a blocking edge to an id that no strand has, sorted.
    pub fn strands_with_dangling_blockers(&self) -> Result<Vec<StrandId>> {
        let query = "SELECT DISTINCT source FROM edges CROSS JOIN strands ON id = source
                     WHERE blocks AND status <> 'closed' AND NOT EXISTS (SELECT 1 FROM strands t WHERE t.id = target)
                     ORDER BY source";
        Ok(self.sql().all(query, (), |row| text_column(row, 0))?)
    }

    /// A shortest deadlock that this strand is part of. A *deadlock* is a cycle of strands that wait on each other, so
    /// that none of them can ever be claimed.
    pub fn deadlock_through(&self, id: &StrandId) -> Result<Option<Cycle>> {
        // A strand is in a deadlock only if another waits for it, and only a parent or a dependent can. Most new
        // strands have neither, so this spares a search through everything that they wait for.
        if self.all_parents(id)?.is_empty() && self.dependents(id)?.is_empty() {
            return Ok(None);
        }
        deadlock::through_strand(self, id)
    }

    /// One deadlock for each group of strands that wait on each other.
    pub fn deadlocks(&self) -> Result<Vec<Cycle>> {
        deadlock::in_whole_skein(&self.snapshot()?, |number| self.id_of_number(number))
    }

    /// Loads into memory the edges that can be part of a deadlock.
    ///
    /// Most of a skein is closed, and a closed strand matters here only as a link between its children and its parents.
    /// So the query leaves out the edges of closed strands that have no children.
    fn snapshot(&self) -> Result<Snapshot> {
        let query = "SELECT s.n, s.status = 'closed', t.n, t.status = 'closed', blocks FROM edges
                     CROSS JOIN strands s ON s.id = source
                     CROSS JOIN strands t ON t.id = target
                     WHERE (blocks OR type = ?1) AND (s.status <> 'closed' OR EXISTS
                         (SELECT 1 FROM edges below
                          WHERE below.target = s.id AND below.blocks = 0 AND below.type = ?1))";

        let mut builder = SnapshotBuilder::default();
        for edge in self.sql().all(query, [&*EdgeType::PARENT_CHILD], CompactEdge::read)? {
            edge.add_to(&mut builder);
        }
        Ok(builder.build())
    }
}

/// A blocking or `parent-child` edge, with no text to copy.
///
/// The rule for deadlocks treats all blocking types alike, and all unclosed statuses, so one of each stands for the
/// rest.
struct CompactEdge {
    source: u32,
    is_source_closed: bool,
    target: u32,
    is_target_closed: bool,
    blocks: bool,
}

impl CompactEdge {
    fn read(row: &Row<'_>) -> rusqlite::Result<Self> {
        Ok(Self {
            source: row.get(0)?,
            is_source_closed: row.get(1)?,
            target: row.get(2)?,
            is_target_closed: row.get(3)?,
            blocks: row.get(4)?,
        })
    }

    /// Adds the edge to the snapshot. `open` stands for any unclosed status, and `blocks` for any blocking type.
    fn add_to(&self, builder: &mut SnapshotBuilder) {
        let source_status = if self.is_source_closed { Status::CLOSED } else { Status::OPEN };
        let target_status = if self.is_target_closed { Status::CLOSED } else { Status::OPEN };
        let edge_type = if self.blocks { EdgeType::BLOCKS } else { EdgeType::PARENT_CHILD };

        let source = EdgeEnd { number: self.source, status: &source_status };
        let target = EdgeEnd { number: self.target, status: &target_status };
        builder.add_edge(source, &edge_type, target);
    }
}
