//! `braid labels` prints each label that is in use, with how many strands have it.

use braid_base::error::Result;
use braid_tracker::ops::labels::Labels;
use braid_tracker::store::LabelCount;

use crate::cli::context::CommandContext;
use crate::cli::text;

pub fn run(context: &mut CommandContext, request: Labels) -> Result<()> {
    let counts = context.query(request)?;
    context.out.print(&counts, || text::table(counts.labels.iter().map(cells)))
}

fn cells(count: &LabelCount) -> [String; 3] {
    [count.label.clone(), format!("{} open", count.open), format!("{} in all", count.total)]
}
