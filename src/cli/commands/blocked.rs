//! `braid blocked` prints the strands that wait on another, each with the ids of its blockers.

use braid_base::error::Result;
use braid_tracker::ops::listing::{Blocked, Listing};
use braid_tracker::ops::page::{BlockedStrand, Detail};
use braid_tracker::ops::{ClaimSummary, View};
use serde::Serialize;

use crate::cli::context::CommandContext;
use crate::cli::listing::{LimitFlag, Records, print_json_array, print_table, read_and_warn};
use crate::cli::output::Output;
use crate::cli::text;

/// One item of the JSON array.
#[derive(Serialize)]
struct BlockedItem {
    #[serde(flatten)]
    strand: BlockedStrand,
    #[serde(skip_serializing_if = "Option::is_none")]
    claim: Option<ClaimSummary>,
}

pub fn run(context: &mut CommandContext, limit: LimitFlag) -> Result<()> {
    let session = context.open_session()?;
    let out = &mut context.out;

    read_and_warn(&session, |view| {
        let records = Records { view, selection: Blocked {}.selection(view)?, limit: limit.max_items() };
        if out.is_json() {
            print_json_array(out, &records, |out, record| write_with_blockers(out, view, record))
        } else {
            print_table(out, &records, |id| blockers_remark(view, id))
        }
    })
}

/// Writes one item of the JSON array: a strand's stored record, with its blockers and its claim beside it.
fn write_with_blockers(out: &mut Output, view: &View<'_>, record: &str) -> Result<()> {
    let strand = BlockedStrand::from_record(view, Detail::Full, record)?;
    let claim = ClaimSummary::of_record(view, record)?.map(|(_, claim)| claim);
    out.write_json(&serde_json::to_string(&BlockedItem { strand, claim })?)
}

/// The text that follows a strand's title in the table.
fn blockers_remark(view: &View<'_>, id: &str) -> Result<String> {
    let blockers = view.store.blockers(id)?;
    Ok(format!("  [blocked by {}]", text::comma_separated(blockers)))
}
