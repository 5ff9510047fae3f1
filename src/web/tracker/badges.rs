//! How statuses, priorities and progress look, on whichever page they appear.

use braid_core::Status;
use maud::{Markup, html};

use crate::web::markup::{Choice, one_line};

/// The CSS class that colours an open strand which has open blockers.
pub(super) const WAITING_CLASS: &str = "waiting";
/// The CSS class that colours a status which braid does not know, or a strand which has been deleted.
pub(super) const OTHER_CLASS: &str = "other";

const HIGHEST_PRIORITY: i64 = 0;
const LOWEST_PRIORITY: i64 = 4;

/// Whether a status is one of braid's own, and not a word that a team made up.
pub(super) fn is_known_status(status: &Status) -> bool {
    status.warning_if_unknown().is_none()
}

/// The CSS class that gives a status its colour.
pub(super) fn status_class(status: &Status) -> &str {
    if is_known_status(status) { status } else { OTHER_CLASS }
}

/// A status in words, in its colour.
pub(super) fn status_badge(status: &Status) -> Markup {
    let words = status.replace('_', " ");
    html! { span.status.(status_class(status)) { (one_line(&words)) } }
}

/// The CSS class that gives a priority its colour. An imported priority may be out of range, and gets the nearest.
pub(super) fn priority_class(priority: i64) -> String {
    format!("p{}", priority.clamp(HIGHEST_PRIORITY, LOWEST_PRIORITY))
}

/// The options of a drop-down list of priorities.
pub(super) fn priority_choices() -> [Choice; 5] {
    [
        Choice::new("0", "P0 critical"),
        Choice::new("1", "P1 high"),
        Choice::new("2", "P2 normal"),
        Choice::new("3", "P3 low"),
        Choice::new("4", "P4 backlog"),
    ]
}

/// A bar that shows how many of a strand's children are closed.
pub(super) fn progress_bar(closed: usize, total: usize) -> Markup {
    html! {
        label.progress {
            progress value=(closed) max=(total.max(1)) {}
            span { (closed) " of " (total) " closed" }
        }
    }
}
