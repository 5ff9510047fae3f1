//! `braid find` prints the strands that best match some words.

use braid_base::error::Result;
use braid_tracker::ops::listing::Find;

use crate::cli::context::CommandContext;
use crate::cli::listing::{ListingArgs, print_listing};

pub fn run(context: &mut CommandContext, args: ListingArgs<Find>) -> Result<()> {
    print_listing(context, args)
}
