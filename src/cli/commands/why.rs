//! `braid why` explains what holds a strand up, and what closing it would free.

use braid_base::error::{Result, list_first_few};
use braid_tracker::ops::why::{Explanation, Why};

use crate::cli::context::CommandContext;
use crate::cli::text;

pub fn run(context: &mut CommandContext, request: Why) -> Result<()> {
    let explanation = context.query(request)?;
    context.out.print(&explanation, || explanation_text(&explanation))
}

fn explanation_text(explanation: &Explanation) -> String {
    let blocker_rows = explanation.blockers.iter().map(|blocker| {
        ["waits for".to_owned(), blocker.id.to_string(), blocker.status.to_string(), blocker.title.clone()]
    });
    let related_strands = [
        ("root blockers", list_first_few(&explanation.root_blockers)),
        ("closing it frees", list_first_few(&explanation.frees)),
    ];

    let mut sections = vec![verdict_text(explanation), text::table(blocker_rows), text::fields(related_strands)];
    sections.retain(|section| !section.is_empty());
    sections.join("\n")
}

/// Whether the strand can be claimed, with the reasons indented under that.
fn verdict_text(explanation: &Explanation) -> String {
    let verdict = if explanation.claimable {
        "is ready, and can be claimed"
    } else if explanation.ready {
        "is ready, but cannot be claimed"
    } else {
        "is not ready"
    };

    let mut lines = vec![format!("{} {verdict}", explanation.id)];
    for reason in &explanation.reasons {
        lines.push(format!("  {reason}"));
    }
    text::lines(lines)
}
