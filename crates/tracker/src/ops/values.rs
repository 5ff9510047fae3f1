//! Warns of labels, names and text that are stored as given, but are unlikely to be what was meant.

use std::mem;

use braid_base::advice::advice;
use braid_base::error::Result;

use super::View;

/// Words that an author may give as the assignee in order to remove it.
const WORDS_FOR_NOBODY: [&str; 5] = ["none", "null", "nobody", "unassigned", "-"];

/// Warns of each label that was probably mistyped.
pub(super) fn warn_of_odd_labels(view: &View<'_>, labels: &[String]) {
    for label in labels {
        warn_if_label_has_comma(view, label);
        warn_if_padded(view, label);
    }
}

/// Warns of a label that has a comma. The comma is part of the label, but the user may have meant it to separate two.
pub(super) fn warn_if_label_has_comma(view: &View<'_>, label: &str) {
    if label.contains(',') {
        view.warn([format!(
            "{label:?} is one label, comma and all; for several, repeat the flag (give a list over MCP)"
        )]);
    }
}

fn warn_if_padded(view: &View<'_>, name: &str) {
    let trimmed = name.trim();
    if trimmed != name {
        view.warn([format!("{name:?} has white space at an end, so {trimmed:?} will not match it")]);
    }
}

/// Warns if a field's text is just `-`. Many programs take that to mean "read stdin", but braid stores the dash.
pub(super) fn warn_if_lone_dash(view: &View<'_>, field_name: &str, text: &str) {
    if text == "-" {
        view.warn([format!("`{field_name}` is now the text of a lone dash, which does not stand for stdin here")]);
    }
}

/// Empties an assignee that is only white space, resolves `@me`, and warns of one that nobody is likely to be called.
///
/// A mistake matters here, because any assignee keeps all other authors from claiming the strand.
pub(super) fn tidy_assignee(view: &View<'_>, assignee: &mut String) -> Result<()> {
    *assignee = view.resolve_name(mem::take(assignee))?;
    if assignee.trim().is_empty() {
        assignee.clear();
    }

    warn_if_padded(view, assignee);
    if WORDS_FOR_NOBODY.contains(&assignee.to_lowercase().as_str()) {
        let how = advice("use --assignee \"\" (`clear` over MCP)", "leave Assignee empty");
        view.warn([format!(
            "{assignee:?} is now a name, and only that author can claim the strand; to unassign it, {how}"
        )]);
    }
    Ok(())
}
