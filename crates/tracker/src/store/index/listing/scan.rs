//! Visits or counts the strands of a [`Selection`].
//!
//! Records are handed over one at a time, as the JSON that the index holds. So a listing parses nothing, and its memory
//! does not grow with its length.

use std::ops::ControlFlow;

use braid_base::error::Result;
use braid_core::{Strand, StrandId};
use braid_system::sqlite::{DatabaseError, parse_json, text_column};
use rusqlite::Row;

use super::selection::{Selection, StrandScope};
use super::sql::SelectionSql;
use crate::store::Reader;

/// What a scan reads of each strand, besides its position.
#[derive(Clone, Copy)]
enum Column {
    Id,
    Record,
}

impl Reader<'_> {
    /// How many strands the selection has.
    pub fn count_strands(&self, selection: &Selection) -> Result<usize> {
        let sql = SelectionSql::new(selection);
        let from_where = format!("FROM {} WHERE {}", sql.table, sql.condition());

        let StrandScope::Claimable(now, author) = &selection.scope else {
            let count: Option<u32> = self.sql().one(&format!("SELECT count(*) {from_where}"), sql.params())?;
            return Ok(count.unwrap_or(0) as usize);
        };

        // SQL finds the ready strands that nobody holds. The claim rule decides which of those the author may claim.
        let ready_ids: Vec<StrandId> =
            self.sql().all(&format!("SELECT id {from_where}"), sql.params(), |row| text_column(row, 0))?;
        let mut rule = self.claim_rule(author, *now);
        let mut count = 0;
        for id in &ready_ids {
            if rule.allows(id)? {
                count += 1;
            }
        }
        Ok(count)
    }

    /// The first strands of the selection. `max_strands` must be at least 1.
    pub fn first_strands(&self, selection: &Selection, max_strands: usize) -> Result<Vec<Strand>> {
        let mut strands = Vec::new();
        self.scan_records(selection, &[], |_, json| {
            strands.push(parse_json(json)?);
            Ok(if strands.len() < max_strands { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
        })?;
        Ok(strands)
    }

    /// Calls `visit` with the position and the JSON record of each strand in turn, until it breaks.
    ///
    /// A *position* is a strand's sort key in the selection's order. The scan visits only strands whose position is
    /// greater than `after`, so a caller can resume a scan even after writes. An empty `after` starts at the beginning.
    pub fn scan_records(
        &self,
        selection: &Selection,
        after: &[u8],
        mut visit: impl FnMut(&[u8], &str) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let StrandScope::Claimable(now, author) = &selection.scope else {
            return self.scan_column(selection, after, Column::Record, &mut visit);
        };

        // The claim rule tests each strand that the SQL finds. Reading a record costs a disk page, so the scan reads
        // only ids, and fetches a record once the rule has allowed its strand.
        let mut rule = self.claim_rule(author, *now);
        self.scan_column(selection, after, Column::Id, &mut |position, id| {
            let id = StrandId::try_from(id.to_owned()).map_err(DatabaseError::damaged)?;
            if !rule.allows(&id)? {
                return Ok(ControlFlow::Continue(()));
            }
            let record = self.export_line(&id)?.ok_or_else(|| DatabaseError::damaged(format!("{id} has no record")))?;
            visit(position, &record)
        })
    }

    /// Calls `visit` with the position and one column of each strand that the selection's SQL finds.
    fn scan_column(&self, selection: &Selection, after: &[u8], column: Column, visit: &mut Visitor<'_>) -> Result<()> {
        let mut sql = SelectionSql::new(selection);
        sql.require_after(&selection.scope, after);
        let query = scan_query(selection, &sql, column);

        let db = self.sql();
        let mut statement = db.prepare_cached(&query).map_err(DatabaseError::from)?;
        let mut rows = statement.query(sql.params()).map_err(DatabaseError::from)?;
        while let Some(row) = rows.next().map_err(DatabaseError::from)? {
            let (position, text) = borrow_position_and_text(row)?;
            if visit(position, text)?.is_break() {
                break;
            }
        }
        Ok(())
    }
}

/// Is given a strand's position and some text of it, and says whether the scan is to go on.
type Visitor<'a> = dyn FnMut(&[u8], &str) -> Result<ControlFlow<()>> + 'a;

/// The query for each strand's position and one more column, in order.
fn scan_query(selection: &Selection, sql: &SelectionSql, column: Column) -> String {
    let position = match selection.scope {
        StrandScope::AllById => "id",
        _ => "rank",
    };
    let select_from = match column {
        Column::Id => format!("SELECT {position}, id FROM {}", sql.table),
        Column::Record => format!("SELECT {position}, json FROM {} CROSS JOIN records USING (n)", sql.table),
    };
    format!("{select_from} WHERE {} ORDER BY {}", sql.condition(), selection.order_by())
}

/// Reads a row of [`scan_query`] without copying it.
fn borrow_position_and_text<'row>(row: &'row Row<'_>) -> Result<(&'row [u8], &'row str), DatabaseError> {
    let position = row.get_ref(0)?.as_bytes().map_err(DatabaseError::damaged)?;
    let text = row.get_ref(1)?.as_str().map_err(DatabaseError::damaged)?;
    Ok((position, text))
}
