//! How statuses, priorities and progress look, on whichever page they appear.

use braid_base::error::Result;
use braid_core::rules::readiness::is_awake;
use braid_core::rules::relations::{WorkState, WorkStates};
use braid_core::{Status, StrandId};
use braid_tracker::ops::View;
use maud::{Markup, html};

use crate::web::markup::{Choice, one_line};

/// The CSS class that colours an open strand which has open blockers.
pub(super) const WAITING_CLASS: &str = "waiting";
/// The CSS class that colours a status which braid does not know, or a strand which has been deleted.
const OTHER_CLASS: &str = "other";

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

/// Where a strand stands. That is its status, unless it is open or has woken, when its blockers and ancestors decide.
pub(super) struct State {
    /// Such as `waiting` or `in progress`.
    pub words: String,
    /// The CSS class that gives it its colour.
    pub class: String,
}

impl State {
    /// The state of the strand with this id, which may have been deleted.
    pub(super) fn of(view: &View<'_>, id: &StrandId) -> Result<Self> {
        let Some(WorkState { status, awake_from, has_blockers, .. }) = view.store.work_state(id)? else {
            return Ok(Self::new("deleted", OTHER_CLASS));
        };
        let has_woken = status == Status::DEFERRED && is_awake(awake_from, view.now);
        let is_open = status == Status::OPEN || has_woken;

        Ok(if is_open && has_blockers {
            Self::new("waiting", WAITING_CLASS)
        } else if is_open && view.ancestor_holding_back(id)?.is_some() {
            Self::new("parent waits", WAITING_CLASS)
        } else if has_woken {
            Self::new("woken", &Status::OPEN)
        } else if status == Status::BLOCKED {
            Self::new("marked blocked", &status)
        } else {
            Self::new(&status.replace('_', " "), status_class(&status))
        })
    }

    fn new(words: &str, class: &str) -> Self {
        Self { words: one_line(words).into_owned(), class: class.to_owned() }
    }

    /// The words, in their colour.
    pub(super) fn badge(&self) -> Markup {
        html! { span.status.(self.class) { (self.words) } }
    }
}

/// The words that come before the name of a lease's holder.
pub(super) fn held_by(has_lapsed: bool) -> &'static str {
    if has_lapsed { "Was held by " } else { "Held by " }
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
