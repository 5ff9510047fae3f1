//! `braid ready` prints the strands that can be worked on now.

use braid_base::error::Result;
use braid_tracker::ops::listing::Ready;

use crate::cli::context::CommandContext;
use crate::cli::listing::{ListingArgs, print_listing};

pub fn run(context: &mut CommandContext, args: ListingArgs<Ready>) -> Result<()> {
    print_listing(context, args)
}
