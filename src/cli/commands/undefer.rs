//! `braid undefer` wakes deferred strands, and prints their ids.

use braid_base::error::Result;
use braid_tracker::ops::lifecycle::Undefer;

use crate::cli::context::CommandContext;
use crate::cli::text;

pub fn run(context: &mut CommandContext, request: Undefer) -> Result<()> {
    let saved = context.mutate(request)?;
    context.out.print(&saved, || text::id_lines(&saved.result.undeferred))
}
