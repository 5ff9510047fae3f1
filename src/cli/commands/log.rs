//! `braid log` prints the changes of the whole skein, newest first.

use braid_base::error::Result;
use braid_base::text::excerpt;
use braid_tracker::ops::log::{Log, LoggedChange};

use crate::cli::context::CommandContext;
use crate::cli::output::note;
use crate::cli::text;

const MAX_TITLE_BYTES: usize = 60;

pub fn run(context: &mut CommandContext, request: Log) -> Result<()> {
    let has_limit = request.limit.is_some();
    let mut page = context.query(request)?;
    // Only a tool can go on from a cursor.
    let has_more = page.next_cursor.take().is_some();

    context.out.print(&page, || text::table(page.changes.iter().map(cells)))?;
    if has_more && !has_limit {
        context.out.flush()?;
        note(&format!("these are the newest {}; --since or --limit lists more", page.changes.len()));
    }
    Ok(())
}

fn cells(change: &LoggedChange) -> [String; 4] {
    let who = match &change.agent {
        Some(agent) => format!("{} ({agent})", change.author),
        None => change.author.clone(),
    };
    let what = match &change.strand_title {
        Some(title) => format!("{}  [{}]", change.summary, excerpt(title, MAX_TITLE_BYTES)),
        None => change.summary.clone(),
    };
    [change.time.to_the_minute(), who, change.id.clone(), what]
}
