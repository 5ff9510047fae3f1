//! Prints a listing's records, as a JSON array or as a table.

use braid_base::error::Result;
use braid_core::Status;
use braid_system::sqlite::parse_json;
use braid_tracker::ops::edit::Shown;
use braid_tracker::ops::listing::Listing;
use braid_tracker::ops::{ClaimSummary, Session, View};
use clap::Args;

use super::flags::ListingArgs;
use super::records::{Records, StrandSummary};
use super::table::{self, Row};
use crate::cli::context::CommandContext;
use crate::cli::output::{Output, warn_each};
use crate::cli::text;

/// Prints the strands that a listing selects: as a JSON array with `--json`, and otherwise as a table.
pub fn print_listing(context: &mut CommandContext, args: ListingArgs<impl Listing + Args>) -> Result<()> {
    let session = context.open_session()?;
    let out = &mut context.out;

    read_and_warn(&session, |view| {
        let records = Records { view, selection: args.listing.selection(view)?, limit: args.limit.max_items() };
        if out.is_json() && args.with_claims {
            print_json_array(out, &records, |out, record| write_with_claim(out, view, record))
        } else if out.is_json() {
            print_json_array(out, &records, Output::write_json)
        } else {
            print_table(out, &records, |_| Ok(String::new()))
        }
    })
}

/// Writes one item of the JSON array: a strand's stored record, with its claim added if it has one.
fn write_with_claim(out: &mut Output, view: &View<'_>, record: &str) -> Result<()> {
    let Some((_, claim)) = ClaimSummary::of_record(view, record)? else {
        return out.write_json(record);
    };
    let shown = Shown { strand: parse_json(record)?, claim: Some(claim) };
    out.write_json(&serde_json::to_string(&shown)?)
}

/// Runs `print` on one consistent state of the skein, and then prints the warnings that it gave.
pub fn read_and_warn(session: &Session, print: impl FnOnce(&View<'_>) -> Result<()>) -> Result<()> {
    let printed = session.read_with_warnings(print)?;
    warn_each(&printed.warnings);
    Ok(())
}

/// Prints an array with one item on each line. `write_item` writes the item for one record.
pub fn print_json_array(
    out: &mut Output,
    records: &Records<'_>,
    write_item: impl Fn(&mut Output, &str) -> Result<()>,
) -> Result<()> {
    let mut before_item = "[\n";
    let count = records.for_each(|record| {
        out.write(before_item)?;
        before_item = ",\n";
        write_item(out, record)
    })?;

    out.write(if count == 0 { "[]\n" } else { "\n]\n" })
}

/// Prints a row for each strand. `remark_on` is given a strand's id, and returns what to put after its title.
///
/// A heading and a count are added only on a terminal, so that a script gets nothing but rows.
pub fn print_table(out: &mut Output, records: &Records<'_>, remark_on: impl Fn(&str) -> Result<String>) -> Result<()> {
    let mut rows = Vec::new();
    let count = records.for_each(|record| {
        let strand = StrandSummary::from_record(record)?;
        let remark = claim_remark(records.view, &strand)? + &remark_on(&strand.id)?;
        rows.push(Row::new(strand, &remark));
        Ok(())
    })?;

    if !out.is_terminal() {
        return table::write_rows(out, &rows);
    }

    if count > 0 {
        rows.insert(0, Row::heading());
    }
    table::write_rows(out, &rows)?;
    table::write_count(out, count, records.total(count)?)
}

/// The text that follows the title of a strand that someone holds. For any other strand it is empty.
fn claim_remark(view: &View<'_>, strand: &StrandSummary) -> Result<String> {
    if strand.status == *Status::IN_PROGRESS
        && let Some(claim) = ClaimSummary::of(view, &strand.id)?
    {
        return Ok(text::line(format!("  [held by {claim}]")));
    }
    Ok(String::new())
}
