//! `braid history` prints each change to a strand, with a diff of each field that it changed.

use braid_base::error::Result;
use braid_base::text::{changed_lines, json_name};
use braid_core::history::{Change, before_and_after_text};
use braid_tracker::ops::history::{Changes, History};

use crate::cli::context::CommandContext;
use crate::cli::text;

pub fn run(context: &mut CommandContext, request: History) -> Result<()> {
    let history = context.query(request)?;
    context.out.print(&history, || history_text(&history))
}

fn history_text(history: &Changes) -> String {
    let mut sections: Vec<String> = history.changes.iter().map(change_text).collect();
    if let Some(claim) = &history.claim {
        sections.push(text::line(format!("now held by {claim}")));
    }
    sections.join("\n\n")
}

/// A heading for one change, and under it the lines that the change added to or removed from each field.
fn change_text(change: &Change) -> String {
    let mut heading = format!("{}  {}  {}", change.version, change.time, change.author);
    if let Some(event) = change.event {
        heading += &format!("  {}", json_name(event));
    }
    if let Some(agent) = &change.agent {
        heading += &format!("  ({agent})");
    }

    let mut section = text::line(heading);
    for (field, values) in &change.fields {
        section += &format!("\n  {field}:");

        let [before, after] = before_and_after_text(values);
        for (sign, line) in changed_lines(&before, &after) {
            let is_unchanged = sign == ' ';
            if !is_unchanged {
                section.push('\n');
                section += &text::line(format!("    {sign} {line}"));
            }
        }
    }
    section
}
