//! `braid comment` comments on a strand, and prints the comment's id.

use std::path::PathBuf;

use braid_base::error::Result;
use braid_tracker::ops::edit::AddComment;
use clap::Args;

use crate::cli::context::CommandContext;
use crate::cli::input::ProseReader;
use crate::cli::text;

#[derive(Args)]
pub struct CommentArgs {
    /// Strand id
    id: String,
    /// The comment (Markdown)
    #[arg(required_unless_present = "file")]
    text: Option<String>,
    /// Read the comment from a file, or - for stdin
    #[arg(long, conflicts_with = "text")]
    file: Option<PathBuf>,
}

pub fn run(context: &mut CommandContext, args: CommentArgs) -> Result<()> {
    let comment = ProseReader::default().read(args.text, args.file)?;
    // A blank file gives no text, and the operation then refuses the comment.
    let request = AddComment { id: args.id, text: comment.unwrap_or_default() };

    let saved = context.mutate(request)?;
    context.out.print(&saved, || text::line(&saved.result.comment.id))
}
