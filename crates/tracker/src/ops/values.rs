//! Warns of labels, names and text that are stored as given, but are unlikely to be what was meant.

use super::View;

const WORDS_FOR_NOBODY: [&str; 5] = ["none", "null", "nobody", "unassigned", "-"];

/// A comma is part of a label, which few expect.
pub(super) fn comma_warning(label: &str) -> Option<String> {
    label
        .contains(',')
        .then(|| format!("{label:?} is one label, comma and all; for several, repeat the flag (give a list over MCP)"))
}

fn padding_warning(name: &str) -> Option<String> {
    (name.trim() != name).then(|| format!("{name:?} has white space at an end, so {:?} will not match it", name.trim()))
}

pub(super) fn label_warnings(labels: &[String]) -> impl Iterator<Item = String> {
    labels.iter().flat_map(|label| [comma_warning(label), padding_warning(label)]).flatten()
}

/// Empties an assignee that is only white space, and warns of one that nobody is likely to be called.
/// Any assignee keeps all other authors from claiming the strand.
pub(super) fn settle_assignee(view: &View<'_>, given: &mut Option<String>) {
    let Some(assignee) = given else { return };
    if assignee.trim().is_empty() {
        assignee.clear();
    }
    view.warn(padding_warning(assignee));
    if WORDS_FOR_NOBODY.contains(&assignee.to_lowercase().as_str()) {
        view.warn([format!(
            "{assignee:?} is now a name, and only that author can claim the strand; \
             to unassign it, use --assignee \"\" (`clear` over MCP)"
        )]);
    }
}

pub(super) fn dash_warning(field: &str, text: &str) -> Option<String> {
    (text == "-").then(|| format!("`{field}` is now a lone dash: it does not stand for stdin here"))
}
