//! `braid update` changes strands, and prints their ids.

use std::path::PathBuf;

use braid_base::error::Result;
use braid_tracker::ops::Saved;
use braid_tracker::ops::edit::Update;
use clap::Args;
use serde_json::json;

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
    let changes = &mut request.changes;
    let mut reader = ProseReader::default();
    changes.prose = reader.read_fields(changes.prose.clone(), args.files)?;
    changes.append_notes = reader.read(changes.append_notes.take(), args.append_notes_file)?;

    let names_one_strand = request.ids.len() == 1;
    let Saved { result, sync, warnings } = context.mutate(request)?;
    if names_one_strand {
        // Other writes add a `sync` field to their JSON. This one prints only the strand's record, so that its output
        // is valid against the strand schema.
        return context.out.print(&result.first, || text::line(&result.first.id));
    }
    let saved = Saved { result: json!({ "updated": result.updated }), sync, warnings };
    context.out.print(&saved, || text::id_lines(&result.updated))
}
