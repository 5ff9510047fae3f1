//! `braid defer` takes strands out of the ready queue for a time, and prints their ids.

use braid_base::error::Result;
use braid_tracker::ops::lifecycle::Defer;

use crate::cli::context::CommandContext;
use crate::cli::text;

pub fn run(context: &mut CommandContext, request: Defer) -> Result<()> {
    let saved = context.mutate(request)?;
    context.out.print(&saved, || text::id_lines(&saved.result.deferred))
}
