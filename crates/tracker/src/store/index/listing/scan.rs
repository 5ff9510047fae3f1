//! Visits or counts the strands of a [`Selection`].
//!
//! Records are handed over one at a time, as the JSON that the index holds. So a listing parses nothing, and keeps no
//! more in memory than the positions of the strands that it has to sort.

use std::ops::ControlFlow;

use braid_base::error::Result;
use braid_core::{Strand, StrandId};
use braid_system::sqlite::{DatabaseError, parse_json, text_column};
use rusqlite::Row;

use super::position::{FoundStrand, family_of};
use super::selection::{Selection, StrandScope};
use super::sql::SelectionSql;
use crate::store::Reader;

/// How well a strand matches some words, by BM25, with a word in its title counting four times. FTS5 negates it.
const RELEVANCE: &str = "-bm25(words, 4, 1, 0)";

/// Is given a strand's position and the strand, and says whether the scan is to go on.
type Visitor<'a> = dyn FnMut(&[u8], &FoundStrand) -> Result<ControlFlow<()>> + 'a;

impl Reader<'_> {
    /// How many strands the selection has.
    pub fn count_strands(&self, selection: &Selection) -> Result<usize> {
        let sql = SelectionSql::new(self, selection)?;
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
        let sql = SelectionSql::new(self, selection)?;
        if matches!(selection.scope, StrandScope::AllById) {
            return self.scan_by_id(sql, after, visit);
        }

        let mut claim_rule = match &selection.scope {
            StrandScope::Claimable(now, author) => Some(self.claim_rule(author, *now)),
            _ => None,
        };
        let db = self.sql();
        let mut read_record = db.prepare_cached("SELECT json FROM records WHERE n = ?").map_err(DatabaseError::from)?;

        self.scan_in_order(selection, sql, after, &mut |position, strand| {
            // Reading a record costs a disk page, so it comes after the claim rule has allowed the strand.
            if let Some(rule) = &mut claim_rule {
                let id = StrandId::try_from(strand.id()?.to_owned()).map_err(DatabaseError::damaged)?;
                if !rule.allows(&id)? {
                    return Ok(ControlFlow::Continue(()));
                }
            }
            let mut rows = read_record.query([strand.number]).map_err(DatabaseError::from)?;
            match rows.next().map_err(DatabaseError::from)? {
                Some(row) => visit(position, borrow_text(row, 0)?),
                None => Err(DatabaseError::damaged(format!("{} has no record", strand.id()?)).into()),
            }
        })
    }

    /// The scan of an export, in which a strand's position is its id.
    fn scan_by_id(
        &self,
        mut sql: SelectionSql,
        after: &[u8],
        mut visit: impl FnMut(&[u8], &str) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        sql.require("id > CAST(? AS TEXT)", after.to_vec());
        let condition = sql.condition();
        let query = format!("SELECT id, json FROM strands CROSS JOIN records USING (n) WHERE {condition} ORDER BY id");
        self.for_each_row(&query, sql.params(), |row| visit(borrow_text(row, 0)?.as_bytes(), borrow_text(row, 1)?))
    }

    /// Visits the strands that the SQL finds, in order of position.
    ///
    /// In order of rank, only one [family](family_of) at a time has to be gathered and sorted. In any other order, all
    /// the strands do.
    fn scan_in_order(
        &self,
        selection: &Selection,
        mut sql: SelectionSql,
        after: &[u8],
        visit: &mut Visitor<'_>,
    ) -> Result<()> {
        let needs_sorting = selection.needs_sorting();
        let mut order = String::new();
        if !needs_sorting {
            sql.require("strands.rank >= ?", family_of(after).to_vec());
            order = format!("ORDER BY strands.{}", selection.order_by());
        }
        let relevance = if selection.words.is_some() { RELEVANCE } else { "0" };
        let condition = sql.condition();
        let query = format!("SELECT strands.n, strands.rank, {relevance} FROM {} WHERE {condition} {order}", sql.table);

        let mut gathered: Vec<FoundStrand> = Vec::new();
        let mut flow = ControlFlow::Continue(());
        self.for_each_row(&query, sql.params(), |row| {
            let strand = read_found_strand(row)?;
            let is_new_family = gathered.last().is_some_and(|last| family_of(&last.rank) != family_of(&strand.rank));
            if is_new_family && !needs_sorting {
                flow = self.visit_sorted(selection, &gathered, after, visit)?;
                gathered.clear();
            }
            gathered.push(strand);
            Ok(flow)
        })?;

        if flow.is_continue() {
            let _ = self.visit_sorted(selection, &gathered, after, visit)?;
        }
        Ok(())
    }

    /// Visits those of `strands` whose position is greater than `after`, in order.
    fn visit_sorted(
        &self,
        selection: &Selection,
        strands: &[FoundStrand],
        after: &[u8],
        visit: &mut Visitor<'_>,
    ) -> Result<ControlFlow<()>> {
        let mut placed = Vec::new();
        for strand in strands {
            placed.push((strand.position(self, selection)?, strand));
        }
        placed.sort_unstable_by(|(one, _), (other, _)| one.cmp(other));

        for (position, strand) in placed {
            if *position > *after && visit(&position, strand)?.is_break() {
                return Ok(ControlFlow::Break(()));
            }
        }
        Ok(ControlFlow::Continue(()))
    }
}

fn read_found_strand(row: &Row<'_>) -> Result<FoundStrand, DatabaseError> {
    Ok(FoundStrand { number: row.get(0)?, rank: row.get(1)?, relevance: row.get(2)? })
}

/// Reads a column of text without copying it.
fn borrow_text<'row>(row: &'row Row<'_>, index: usize) -> Result<&'row str, DatabaseError> {
    row.get_ref(index)?.as_str().map_err(DatabaseError::damaged)
}
