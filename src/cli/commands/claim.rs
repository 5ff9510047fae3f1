//! `braid claim` takes a strand so that nobody else does, and prints its id.

use braid_base::error::Result;
use braid_tracker::ops::claim::Claim;

use crate::cli::context::{CommandContext, Exit};
use crate::cli::output::{note, warn_each};
use crate::cli::text;

pub fn run(context: &mut CommandContext, request: Claim) -> Result<()> {
    let saved = request.run(&mut context.open_session()?)?;
    warn_each(&saved.warnings);

    if saved.result.strand.is_some() {
        context.enforce_require_sync(saved.sync);
    } else {
        note("there is nothing to claim; `braid wait` returns when there is");
        context.exit = Exit::NotYet;
    }

    context.out.print(&saved, || text::id_lines(&saved.result.strand))
}
