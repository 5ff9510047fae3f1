//! The pieces that results are put together from, as text for people.
//!
//! Each function here escapes control characters, and all that users wrote must pass through one of them. None of them
//! ends its text with a newline.

use std::fmt::Display;

use braid_base::text::{escape_controls, mark_changed_words, signed_lines};
use braid_core::Strand;
use unicode_width::UnicodeWidthStr;

/// The spaces between two columns of a table.
pub const COLUMN_GAP: usize = 2;

/// Escapes every control character, newlines included, so that the text stays on one line.
pub fn line(text: impl Display) -> String {
    escape_controls(&text.to_string(), "").into_owned()
}

/// One line for each item.
pub fn lines(items: impl IntoIterator<Item = impl Display>) -> String {
    let lines: Vec<String> = items.into_iter().map(line).collect();
    lines.join("\n")
}

/// One line for each strand, with only its id.
pub fn id_lines<'a>(strands: impl IntoIterator<Item = &'a Strand>) -> String {
    lines(strands.into_iter().map(|strand| &strand.id))
}

/// Escapes the control characters of a longer text, but keeps its newlines and tabs. Trailing white space is dropped.
pub fn prose(text: &str) -> String {
    let with_unix_line_ends = text.replace("\r\n", "\n");
    escape_controls(with_unix_line_ends.trim_end(), "\n\t").into_owned()
}

/// A unified diff, in which a line that starts with `?` quotes the changed words of the line above. They would be hard
/// to find in a long one.
pub fn diff_with_changed_words(unified_diff: &str) -> String {
    let mut lines = Vec::new();
    for (line, marked) in unified_diff.lines().zip(mark_changed_words(&signed_lines(unified_diff))) {
        lines.push(line.to_owned());
        let changed = marked.pieces.iter().filter(|piece| piece.is_changed);
        let quoted: Vec<String> = changed.map(|piece| format!("{:?}", piece.text)).collect();
        if !quoted.is_empty() {
            lines.push(format!("? {}", quoted.join(" ")));
        }
    }
    prose(&lines.join("\n"))
}

/// A `name: value` line for each field that has a value.
pub fn fields(fields: impl IntoIterator<Item = (&'static str, String)>) -> String {
    let with_values = fields.into_iter().filter(|(_, value)| !value.is_empty());
    lines(with_values.map(|(name, value)| format!("{name}: {value}")))
}

/// The items on one line, with commas between them.
pub fn comma_separated(items: impl IntoIterator<Item = impl Display>) -> String {
    let items: Vec<String> = items.into_iter().map(line).collect();
    items.join(", ")
}

/// An optional value on one line. It is empty if there is none.
pub fn or_empty(value: Option<impl Display>) -> String {
    value.map(line).unwrap_or_default()
}

/// One line for each row, with the columns aligned.
pub fn table<const COLUMNS: usize>(rows: impl IntoIterator<Item = [String; COLUMNS]>) -> String {
    let rows: Vec<_> = rows.into_iter().map(|cells| cells.map(line)).collect();
    let widths = column_widths(&rows);

    let mut lines = Vec::new();
    for cells in &rows {
        let mut text = String::new();
        for (cell, width) in cells.iter().zip(widths) {
            text += cell;
            text += &" ".repeat(width - cell.width() + COLUMN_GAP);
        }
        lines.push(text.trim_end().to_owned());
    }
    lines.join("\n")
}

/// The width of each column's widest cell, as a terminal draws it.
pub fn column_widths<'a, const COLUMNS: usize>(
    rows: impl IntoIterator<Item = &'a [String; COLUMNS]>,
) -> [usize; COLUMNS] {
    let mut widths = [0; COLUMNS];
    for cells in rows {
        for (column, cell) in cells.iter().enumerate() {
            widths[column] = widths[column].max(cell.width());
        }
    }
    widths
}
