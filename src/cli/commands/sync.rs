//! `braid sync` exchanges changes with the sync server, or moves the skein to another.

use braid_base::error::Result;
use braid_tracker::ops::WithWarnings;
use braid_tracker::ops::sync::{SyncNow, Synced};

use crate::cli::context::CommandContext;
use crate::cli::progress::with_spinner_and_warnings;
use crate::cli::text;

pub fn run(context: &mut CommandContext, request: SyncNow) -> Result<()> {
    // This comes before the settings are loaded, because the choice decides whether they include the relay token.
    request.record_server_choice();
    let config = context.load_config()?;

    let outcome = with_spinner_and_warnings("syncing", |report| request.run(config, report));
    let synced = WithWarnings { result: outcome.result?, warnings: outcome.warnings };
    context.out.print(&synced, || synced_text(&synced.result))
}

fn synced_text(synced: &Synced) -> String {
    text::line(format!("synced with {} ({} strands)", synced.sync_server, synced.strands))
}
