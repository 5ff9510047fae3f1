//! [`Lane`], one column of the board, and which strands belong in it.

use braid_base::error::Result;
use braid_core::Status;
use braid_tracker::ops::View;
use braid_tracker::ops::listing::Filters;
use braid_tracker::store::{Selection, StatusTotal, StrandScope};

use crate::web::tracker::badges::{WAITING_CLASS, is_known_status, status_class};

/// The strands that have one status. A deferred strand that has woken counts as open, as it does for `braid ready`. The
/// open ones are split into two lanes, by whether anything blocks them.
pub(super) struct Lane {
    /// What names the lane in a URL.
    pub key: String,
    /// Its heading.
    pub title: String,
    status: Status,
    /// Whether its strands must have open blockers, or must have none. `None` takes both kinds.
    is_blocked: Option<bool>,
}

impl Lane {
    /// Every lane, from left to right. Each unknown status that a strand has gets a lane, just before Closed.
    pub(super) fn all(totals: &[StatusTotal]) -> Vec<Self> {
        let mut lanes = vec![
            Self { is_blocked: Some(false), ..Self::new("ready", "Ready", Status::OPEN) },
            Self { is_blocked: Some(true), ..Self::new("waiting", "Waiting on others", Status::OPEN) },
            Self::new("in_progress", "In progress", Status::IN_PROGRESS),
            Self::new("blocked", "Marked blocked", Status::BLOCKED),
            Self::new("deferred", "Deferred", Status::DEFERRED),
        ];

        for StatusTotal { status, .. } in totals {
            // Blocked and unblocked strands are totalled separately, so one status may come up twice.
            let has_lane = lanes.iter().any(|lane| lane.status == *status);
            if !is_known_status(status) && !has_lane {
                lanes.push(Self::new(&format!("status:{status}"), status, status.clone()));
            }
        }

        lanes.push(Self::new("closed", "Closed", Status::CLOSED));
        lanes
    }

    fn new(key: &str, title: &str, status: Status) -> Self {
        Self { key: key.to_owned(), title: title.to_owned(), status, is_blocked: None }
    }

    /// The lane's strands that pass some filters, in the order in which it shows them.
    pub(super) fn selection(&self, view: &View<'_>, filters: Filters) -> Result<Selection> {
        let scope = match self.is_blocked {
            Some(false) => StrandScope::Ready(view.now),
            Some(true) => StrandScope::Blocked(view.now),
            None if self.status == Status::CLOSED => StrandScope::RecentlyClosed,
            None => StrandScope::Status(self.status.clone()),
        };

        let mut selection = filters.into_selection(view, scope)?;
        selection.is_asleep = self.status == Status::DEFERRED;
        if self.status == Status::OPEN {
            // Those two scopes also have work in progress, which has a lane of its own.
            selection.statuses = vec![Status::OPEN, Status::DEFERRED];
        }
        Ok(selection)
    }

    /// How many strands the lane has when no filter is set.
    pub(super) fn unfiltered_count(&self, totals: &[StatusTotal]) -> usize {
        totals.iter().filter(|total| self.includes(total)).map(|total| total.count).sum()
    }

    /// Whether the strands that `total` counts belong in this lane.
    fn includes(&self, total: &StatusTotal) -> bool {
        total.status == self.status && self.is_blocked.is_none_or(|is_blocked| is_blocked == total.is_blocked)
    }

    /// The CSS class that gives the lane its colour.
    pub(super) fn colour_class(&self) -> &str {
        if self.is_blocked == Some(true) { WAITING_CLASS } else { status_class(&self.status) }
    }
}
