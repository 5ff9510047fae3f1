//! `braid show` prints strands in full.

use braid_base::error::Result;
use braid_core::limits;
use braid_tracker::ops::Query;
use braid_tracker::ops::edit::{Link, Show, Shown};
use clap::Args;

use crate::cli::context::CommandContext;
use crate::cli::listing::read_and_warn;
use crate::cli::text;

#[derive(Args)]
pub struct ShowArgs {
    /// Strand ids, or a unique part of each; with --json, several give an array
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,
    /// With --json, add `claim`: who holds it, and until when
    #[arg(long)]
    with_claims: bool,
    /// With --json, add its `children` and `dependents`
    #[arg(long)]
    with_links: bool,
}

pub fn run(context: &mut CommandContext, args: ShowArgs) -> Result<()> {
    limits::IDS.check("the list of ids", args.ids.len())?;
    let is_text = !context.out.is_json();
    let request_for =
        |id| Show { id, with_claims: args.with_claims || is_text, with_links: args.with_links || is_text };

    let shown = read_and_warn(&context.open_session()?, |view| {
        args.ids.into_iter().map(|id| request_for(id).answer(view)).collect::<Result<Vec<Shown>>>()
    })?;

    match shown.as_slice() {
        [only] => context.out.print(only, || strand_text(only)),
        several => context.out.print(&several, || Vec::from_iter(several.iter().map(strand_text)).join("\n\n===\n\n")),
    }
}

/// The short fields, then a section for each prose field, for its children and its dependents, and for each comment.
fn strand_text(shown: &Shown) -> String {
    let strand = &shown.strand;
    let mut sections = vec![short_fields_text(shown)];

    for (name, prose) in strand.prose() {
        if !prose.is_empty() {
            sections.push(format!("--- {name}\n{}", text::prose(prose)));
        }
    }

    if !shown.children.is_empty() {
        let cells = |child: &Link| [child.id.to_string(), child.status.to_string(), child.title.clone()];
        sections.push(format!("--- children\n{}", text::table(shown.children.iter().map(cells))));
    }
    if !shown.dependents.is_empty() {
        let cells =
            |link: &Link| [format!("{} ({})", link.id, link.dep_type), link.status.to_string(), link.title.clone()];
        sections.push(format!("--- dependents\n{}", text::table(shown.dependents.iter().map(cells))));
    }

    for comment in strand.comments_oldest_first() {
        let heading = format!("--- comment {} by {} at {}", comment.id, comment.author, comment.created_at);
        sections.push(format!("{}\n{}", text::line(heading), text::prose(&comment.text)));
    }

    sections.join("\n\n")
}

fn short_fields_text(Shown { strand, claim, .. }: &Shown) -> String {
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
