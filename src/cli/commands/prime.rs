//! `braid prime` prints an agent's briefing.

use braid_base::error::Result;
use braid_tracker::ops::prime::Prime;

use crate::cli::context::CommandContext;
use crate::cli::text;

pub fn run(context: &mut CommandContext, request: Prime) -> Result<()> {
    let result = context.query(request)?;
    context.out.print(&result, || text::prose(&result.briefing))
}
