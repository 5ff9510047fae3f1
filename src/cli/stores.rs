//! `braid stores`: this machine's stores as a table.

use braid_base::error::{Result, counted};
use braid_tracker::ops::stores::{self, StoreSummary};

use super::output::{Output, diagnose};
use super::render::table;

pub fn run(out: &mut Output) -> Result<()> {
    let summaries = stores::list()?;
    if summaries.is_empty() {
        diagnose("note", &format!("there are no stores in {}", braid_tracker::config::stores_folder()?.display()));
    }
    out.result(&summaries, || table(summaries.iter().map(row)))
}

fn row(summary: &StoreSummary) -> [String; 5] {
    let state = match summary {
        StoreSummary { error: Some(error), .. } => error,
        StoreSummary { rotated: true, .. } => "rotated",
        StoreSummary { name: None, .. } => "not fetched",
        StoreSummary { recoverable: true, .. } => "has a spare id",
        StoreSummary { recoverable: false, .. } => "no spare id",
    };
    [
        summary.store.clone(),
        summary.name.clone().unwrap_or_default(),
        counted(summary.strands, "strand"),
        state.to_owned(),
        summary.projects.join(", "),
    ]
}
