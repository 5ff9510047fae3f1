//! The stored [`Records`] of the strands that a listing selects.

use std::ops::ControlFlow;

use braid_base::error::Result;
use braid_system::sqlite::parse_json;
use braid_tracker::ops::View;
use braid_tracker::ops::listing::warn_of_mistyped_filters;
use braid_tracker::store::Selection;
use serde::Deserialize;

/// The first strands of a selection. Each is given as the JSON text of its record, as the store has it.
pub struct Records<'a> {
    pub view: &'a View<'a>,
    pub selection: Selection,
    /// The most strands to give.
    pub limit: usize,
}

impl Records<'_> {
    /// Gives each record to `visit`, up to the limit, and returns how many it gave.
    ///
    /// If nothing matches, it warns of any filter that looks mistyped.
    pub fn for_each(&self, mut visit: impl FnMut(&str) -> Result<()>) -> Result<usize> {
        let mut count = 0;
        // The empty position starts the scan at the first strand.
        self.view.store.scan_records(&self.selection, &[], |_position, record| {
            visit(record)?;
            count += 1;
            if count == self.limit { Ok(ControlFlow::Break(())) } else { Ok(ControlFlow::Continue(())) }
        })?;

        if count == 0 {
            warn_of_mistyped_filters(self.view, &self.selection);
        }
        Ok(count)
    }

    /// How many strands the selection has, ignoring the limit.
    ///
    /// `visited` is what [`Records::for_each`] returned. The store is asked only if that scan stopped at the limit.
    pub fn total(&self, visited: usize) -> Result<usize> {
        if visited < self.limit {
            return Ok(visited);
        }
        self.view.store.count_strands(&self.selection)
    }
}

/// The few fields of a record that a table shows. Parsing only these is much faster than parsing a whole strand.
#[derive(Deserialize)]
pub struct StrandSummary {
    pub id: String,
    pub priority: i64,
    pub issue_type: String,
    pub status: String,
    pub title: String,
    #[serde(default)]
    pub assignee: String,
    pub defer_until: Option<String>,
}

impl StrandSummary {
    pub fn from_record(record: &str) -> Result<Self> {
        Ok(parse_json(record)?)
    }
}
