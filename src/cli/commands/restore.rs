//! `braid restore` puts a strand's fields back as they were, and prints its id.

use braid_base::error::Result;
use braid_tracker::ops::history::Restore;

use crate::cli::context::CommandContext;
use crate::cli::text;

pub fn run(context: &mut CommandContext, request: Restore) -> Result<()> {
    // Other writes add a `sync` field to their JSON. This one prints only the strand's record, so that its output is
    // valid against the strand schema.
    let strand = context.mutate(request)?.result;
    context.out.print(&strand, || text::line(&strand.id))
}
