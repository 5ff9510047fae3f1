//! `braid forget` ends memories, and prints their ids.

use braid_base::error::Result;
use braid_tracker::ops::memory::Forget;

use crate::cli::context::CommandContext;
use crate::cli::text;

pub fn run(context: &mut CommandContext, request: Forget) -> Result<()> {
    let saved = context.mutate(request)?;
    context.out.print(&saved, || text::id_lines(&saved.result.forgotten))
}
