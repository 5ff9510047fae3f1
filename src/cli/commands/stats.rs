//! `braid stats` prints counts of strands, the progress of epics, and stale work.

use std::fmt::Display;

use braid_base::error::Result;
use braid_tracker::ops::stats::{Figures, Stats};

use crate::cli::context::CommandContext;
use crate::cli::text;

/// The most epics, and the most stale strands, that the text names. The JSON has them all.
const MAX_ROWS: usize = 20;
/// The length of the date at the start of a time, such as `2026-01-31`.
const DATE_LENGTH: usize = 10;

pub fn run(context: &mut CommandContext, request: Stats) -> Result<()> {
    let figures = context.query(request)?;
    context.out.print(&figures, || figures_text(&figures))
}

fn figures_text(figures: &Figures) -> String {
    let epic_rows = figures.epics.iter().map(|epic| {
        let progress = format!("{}/{}", epic.closed, epic.total);
        [epic.id.to_string(), progress, epic.title.clone()]
    });
    let stale_rows = figures.stale.iter().map(|strand| {
        // The precision cuts the time down to its date.
        let state = format!("{} since {:.DATE_LENGTH$}", strand.status, strand.updated_at.to_string());
        [strand.id.to_string(), state, strand.title.clone()]
    });

    let mut sections = vec![counts_text(figures)];
    sections.extend(table_section("epics", epic_rows));
    sections.extend(table_section("stale", stale_rows));
    sections.join("\n\n")
}

fn counts_text(figures: &Figures) -> String {
    let by_priority = figures.by_priority.iter().map(|(priority, count)| (format!("P{priority}"), count));

    text::fields([
        ("total", figures.counts.total.to_string()),
        ("ready", figures.counts.ready.to_string()),
        ("blocked", figures.blocked.to_string()),
        ("status", breakdown(&figures.counts.by_status)),
        ("type", breakdown(&figures.by_type)),
        ("priority", breakdown(by_priority)),
    ])
}

/// Names with their counts, as in `open 3, closed 1`.
fn breakdown(counts: impl IntoIterator<Item = (impl Display, impl Display)>) -> String {
    text::comma_separated(counts.into_iter().map(|(name, count)| format!("{name} {count}")))
}

/// A heading and the first rows. `None` if there are no rows.
fn table_section(heading: &str, rows: impl ExactSizeIterator<Item = [String; 3]>) -> Option<String> {
    let row_count = rows.len();
    if row_count == 0 {
        return None;
    }

    let mut section = format!("--- {heading}\n{}", text::table(rows.take(MAX_ROWS)));
    if row_count > MAX_ROWS {
        section += &format!("\nand {} more, which --json lists", row_count - MAX_ROWS);
    }
    Some(section)
}
