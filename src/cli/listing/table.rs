//! The layout and colours of a table of strands.

use anstyle::{AnsiColor, Style};
use braid_base::error::{Result, counted};
use unicode_width::UnicodeWidthStr;

use super::records::StrandSummary;
use crate::cli::output::Output;
use crate::cli::text::{COLUMN_GAP, column_widths, line};

const HEADINGS: [&str; 4] = ["ID", "PRI", "TYPE", "STATUS"];
const ID_COLUMN: usize = 0;
const PRIORITY_COLUMN: usize = 1;
const STATUS_COLUMN: usize = 3;

/// One line of the table, with its control characters escaped.
pub(super) struct Row {
    /// The cells that are aligned.
    cells: [String; HEADINGS.len()],
    /// The title and any remarks. They come last, so they need no padding.
    rest: String,
}

impl Row {
    pub(super) fn heading() -> Self {
        Self { cells: HEADINGS.map(String::from), rest: "TITLE".to_owned() }
    }

    pub(super) fn new(strand: StrandSummary, remarks: &[String]) -> Self {
        let mut rest = line(strand.title);
        for remark in remarks {
            rest += &format!("  [{}]", line(remark));
        }

        let cells = [strand.id, format!("P{}", strand.priority), strand.issue_type, strand.status];
        Self { cells: cells.map(line), rest }
    }
}

/// Writes the rows with their columns aligned, and in colour if that is on.
pub(super) fn write_rows(out: &mut Output, rows: &[Row]) -> Result<()> {
    let widths = column_widths(rows.iter().map(|row| &row.cells));

    for row in rows {
        let mut text = String::new();
        for (column, cell) in row.cells.iter().enumerate() {
            let style = out.style_if_coloured(style_of(column, cell));
            let padding = widths[column] - cell.width() + COLUMN_GAP;
            // `{style}` prints the escape code that starts the style, and `{style:#}` the one that ends it. The last
            // placeholder pads an empty string, to print `padding` spaces.
            text += &format!("{style}{cell}{style:#}{:padding$}", "");
        }
        out.write(&format!("{text}{}\n", row.rest))?;
    }
    Ok(())
}

/// Writes the line under a table, such as `2 strands` or `10 of 52 strands`.
pub(super) fn write_count(out: &mut Output, shown: usize, total: usize) -> Result<()> {
    let total_text = counted(total, "strand");
    let text = if shown < total { format!("{shown} of {total_text}") } else { total_text };

    let dimmed = out.style_if_coloured(Style::new().dimmed());
    out.write(&format!("{dimmed}{text}{dimmed:#}\n"))
}

/// The style of one cell. The cells of the heading row are recognised by their text.
fn style_of(column: usize, cell: &str) -> Style {
    if HEADINGS.contains(&cell) {
        return Style::new().dimmed();
    }
    match (column, cell) {
        (ID_COLUMN, _) => AnsiColor::Cyan.on_default(),
        (PRIORITY_COLUMN, "P0") | (STATUS_COLUMN, "blocked") => AnsiColor::Red.on_default(),
        (PRIORITY_COLUMN, "P1") | (STATUS_COLUMN, "in_progress") => AnsiColor::Yellow.on_default(),
        (STATUS_COLUMN, "closed" | "deferred") => Style::new().dimmed(),
        _ => Style::new(),
    }
}
