//! `braid update` changes a strand, and prints its id.

use std::path::PathBuf;

use braid_base::error::Result;
use braid_tracker::ops::edit::Update;
use clap::Args;

use crate::cli::context::CommandContext;
use crate::cli::input::{ProseFiles, ProseReader};
use crate::cli::text;

#[derive(Args)]
pub struct UpdateArgs {
    #[command(flatten)]
    request: Update,
    #[command(flatten)]
    files: ProseFiles,
    /// Read --append-notes from a file, or - for stdin
    #[arg(long, value_name = "FILE", conflicts_with = "append_notes")]
    append_notes_file: Option<PathBuf>,
}

pub fn run(context: &mut CommandContext, args: UpdateArgs) -> Result<()> {
    let mut request = args.request;
    let mut reader = ProseReader::default();
    request.prose = reader.read_fields(request.prose, args.files)?;
    request.append_notes = reader.read(request.append_notes, args.append_notes_file)?;

    // Other writes add a `sync` field to their JSON. This one prints only the strand's record, so that its output is
    // valid against the strand schema.
    let strand = context.mutate(request)?.result;
    context.out.print(&strand, || text::line(&strand.id))
}
