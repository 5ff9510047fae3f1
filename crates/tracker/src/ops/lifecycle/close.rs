//! [`Close`] finishes strands, and [`Reopen`] undoes that.

use std::collections::HashSet;

use braid_base::advice::advice;
use braid_base::error::{Result, UserError, list_first_few};
use braid_core::rules::relations::Relations;
use braid_core::{Status, StatusFields, Strand};
use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::several::{IdList, set_status_of_each};
use crate::ops::edit::AddComment;
use crate::ops::{Edit, Mutation, View};

/// Closes strands. One that is closed already stays as it is.
#[derive(Args, Deserialize, JsonSchema)]
pub struct Close {
    /// The strands to close.
    #[command(flatten)]
    #[serde(flatten)]
    pub ids: IdList,
    /// What was done, or why not
    #[arg(long, allow_hyphen_values = true)]
    pub reason: Option<String>,
    /// Close even with open children
    #[arg(long)]
    #[serde(default)]
    pub force: bool,
}

/// The result of a [`Close`].
#[derive(Serialize, JsonSchema)]
pub struct Closed {
    /// The strands as they now are.
    pub closed: Vec<Strand>,
}

impl Mutation for Close {
    type Output = Closed;

    fn apply(self, edit: &mut Edit<'_, '_>) -> Result<Closed> {
        let strands = self.ids.resolve(&edit.view())?;
        if !self.force {
            refuse_open_children(&edit.view(), &strands)?;
        }
        let reason = self.reason.unwrap_or_default();
        warn_of_ignored_reason(&edit.view(), &strands, &reason);

        let mut closed = Vec::new();
        for before in strands {
            let after = edit.change(before, |strand, now| {
                if !strand.is_closed() {
                    strand.change_status(Status::CLOSED, now);
                    strand.close_reason.clone_from(&reason);
                }
                Ok(())
            })?;
            closed.push(after);
        }
        Ok(Closed { closed })
    }
}

/// Refuses to close these strands if one has an open child that is not closed with them.
pub(in crate::ops) fn refuse_open_children(view: &View<'_>, closing: &[Strand]) -> Result<()> {
    let closing_ids: HashSet<_> = closing.iter().map(|strand| &strand.id).collect();
    for parent in closing {
        if parent.is_closed() {
            continue;
        }

        let mut left_open = view.store.open_children(&parent.id)?;
        left_open.retain(|child| !closing_ids.contains(child));
        if !left_open.is_empty() {
            let message = format!("{} has open children: {}", parent.id, list_first_few(left_open));
            let hint = advice(
                "close them first or in the same call, or use `braid close --force` (braid_close with `force`)",
                "close them first, or under Close tick \"Even with open children\"",
            );
            return Err(UserError::new(message).hint(hint));
        }
    }
    Ok(())
}

/// Warns of each strand that will not get `reason`, because it is closed already with another.
fn warn_of_ignored_reason(view: &View<'_>, strands: &[Strand], reason: &str) {
    if reason.is_empty() {
        return;
    }
    for strand in strands {
        if strand.is_closed() && strand.close_reason != reason {
            view.warn([format!("{} was closed already, and keeps its reason; reopen it to give another", strand.id)]);
        }
    }
}

/// Sets strands back to open, whatever their status.
#[derive(Args, Deserialize, JsonSchema)]
pub struct Reopen {
    /// The strands to reopen.
    #[command(flatten)]
    #[serde(flatten)]
    pub ids: IdList,
    /// Why; it is added as a comment
    #[arg(long, allow_hyphen_values = true)]
    pub reason: Option<String>,
}

/// The result of a [`Reopen`].
#[derive(Serialize, JsonSchema)]
pub struct Reopened {
    /// The strands as they now are.
    pub reopened: Vec<Strand>,
}

impl Mutation for Reopen {
    type Output = Reopened;

    fn apply(self, edit: &mut Edit<'_, '_>) -> Result<Reopened> {
        let mut strands = self.ids.resolve(&edit.view())?;
        if let Some(reason) = self.reason.filter(|reason| !reason.trim().is_empty()) {
            // One that is open already gets no comment, so that asking twice does no more than asking once.
            for strand in strands.iter_mut().filter(|strand| strand.status != Status::OPEN) {
                AddComment { id: strand.id.to_string(), text: reason.clone() }.apply(edit)?;
                *strand = edit.view().resolve(&strand.id)?;
            }
        }
        let reopened = set_status_of_each(edit, strands, &StatusFields::with_status(Status::OPEN))?;
        Ok(Reopened { reopened })
    }
}
