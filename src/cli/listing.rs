//! Prints many strands: as a table, a JSON array, or an export. JSON is streamed.

use std::ops::ControlFlow;
use std::path::Path;

use anstyle::{AnsiColor, Style};
use braid_base::error::{Result, counted};
use braid_core::limits::EXPORTED_LINE;
use braid_system::sqlite::parse_json;
use braid_tracker::ops::listing::{Blocked, Listing, warn_of_mistyped_filters};
use braid_tracker::ops::page::{BlockedStrand, Detail};
use braid_tracker::ops::{Session, View, stores};
use braid_tracker::store::{Selection, StrandScope};
use clap::Args;
use serde::Deserialize;
use unicode_width::UnicodeWidthStr;

use super::args::{Limit, Limited};
use super::output::{Output, diagnose};
use super::render::line;

pub fn strands(session: &Session, request: Limited<impl Listing + Args>, out: &mut Output) -> Result<()> {
    with_warnings(session, |view| {
        let records = Records { view, selection: request.listing.selection(view)?, limit: request.limit.get() };
        match out.json {
            true => records.as_array(out, |json, out| out.json_text(json)),
            false => records.as_table(out, |_| Ok(String::new())),
        }
    })
}

pub fn blocked(session: &Session, limit: &Limit, out: &mut Output) -> Result<()> {
    with_warnings(session, |view| {
        let records = Records { view, selection: Blocked {}.selection(view)?, limit: limit.get() };
        match out.json {
            true => records.as_array(out, |json, out| {
                out.json_text(&serde_json::to_string(&BlockedStrand::from_record(view, Detail::Full, json)?)?)
            }),
            false => records.as_table(out, |id| {
                let blockers: Vec<_> = view.store.blockers(id)?.iter().map(line).collect();
                Ok(format!("  [blocked by {}]", blockers.join(", ")))
            }),
        }
    })
}

pub fn export(session: &Session, out: &mut Output) -> Result<()> {
    with_warnings(session, |view| {
        let records = Records { view, selection: StrandScope::AllById.into(), limit: usize::MAX };
        print_export(out, |visit| records.each(visit).map(drop))
    })
}

pub fn export_store(store: &Path, out: &mut Output) -> Result<()> {
    print_export(out, |visit| stores::export(store, visit))
}

/// Prints the lines that `scan` visits. The JSON form is the tool's `{jsonl}`, written a line at a time.
fn print_export(out: &mut Output, scan: impl FnOnce(&mut dyn FnMut(&str) -> Result<()>) -> Result<()>) -> Result<()> {
    // Nothing is printed until there is a line, so that a refusal leaves stdout empty.
    let mut opening = "{\"jsonl\":\"";
    scan(&mut |json| {
        if json.len() > EXPORTED_LINE.max {
            let Summary { id, .. } = parse_json(json)?;
            diagnose(
                "warning",
                &format!("{id} is over {}, and will not import: shorten it", EXPORTED_LINE.description),
            );
        }
        if !out.json {
            out.json_text(json)?;
            return out.put("\n");
        }
        out.put(std::mem::take(&mut opening))?;
        let quoted = serde_json::to_string(&format!("{json}\n"))?;
        out.json_text(&quoted[1..quoted.len() - 1])
    })?;
    if out.json {
        out.put(&format!("{opening}\"}}\n"))?;
    }
    Ok(())
}

/// Prints from one state of the skein, and then gives the warnings.
fn with_warnings(session: &Session, print: impl FnOnce(&View<'_>) -> Result<()>) -> Result<()> {
    session.read_with_warnings(print)?.emit_warnings(&super::warner());
    Ok(())
}

struct Records<'a> {
    view: &'a View<'a>,
    selection: Selection,
    limit: usize,
}

/// The part of a record that a table shows.
#[derive(Deserialize)]
struct Summary {
    id: String,
    priority: i64,
    issue_type: String,
    status: String,
    title: String,
    defer_until: Option<String>,
}

/// Four aligned cells, then the rest of the line.
struct Row {
    cells: [String; 4],
    rest: String,
}

impl Records<'_> {
    /// Returns how many there were.
    fn each(&self, mut visit: impl FnMut(&str) -> Result<()>) -> Result<usize> {
        let mut count = 0;
        self.view.store.scan_records(&self.selection, &[], |_, json| {
            visit(json)?;
            count += 1;
            Ok(if count == self.limit { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })?;
        if count == 0 {
            warn_of_mistyped_filters(self.view, &self.selection);
        }
        Ok(count)
    }

    fn as_array(&self, out: &mut Output, item: impl Fn(&str, &mut Output) -> Result<()>) -> Result<()> {
        let mut before = "[\n";
        let count = self.each(|json| {
            out.put(std::mem::replace(&mut before, ",\n"))?;
            item(json, out)
        })?;
        out.put(if count == 0 { "[]\n" } else { "\n]\n" })
    }

    fn as_table(&self, out: &mut Output, suffix: impl Fn(&str) -> Result<String>) -> Result<()> {
        let mut rows = Vec::new();
        let count = self.each(|json| {
            let Summary { id, priority, issue_type, status, title, defer_until } = parse_json(json)?;
            let wakes = defer_until.map(|time| format!("  [wakes {time}]")).unwrap_or_default();
            let rest = format!("{}{wakes}{}", line(title), suffix(&id)?);
            rows.push(Row { cells: [id, format!("P{priority}"), issue_type, status].map(line), rest });
            Ok(())
        })?;
        let heading = Row { cells: ["ID", "PRI", "TYPE", "STATUS"].map(String::from), rest: "TITLE".to_owned() };
        let heading = (out.terminal && count > 0).then_some(&heading);
        let widest = |column: usize| heading.into_iter().chain(&rows).map(|row| row.cells[column].width()).max();
        let widths = [0, 1, 2, 3].map(|column| widest(column).unwrap_or(0));
        for row in heading.into_iter().chain(&rows) {
            let mut text = String::new();
            for (column, (cell, width)) in row.cells.iter().zip(widths).enumerate() {
                let (style, gap) = (out.style(style_of(column, cell)), width - cell.width() + 2);
                text += &format!("{style}{cell}{style:#}{:gap$}", "");
            }
            out.put(&format!("{text}{}\n", row.rest))?;
        }
        if out.terminal {
            let total = if count == self.limit { self.view.store.count_strands(&self.selection)? } else { count };
            let shown = if total > count { format!("{count} of ") } else { String::new() };
            let dim = out.style(Style::new().dimmed());
            out.put(&format!("{dim}{shown}{}{dim:#}\n", counted(total, "strand")))?;
        }
        Ok(())
    }
}

fn style_of(column: usize, cell: &str) -> Style {
    match (column, cell) {
        (_, "ID" | "PRI" | "TYPE" | "STATUS") | (3, "closed" | "deferred") => Style::new().dimmed(),
        (0, _) => AnsiColor::Cyan.on_default(),
        (1, "P0") | (3, "blocked") => AnsiColor::Red.on_default(),
        (1, "P1") | (3, "in_progress") => AnsiColor::Yellow.on_default(),
        _ => Style::new(),
    }
}
