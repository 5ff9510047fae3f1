//! `braid search` prints the strands that hold some text.

use braid_base::error::Result;
use braid_tracker::ops::listing::Search;

use crate::cli::context::CommandContext;
use crate::cli::listing::{ListingArgs, print_listing};

pub fn run(context: &mut CommandContext, args: ListingArgs<Search>) -> Result<()> {
    print_listing(context, args)
}
