//! `braid show` prints one strand in full.

use braid_base::error::Result;
use braid_tracker::ops::edit::{Show, Shown};

use crate::cli::context::CommandContext;
use crate::cli::text;

pub fn run(context: &mut CommandContext, mut request: Show) -> Result<()> {
    request.with_claims |= !context.out.is_json();
    let shown = context.query(request)?;
    context.out.print(&shown, || strand_text(&shown))
}

/// The short fields, then a section for each prose field and each comment.
fn strand_text(shown: &Shown) -> String {
    let strand = &shown.strand;
    let mut sections = vec![short_fields_text(shown)];

    for (name, prose) in strand.prose() {
        if !prose.is_empty() {
            sections.push(format!("--- {name}\n{}", text::prose(prose)));
        }
    }

    for comment in strand.comments_oldest_first() {
        let heading = format!("--- comment {} by {} at {}", comment.id, comment.author, comment.created_at);
        sections.push(format!("{}\n{}", text::line(heading), text::prose(&comment.text)));
    }

    sections.join("\n\n")
}

fn short_fields_text(Shown { strand, claim }: &Shown) -> String {
    let edges = strand.dependencies.values().map(|edge| format!("{} ({})", edge.depends_on_id, edge.r#type));

    text::fields([
        ("id", strand.id.to_string()),
        ("title", strand.title.clone()),
        ("status", strand.status.to_string()),
        ("wakes", text::or_empty(strand.defer_until.as_ref())),
        ("priority", strand.priority.to_string()),
        ("type", strand.issue_type.to_string()),
        ("assignee", strand.assignee.clone()),
        ("held_by", text::or_empty(claim.as_ref())),
        ("labels", text::comma_separated(&strand.labels)),
        ("depends_on", text::comma_separated(edges)),
        ("external_ref", strand.external_ref.clone()),
        ("created", format!("{} by {}", strand.created_at, strand.created_by)),
        ("updated", strand.updated_at.to_string()),
        ("closed", text::or_empty(strand.closed_at.as_ref())),
        ("close_reason", strand.close_reason.clone()),
    ])
}
