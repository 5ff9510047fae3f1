//! `braid sync` exchanges changes with the sync server, or moves the skein to another.

use braid_base::error::Result;
use braid_tracker::ops::WithWarnings;
use braid_tracker::ops::sync::{SyncNow, Synced};

use crate::cli::context::CommandContext;
use crate::cli::progress::with_spinner_and_warnings;
use crate::cli::text;

pub fn run(context: &mut CommandContext, request: SyncNow) -> Result<()> {
    // The settings give the relay token only to a server that the user has chosen. So a server that `--server` names
    // must be recorded as chosen before they are loaded.
    request.record_server_choice();
    let config = context.load_config()?;

    let outcome = with_spinner_and_warnings("syncing", |report| request.run(config, report));
    let synced = WithWarnings { result: outcome.result?, warnings: outcome.warnings };
    context.out.print(&synced, || synced_text(&synced.result))
}

fn synced_text(synced: &Synced) -> String {
    text::line(format!("synced with {} ({} strands)", synced.sync_server, synced.strands))
}
