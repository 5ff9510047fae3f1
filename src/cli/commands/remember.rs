//! `braid remember` keeps a fact for later agents, and prints the memory's id.

use std::path::PathBuf;

use braid_base::error::Result;
use braid_tracker::ops::memory::Remember;
use clap::Args;

use crate::cli::context::CommandContext;
use crate::cli::input::ProseReader;
use crate::cli::text;

#[derive(Args)]
pub struct RememberArgs {
    /// The fact, in a sentence or two
    #[arg(required_unless_present = "file")]
    text: Option<String>,
    /// Read the fact from a file, or - for stdin
    #[arg(long, conflicts_with = "text")]
    file: Option<PathBuf>,
    /// A name for it; the same key again replaces it
    #[arg(long)]
    key: Option<String>,
}

pub fn run(context: &mut CommandContext, args: RememberArgs) -> Result<()> {
    // A blank file gives no text, and the operation then refuses the memory.
    let fact = ProseReader::default().read(args.text, args.file)?.unwrap_or_default();

    let saved = context.mutate(Remember { text: fact, key: args.key })?;
    context.out.print(&saved, || text::line(&saved.result.id))
}
