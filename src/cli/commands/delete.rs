//! `braid delete` deletes strands for good, and prints their ids.

use braid_base::error::Result;
use braid_tracker::ops::lifecycle::Delete;

use crate::cli::context::CommandContext;
use crate::cli::text;

pub fn run(context: &mut CommandContext, request: Delete) -> Result<()> {
    let saved = context.mutate(request)?;
    context.out.print(&saved, || text::lines(&saved.result.deleted))
}
