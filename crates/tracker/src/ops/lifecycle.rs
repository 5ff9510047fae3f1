//! Operations that move several strands at once: close, reopen, defer, undefer and delete.

use std::collections::HashSet;

use braid_base::error::{Result, UserError, list_first_few};
use braid_core::{Status, StatusFields, Strand, StrandId, Time};
use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Edit, Mutation, View, holder};

#[derive(Args, Deserialize, JsonSchema)]
pub struct IdList {
    /// Strand ids
    #[arg(required = true, value_name = "ID")]
    pub ids: Vec<String>,
}

impl IdList {
    fn resolve(&self, edit: &Edit<'_, '_>) -> Result<Vec<Strand>> {
        edit.view().resolve_all(&self.ids)
    }
}

fn change_each(
    edit: &mut Edit<'_, '_>,
    strands: Vec<Strand>,
    change: impl Fn(&mut Strand, &Time) -> Result<()>,
) -> Result<Vec<Strand>> {
    strands.into_iter().map(|strand| edit.change(strand, &change)).collect()
}

/// Gives each strand an unclosed state, which ends any claim on it.
fn set_each(edit: &mut Edit<'_, '_>, strands: Vec<Strand>, state: &StatusFields) -> Result<Vec<Strand>> {
    let mut changed = Vec::new();
    for strand in strands {
        let loses_assignee = holder::should_clear_assignee(&edit.view(), &strand, &state.status)?;
        changed.push(edit.change(strand, |strand, _| {
            strand.set_status_fields(state.clone());
            if loses_assignee {
                strand.assignee.clear();
            }
            Ok(())
        })?);
    }
    Ok(changed)
}

#[derive(Args, Deserialize, JsonSchema)]
pub struct Close {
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

#[derive(Serialize, JsonSchema)]
pub struct Closed {
    pub closed: Vec<Strand>,
}

impl Mutation for Close {
    type Output = Closed;

    fn apply(self, edit: &mut Edit<'_, '_>) -> Result<Closed> {
        let strands = self.ids.resolve(edit)?;
        if !self.force {
            refuse_open_children(&edit.view(), &strands)?;
        }
        let reason = self.reason.unwrap_or_default();
        let unheard = |strand: &&Strand| strand.is_closed() && !reason.is_empty() && strand.close_reason != reason;
        edit.warn(strands.iter().filter(unheard).map(|strand| {
            format!("{} was closed already, and keeps its reason; reopen it to give another", strand.id)
        }));
        let closed = change_each(edit, strands, |strand, now| {
            if !strand.is_closed() {
                strand.change_status(Status::CLOSED, now);
                strand.close_reason.clone_from(&reason);
            }
            Ok(())
        })?;
        Ok(Closed { closed })
    }
}

/// Refuses to close a strand while a child of it, outside `closing`, stays unclosed.
pub(super) fn refuse_open_children(view: &View<'_>, closing: &[Strand]) -> Result<()> {
    let together: HashSet<_> = closing.iter().map(|strand| &strand.id).collect();
    for parent in closing.iter().filter(|strand| !strand.is_closed()) {
        let mut open = view.store.children(&parent.id)?;
        open.retain(|child| child.status != Some(Status::CLOSED) && !together.contains(&child.id));
        if !open.is_empty() {
            let ids = list_first_few(open.iter().map(|child| &child.id));
            return Err(UserError::new(format!("{} has open children: {ids}", parent.id)).hint(
                "close them first or in the same call, or use `braid close --force` (braid_close with `force`)",
            ));
        }
    }
    Ok(())
}

#[derive(Args, Deserialize, JsonSchema)]
pub struct Reopen {
    #[command(flatten)]
    #[serde(flatten)]
    pub ids: IdList,
}

#[derive(Serialize, JsonSchema)]
pub struct Reopened {
    pub reopened: Vec<Strand>,
}

impl Mutation for Reopen {
    type Output = Reopened;

    fn apply(self, edit: &mut Edit<'_, '_>) -> Result<Reopened> {
        let reopened = set_each(edit, self.ids.resolve(edit)?, &StatusFields::with_status(Status::OPEN))?;
        Ok(Reopened { reopened })
    }
}

#[derive(Args, Deserialize, JsonSchema)]
pub struct Defer {
    #[command(flatten)]
    #[serde(flatten)]
    pub ids: IdList,
    /// When to wake: RFC 3339, a date, or 36h, 7d, 2w; default never
    #[arg(long, value_name = "WHEN")]
    pub until: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Deferred {
    pub deferred: Vec<Strand>,
}

impl Mutation for Defer {
    type Output = Deferred;

    fn apply(self, edit: &mut Edit<'_, '_>) -> Result<Deferred> {
        let now = edit.view().now;
        let until = self.until.map(|text| Time::parse_wake_time(&text, now)).transpose()?;
        let strands = self.ids.resolve(edit)?;
        if let Some(closed) = strands.iter().find(|strand| strand.is_closed()) {
            return Err(UserError::new(format!("{} is closed; reopen it first", closed.id)));
        }
        if let Some(past) = until.as_ref().filter(|until| until.instant() <= now) {
            edit.warn([format!("{past} has passed already, so the deferral is over at once")]);
        }
        for strand in strands.iter().filter(|strand| until.is_none() && strand.status == Status::DEFERRED) {
            if let Some(old) = strand.defer_until.as_ref().filter(|old| old.instant() > now) {
                edit.warn([format!("{} no longer wakes at {old}, and now sleeps until it is undeferred", strand.id)]);
            }
        }
        let deferred = set_each(
            edit,
            strands,
            &StatusFields { defer_until: until, ..StatusFields::with_status(Status::DEFERRED) },
        )?;
        Ok(Deferred { deferred })
    }
}

#[derive(Args, Deserialize, JsonSchema)]
pub struct Undefer {
    #[command(flatten)]
    #[serde(flatten)]
    pub ids: IdList,
}

#[derive(Serialize, JsonSchema)]
pub struct Undeferred {
    pub undeferred: Vec<Strand>,
}

impl Mutation for Undefer {
    type Output = Undeferred;

    fn apply(self, edit: &mut Edit<'_, '_>) -> Result<Undeferred> {
        let undeferred = change_each(edit, self.ids.resolve(edit)?, |strand, now| {
            if strand.status != Status::DEFERRED {
                return Err(UserError::new(format!("{} is not deferred: it is {}", strand.id, strand.status)));
            }
            strand.change_status(Status::OPEN, now);
            Ok(())
        })?;
        Ok(Undeferred { undeferred })
    }
}

#[derive(Args, Deserialize, JsonSchema)]
pub struct Delete {
    #[command(flatten)]
    #[serde(flatten)]
    pub ids: IdList,
    /// Delete even if others depend on it; their edges then dangle
    #[arg(long)]
    #[serde(default)]
    pub force: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Deleted {
    pub deleted: Vec<StrandId>,
    pub dangling: Vec<Dangling>,
}

#[derive(Serialize, JsonSchema)]
pub struct Dangling {
    pub deleted_id: StrandId,
    pub dependents: Vec<StrandId>,
}

impl Mutation for Delete {
    type Output = Deleted;

    fn apply(self, edit: &mut Edit<'_, '_>) -> Result<Deleted> {
        let strands = self.ids.resolve(edit)?;
        strands.iter().try_for_each(|strand| holder::warn_if_ending_others_claim(&edit.view(), strand))?;
        let deleted: Vec<_> = strands.into_iter().map(|strand| strand.id).collect();
        let together: HashSet<_> = deleted.iter().collect();
        let mut dangling = Vec::new();
        for id in &deleted {
            let mut dependents: Vec<_> = edit.view().store.dependents(id)?.into_iter().map(|link| link.id).collect();
            dependents.dedup();
            dependents.retain(|dependent| !together.contains(dependent));
            if dependents.is_empty() {
                continue;
            }
            let names = list_first_few(&dependents);
            if !self.force {
                return Err(UserError::new(format!("{id} is referenced by {names}"))
                    .hint("remove those edges first, or delete it with --force (`force` over MCP)"));
            }
            edit.warn([format!("edges to {id} are left dangling on {names}")]);
            dangling.push(Dangling { deleted_id: id.clone(), dependents });
        }
        deleted.iter().try_for_each(|id| edit.delete(id))?;
        Ok(Deleted { deleted, dangling })
    }
}
