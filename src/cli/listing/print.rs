//! Prints a listing's records, as a JSON array or as a table.

use braid_base::error::Result;
use braid_core::Strand;
use braid_system::sqlite::parse_json;
use braid_tracker::ops::listing::Listing;
use braid_tracker::ops::page::Detail;
use braid_tracker::ops::{ClaimSummary, Session, View};
use clap::Args;
use serde::Serialize;

use super::flags::{ListingArgs, ListingShape};
use super::records::{Records, StrandSummary};
use super::remarks::remarks;
use super::table::{self, Row};
use crate::cli::context::CommandContext;
use crate::cli::output::{Output, note, warn_each};

/// Writes the item of a JSON array for one stored record.
type ItemWriter = fn(&mut Output, &Records<'_>, &ListingShape, &str) -> Result<()>;

/// A record, with what a listing may add to it.
#[derive(Serialize)]
struct ListedStrand {
    #[serde(flatten)]
    strand: Strand,
    #[serde(skip_serializing_if = "Option::is_none")]
    claim: Option<ClaimSummary>,
    #[serde(skip_serializing_if = "Option::is_none")]
    snippet: Option<String>,
}

/// Prints the strands that a listing selects: as a JSON array of records with `--json`, and otherwise as a table.
pub fn print_listing(context: &mut CommandContext, args: ListingArgs<impl Listing + Args>) -> Result<()> {
    print_listing_with(context, args, write_record)
}

/// As [`print_listing`], for a listing whose JSON has other items than records.
pub fn print_listing_with<L: Listing + Args>(
    context: &mut CommandContext,
    ListingArgs { listing, shape }: ListingArgs<L>,
    write_item: ItemWriter,
) -> Result<()> {
    let session = context.open_session()?;
    let out = &mut context.out;
    let limit = shape.limit.given().or(L::DEFAULT_LIMIT).unwrap_or(usize::MAX);

    let is_cut_short_unasked = read_and_warn(&session, |view| {
        let records = Records { view, selection: listing.selection(view)?, limit };
        let count = if out.is_json() {
            print_json_array(out, &records, &shape, write_item)?
        } else {
            print_table(out, &records)?
        };
        Ok(shape.limit.given().is_none() && records.total(count)? > count)
    })?;

    if is_cut_short_unasked {
        out.flush()?;
        note(&format!("these are the first {limit}; --limit N lists more"));
    }
    Ok(())
}

/// Runs `read` on one consistent state of the skein, and then prints the warnings that it gave.
pub fn read_and_warn<T>(session: &Session, read: impl FnOnce(&View<'_>) -> Result<T>) -> Result<T> {
    let outcome = session.read_with_warnings(read)?;
    warn_each(&outcome.warnings);
    Ok(outcome.result)
}

fn write_record(out: &mut Output, records: &Records<'_>, shape: &ListingShape, record: &str) -> Result<()> {
    let words = records.selection.words.as_ref();
    if matches!(shape.detail(), Detail::Full) && !shape.with_claims && words.is_none() {
        return out.write_json(record);
    }

    let strand: Strand = parse_json(record)?;
    let claim = if shape.with_claims { ClaimSummary::of(records.view, &strand.id)? } else { None };
    let snippet = words.map(|words| words.snippet(&strand));
    out.write_json(&serde_json::to_string(&ListedStrand { strand: shape.detail().apply_to(strand), claim, snippet })?)
}

/// Prints an array with one item on each line, and returns how many it has.
fn print_json_array(
    out: &mut Output,
    records: &Records<'_>,
    shape: &ListingShape,
    write_item: ItemWriter,
) -> Result<usize> {
    let mut before_item = "[\n";
    let count = records.for_each(|record| {
        out.write(before_item)?;
        before_item = ",\n";
        write_item(out, records, shape, record)
    })?;

    out.write(if count == 0 { "[]\n" } else { "\n]\n" })?;
    Ok(count)
}

/// Prints a row for each strand, and returns how many there are.
///
/// A heading and a count are added only on a terminal, so that a script gets nothing but rows.
fn print_table(out: &mut Output, records: &Records<'_>) -> Result<usize> {
    let mut rows = Vec::new();
    let count = records.for_each(|record| {
        let strand = StrandSummary::from_record(record)?;
        let remarks = remarks(records, &strand, record)?;
        rows.push(Row::new(strand, &remarks));
        Ok(())
    })?;

    if out.is_terminal() && count > 0 {
        rows.insert(0, Row::heading());
    }
    table::write_rows(out, &rows)?;
    if out.is_terminal() {
        table::write_count(out, count, records.total(count)?)?;
    }
    Ok(count)
}
