//! `braid blocked` prints the strands that wait on another, each with the ids of its blockers.

use braid_base::error::Result;
use braid_tracker::ops::ClaimSummary;
use braid_tracker::ops::listing::Blocked;
use braid_tracker::ops::page::BlockedStrand;
use serde::Serialize;

use crate::cli::context::CommandContext;
use crate::cli::listing::{ListingArgs, ListingShape, Records, print_listing_with};
use crate::cli::output::Output;

/// One item of the JSON array.
#[derive(Serialize)]
struct BlockedItem {
    #[serde(flatten)]
    strand: BlockedStrand,
    #[serde(skip_serializing_if = "Option::is_none")]
    claim: Option<ClaimSummary>,
}

pub fn run(context: &mut CommandContext, args: ListingArgs<Blocked>) -> Result<()> {
    print_listing_with(context, args, write_with_blockers)
}

/// Writes one item of the JSON array: a strand's stored record, with its blockers and its claim beside it.
fn write_with_blockers(out: &mut Output, records: &Records<'_>, shape: &ListingShape, record: &str) -> Result<()> {
    let strand = BlockedStrand::from_record(records.view, shape.detail(), record)?;
    let claim = ClaimSummary::of_record(records.view, record)?.map(|(_, claim)| claim);
    out.write_json(&serde_json::to_string(&BlockedItem { strand, claim })?)
}
