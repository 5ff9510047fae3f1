//! The look-ups that a drawing of the dependency graph starts from.

use braid_base::error::Result;
use braid_core::StrandId;
use braid_system::sqlite::text_column;

use crate::store::Reader;

impl Reader<'_> {
    /// The unclosed strands that have an edge to or from another, most urgent first. Unless `to_closed_too` is set, that
    /// other must be unclosed.
    pub fn linked_unclosed_ids(&self, to_closed_too: bool) -> Result<Vec<StrandId>> {
        let has_link = has_link_where(if to_closed_too { "true" } else { "other.status <> 'closed'" });
        self.ids_of(&format!(
            "SELECT id FROM strands INDEXED BY by_rank WHERE status <> 'closed' AND {has_link} ORDER BY rank"
        ))
    }

    /// The closed strands that have an edge to or from another. Those next to unclosed work come first, and then those
    /// that were closed last.
    pub fn linked_closed_ids(&self) -> Result<Vec<StrandId>> {
        let has_link = has_link_where("true");
        let is_next_to_work = has_link_where("other.status <> 'closed'");
        self.ids_of(&format!(
            "SELECT id FROM strands WHERE status = 'closed' AND {has_link} ORDER BY {is_next_to_work} DESC, changed_at DESC, id"
        ))
    }

    /// The unclosed strands that have a blocking edge to `id`, most urgent first.
    pub fn unclosed_blocked_by(&self, id: &str) -> Result<Vec<StrandId>> {
        let query = "SELECT DISTINCT source FROM edges CROSS JOIN strands ON id = source
                     WHERE target = ? AND blocks = 1 AND status <> 'closed' ORDER BY rank";
        Ok(self.sql().all(query, [id], |row| text_column(row, 0))?)
    }

    fn ids_of(&self, query: &str) -> Result<Vec<StrandId>> {
        Ok(self.sql().all(query, (), |row| text_column(row, 0))?)
    }
}

/// The SQL condition that a row of `strands` has an edge, either way, whose `other` end meets a condition.
fn has_link_where(condition: &str) -> String {
    let has_edge = |own_end: &str, other_end: &str| {
        format!(
            "EXISTS (SELECT 1 FROM edges CROSS JOIN strands other ON other.id = {other_end}
                     WHERE {own_end} = strands.id AND {condition})"
        )
    };
    format!("({} OR {})", has_edge("source", "target"), has_edge("target", "source"))
}
