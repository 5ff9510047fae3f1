//! Shows a diff whole, with the words that changed marked. A person may give consent on the strength of one, and any
//! part that was cut could be the part that matters.

use braid_base::text::{DiffLine, changed_lines, escape_controls, mark_changed_words};
use braid_core::history::before_and_after_text;
use maud::{Markup, html};
use serde_json::{Map, Value};

use super::text::field_heading;

/// Shows the lines of a diff. Each comes with its sign: `+` if it was added, and `-` if it was removed.
pub(in crate::web) fn diff(lines: &[(char, &str)]) -> Markup {
    html! {
        pre.diff {
            @for line in mark_changed_words(lines) { (diff_line(&line)) }
        }
    }
}

/// A heading and a diff for each of the fields of a change to a strand.
pub(in crate::web) fn field_diffs(fields: &Map<String, Value>) -> Markup {
    html! {
        @for (name, values) in fields {
            @let [before, after] = before_and_after_text(values);
            h3 { (field_heading(name)) }
            (diff(&changed_lines(&before, &after)))
        }
    }
}

fn diff_line(line: &DiffLine<'_>) -> Markup {
    let content = html! {
        (line.sign) " "
        @for piece in &line.pieces {
            @let text = escape_controls(piece.text, "\t");
            @if piece.is_changed { mark { (text) } } @else { (text) }
        }
    };
    match line.sign {
        '+' => html! { ins { (content) } },
        '-' => html! { del { (content) } },
        _ => html! { span { (content) } },
    }
}
