//! `braid create` creates a strand, and prints its id.

use braid_base::error::Result;
use braid_tracker::ops::edit::Create;
use clap::Args;

use crate::cli::context::CommandContext;
use crate::cli::input::{ProseFiles, ProseReader};
use crate::cli::text;

#[derive(Args)]
pub struct CreateArgs {
    #[command(flatten)]
    request: Create,
    #[command(flatten)]
    files: ProseFiles,
}

pub fn run(context: &mut CommandContext, args: CreateArgs) -> Result<()> {
    let mut request = args.request;
    request.prose = ProseReader::default().read_fields(request.prose, args.files)?;

    // Other writes add a `sync` field to their JSON. This one prints only the strand's record, so that its output is
    // valid against the strand schema.
    let strand = context.mutate(request)?.result;
    context.out.print(&strand, || text::line(&strand.id))
}
