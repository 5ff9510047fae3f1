//! The index as the source of who waits for whom.

use braid_base::error::Result;
use braid_core::rules::deadlock::{Relations, Snapshot};
use braid_core::rules::graph::Cycle;
use braid_core::{EdgeType, Status, StrandId};
use braid_system::sqlite::text_column;

use crate::store::Reader;

impl Relations for Reader<'_> {
    type Id = StrandId;

    fn open_blockers(&self, id: &StrandId) -> Result<Vec<StrandId>> {
        let sql = "SELECT status <> 'closed' AND blockers > 0 FROM strands WHERE id = ?";
        match self.0.one(sql, [&**id])? {
            Some(true) => self.blockers(id),
            _ => Ok(Vec::new()),
        }
    }

    fn unclosed_children(&self, id: &StrandId) -> Result<Vec<StrandId>> {
        let children = self.children(id)?.into_iter();
        Ok(children.filter(|child| child.status != Some(Status::CLOSED)).map(|child| child.id).collect())
    }

    fn all_parents(&self, id: &StrandId) -> Result<Vec<StrandId>> {
        let sql = "SELECT target FROM edges WHERE source = ? AND type = ?";
        Ok(self.0.all(sql, (&**id, &*EdgeType::PARENT_CHILD), |row| text_column(row, 0))?)
    }
}

impl Reader<'_> {
    /// The unclosed strands that have a blocking edge to an id that no strand has.
    pub fn strands_with_dangling_blockers(&self) -> Result<Vec<StrandId>> {
        let sql = "SELECT DISTINCT source FROM edges CROSS JOIN strands ON id = source
                   WHERE blocks AND status <> 'closed' AND NOT EXISTS (SELECT 1 FROM strands t WHERE t.id = target)
                   ORDER BY source";
        Ok(self.0.all(sql, (), |row| text_column(row, 0))?)
    }

    /// The deadlocks of the whole skein.
    pub fn deadlocks(&self) -> Result<Vec<Cycle>> {
        // Most of a skein is closed. A closed strand matters here only as a link between its children and its parents.
        let sql = "SELECT s.n, t.n, blocks, s.status <> 'closed', t.status <> 'closed'
                   FROM edges CROSS JOIN strands s ON s.id = source CROSS JOIN strands t ON t.id = target
                   WHERE (blocks OR type = ?1) AND (s.status <> 'closed' OR EXISTS
                       (SELECT 1 FROM edges below WHERE below.target = s.id AND below.blocks = 0 AND below.type = ?1))";
        let edges: Vec<(u32, u32, bool, bool, bool)> =
            self.0.all(sql, [&*EdgeType::PARENT_CHILD], |row| row.try_into())?;
        let mut snapshot = Snapshot::default();
        for (source, target, blocks, source_is_open, target_is_open) in edges {
            if blocks && source_is_open && target_is_open {
                snapshot.blockers.push((source, target));
            }
            if !blocks {
                snapshot.parents.push((source, target));
            }
            if !blocks && source_is_open {
                snapshot.children.push((target, source));
            }
        }
        snapshot.deadlocks(|number| self.id_of_number(number))
    }
}
