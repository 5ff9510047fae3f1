//! Look-ups in the index. None of them opens a Loro document.

use braid_base::error::Result;
use braid_core::{EdgeType, Instant, Status, Strand, StrandId};
use braid_system::sqlite::text_column;
use braid_system::sqlite::{Sql, micros, parse_json};
use rusqlite::Row;

#[derive(Clone, Copy)]
pub struct Reader<'a>(pub(super) Sql<'a>);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Presence {
    Live,
    Deleted,
    Unknown,
}

/// The strand at the other end of an edge. A dangling edge has no status.
pub struct LinkedStrand {
    pub id: StrandId,
    pub edge_type: EdgeType,
    pub status: Option<Status>,
}

/// Differs whenever a read could: after any process's write, and when a deferral or a lease ends.
#[derive(Clone, Copy, PartialEq, Hash)]
pub struct StoreVersion((i64, Option<i64>, Option<i64>));

impl Reader<'_> {
    pub fn version(&self, now: Instant) -> Result<StoreVersion> {
        let mut statement = self.0.prepare_cached(
            "SELECT revision, (SELECT max(awake_at) FROM strands WHERE status = 'deferred' AND awake_at <= ?1),
                (SELECT max(until) FROM holds WHERE until <= ?1) FROM skein",
        )?;
        Ok(StoreVersion(statement.query_row([micros(now)], |row| row.try_into())?))
    }

    pub fn presence(&self, id: &str) -> Result<Presence> {
        let sql = "SELECT EXISTS (SELECT 1 FROM strands WHERE strands.n = documents.n) FROM documents WHERE id = ?";
        Ok(match self.0.one(sql, [id])? {
            Some(true) => Presence::Live,
            Some(false) => Presence::Deleted,
            None => Presence::Unknown,
        })
    }

    /// The strand's line of an export.
    pub fn export_line(&self, id: &str) -> Result<Option<String>> {
        Ok(self.0.one("SELECT json FROM strands JOIN records USING (n) WHERE id = ?", [id])?)
    }

    pub fn strand(&self, id: &str) -> Result<Option<Strand>> {
        Ok(self.export_line(id)?.map(|json| parse_json(&json)).transpose()?)
    }

    /// The ids, of live and deleted strands and of tombstones, that pass a test, in order. It reads every id.
    pub fn known_ids(&self, passes: impl Fn(&str) -> bool) -> Result<Vec<StrandId>> {
        let mut statement = self.0.prepare_cached("SELECT id FROM documents ORDER BY id")?;
        let mut rows = statement.query(())?;
        let mut ids = Vec::new();
        while let Some(row) = rows.next()? {
            if row.get_ref(0)?.as_str().is_ok_and(&passes) {
                ids.push(text_column(row, 0)?);
            }
        }
        ids.extend(self.tombstones()?.into_iter().filter(|id| passes(id)));
        ids.sort();
        ids.dedup();
        Ok(ids)
    }

    /// What `id` depends on, by id.
    pub fn dependencies(&self, id: &str) -> Result<Vec<LinkedStrand>> {
        let sql =
            "SELECT target, type, status FROM edges LEFT JOIN strands ON id = target WHERE source = ? ORDER BY 1, 2";
        Ok(self.0.all(sql, [id], link)?)
    }

    /// What depends on `id`, by id.
    pub fn dependents(&self, id: &str) -> Result<Vec<LinkedStrand>> {
        let sql = "SELECT source, type, status FROM edges JOIN strands ON id = source WHERE target = ? ORDER BY 1, 2";
        Ok(self.0.all(sql, [id], link)?)
    }

    pub fn children(&self, id: &str) -> Result<Vec<LinkedStrand>> {
        let mut links = self.dependents(id)?;
        links.retain(|link| link.edge_type == EdgeType::PARENT_CHILD);
        Ok(links)
    }

    /// The strands that hold `id` back now.
    pub fn blockers(&self, id: &str) -> Result<Vec<StrandId>> {
        let sql = "SELECT DISTINCT target FROM edges JOIN strands ON id = target
                   WHERE source = ? AND blocks AND status <> 'closed' ORDER BY 1";
        Ok(self.0.all(sql, [id], |row| text_column(row, 0))?)
    }

    /// Every edge that can be part of a cycle, between strands numbered as for [`Reader::id_of`].
    pub fn ordering_edges(&self) -> Result<Vec<(u32, u32)>> {
        let sql =
            "SELECT s.n, t.n FROM edges CROSS JOIN strands s ON s.id = source CROSS JOIN strands t ON t.id = target
                   WHERE blocks OR type = ?";
        Ok(self.0.all(sql, [&*EdgeType::PARENT_CHILD], |row| row.try_into())?)
    }

    pub fn id_of_number(&self, number: u32) -> Result<StrandId> {
        Ok(self
            .0
            .prepare_cached("SELECT id FROM strands WHERE n = ?")?
            .query_row([number], |row| text_column(row, 0))?)
    }
}

fn link(row: &Row<'_>) -> rusqlite::Result<LinkedStrand> {
    let is_in_skein = row.get_ref(2)? != rusqlite::types::ValueRef::Null;
    let status = if is_in_skein { Some(text_column(row, 2)?) } else { None };
    Ok(LinkedStrand { id: text_column(row, 0)?, edge_type: text_column(row, 1)?, status })
}
