//! `braid close` closes strands, and prints their ids.

use braid_base::error::Result;
use braid_tracker::ops::lifecycle::Close;

use crate::cli::context::CommandContext;
use crate::cli::input::{ProseReader, WithReasonFile};
use crate::cli::text;

pub fn run(context: &mut CommandContext, args: WithReasonFile<Close>) -> Result<()> {
    let mut request = args.request;
    request.reason = ProseReader::default().read(request.reason, args.reason_file)?;

    let saved = context.mutate(request)?;
    context.out.print(&saved, || text::id_lines(&saved.result.closed))
}
