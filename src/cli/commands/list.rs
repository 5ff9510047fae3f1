//! `braid list` prints the strands that pass its filters.

use braid_base::error::Result;
use braid_tracker::ops::listing::List;

use crate::cli::context::CommandContext;
use crate::cli::listing::{ListingArgs, print_listing};

pub fn run(context: &mut CommandContext, args: ListingArgs<List>) -> Result<()> {
    print_listing(context, args)
}
