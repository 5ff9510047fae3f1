//! [`Defer`] takes strands out of the ready queue for a time, and [`Undefer`] puts them back.

use braid_base::error::{Result, UserError};
use braid_core::{Status, StatusFields, Strand, Time};
use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::several::{IdList, set_status_of_each};
use crate::ops::{Edit, Mutation, View};

/// Puts strands to sleep, until a time or until they are undeferred.
#[derive(Args, Deserialize, JsonSchema)]
pub struct Defer {
    /// The strands to defer.
    #[command(flatten)]
    #[serde(flatten)]
    pub ids: IdList,
    /// When to wake: RFC 3339, a date, or 36h, 7d, 2w; default never
    #[arg(long, value_name = "WHEN")]
    pub until: Option<String>,
}

/// The result of a [`Defer`].
#[derive(Serialize, JsonSchema)]
pub struct Deferred {
    /// The strands as they now are.
    pub deferred: Vec<Strand>,
}

impl Mutation for Defer {
    type Output = Deferred;

    fn apply(self, edit: &mut Edit<'_, '_>) -> Result<Deferred> {
        let view = edit.view();
        let wake_time = match &self.until {
            Some(text) => Some(Time::parse_wake_time(text, view.now)?),
            None => None,
        };
        let strands = self.ids.resolve(&view)?;
        if let Some(closed) = strands.iter().find(|strand| strand.is_closed()) {
            return Err(UserError::new(format!("{} is closed; reopen it first", closed.id)));
        }

        match &wake_time {
            Some(time) => warn_if_passed(&view, time),
            None => warn_of_dropped_wake_times(&view, &strands),
        }
        let fields = StatusFields { defer_until: wake_time, ..StatusFields::with_status(Status::DEFERRED) };
        let deferred = set_status_of_each(edit, strands, &fields)?;
        Ok(Deferred { deferred })
    }
}

fn warn_if_passed(view: &View<'_>, wake_time: &Time) {
    if wake_time.instant() <= view.now {
        view.warn([format!("{wake_time} has passed already, so the deferral is over at once")]);
    }
}

/// Warns of each strand that is deferred until a future time. Deferring it again with no `until` removes that time.
fn warn_of_dropped_wake_times(view: &View<'_>, strands: &[Strand]) {
    for strand in strands {
        if strand.status == Status::DEFERRED
            && let Some(old_time) = &strand.defer_until
            && old_time.instant() > view.now
        {
            view.warn([format!("{} no longer wakes at {old_time}, and now sleeps until it is undeferred", strand.id)]);
        }
    }
}

/// Sets deferred strands back to open.
#[derive(Args, Deserialize, JsonSchema)]
pub struct Undefer {
    /// The strands to wake.
    #[command(flatten)]
    #[serde(flatten)]
    pub ids: IdList,
}

/// The result of an [`Undefer`].
#[derive(Serialize, JsonSchema)]
pub struct Undeferred {
    /// The strands as they now are.
    pub undeferred: Vec<Strand>,
}

impl Mutation for Undefer {
    type Output = Undeferred;

    fn apply(self, edit: &mut Edit<'_, '_>) -> Result<Undeferred> {
        let mut undeferred = Vec::new();
        for before in self.ids.resolve(&edit.view())? {
            if before.status != Status::DEFERRED {
                return Err(UserError::new(format!("{} is not deferred: it is {}", before.id, before.status)));
            }
            let after = edit.change(before, |strand, now| {
                strand.change_status(Status::OPEN, now);
                Ok(())
            })?;
            undeferred.push(after);
        }
        Ok(Undeferred { undeferred })
    }
}
