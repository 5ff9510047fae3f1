//! `braid release` gives claimed strands back, and prints their ids.

use braid_base::error::Result;
use braid_tracker::ops::claim::Release;

use crate::cli::context::CommandContext;
use crate::cli::text;

pub fn run(context: &mut CommandContext, request: Release) -> Result<()> {
    let saved = context.mutate(request)?;
    context.out.print(&saved, || text::id_lines(&saved.result.released))
}
