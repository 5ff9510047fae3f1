//! `braid stores` prints a table of the stores on this machine.

use braid_base::error::{Result, counted};
use braid_tracker::config;
use braid_tracker::ops::stores::{self, StoreSummary};

use crate::cli::context::CommandContext;
use crate::cli::output::note;
use crate::cli::text;

pub fn run(context: &mut CommandContext) -> Result<()> {
    let summaries = stores::list()?;
    if summaries.is_empty() {
        note(&format!("there are no stores in {}", config::stores_folder()?.display()));
    }
    context.out.print(&summaries, || text::table(summaries.iter().map(store_row)))
}

fn store_row(summary: &StoreSummary) -> [String; 5] {
    [
        summary.store.clone(),
        summary.name.clone().unwrap_or_default(),
        counted(summary.strands, "strand"),
        state_of(summary).to_owned(),
        summary.projects.join(", "),
    ]
}

/// A few words on a store's state, for someone who wants to recover it. The first case that applies is shown.
///
/// A "spare id" is a copy of the doc id that is kept on this machine, which `braid init --recover` needs.
fn state_of(summary: &StoreSummary) -> &str {
    match summary {
        StoreSummary { error: Some(error), .. } => error,
        StoreSummary { rotated: true, .. } => "rotated",
        StoreSummary { name: None, .. } => "not fetched",
        StoreSummary { recoverable: true, .. } => "has a spare id",
        StoreSummary { recoverable: false, .. } => "no spare id",
    }
}
