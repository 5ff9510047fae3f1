//! Warns of the changes in a transaction that succeed, but may not do what their author expects.
//!
//! Every edit of a strand passes through here, so a warning does not depend on which command made it.

use std::collections::HashSet;

use braid_base::error::{Result, list_first_few};
use braid_core::rules::deadlock::{self, Relations};
use braid_core::rules::graph::Cycle;
use braid_core::{Edge, EdgeType, Status, Strand, StrandId};

use super::View;
use super::deps::format_cycle;
use crate::store::LinkedStrand;

/// For more strands than this, one search of the whole skein costs less than a search from each.
const MOST_SEARCHES: usize = 20;

/// What one edit did to a strand, as far as the warnings need to know.
pub(super) struct StrandChange {
    id: StrandId,
    /// `None` for a new strand.
    old_status: Option<Status>,
    status: Status,
    /// The assignee, if the change left it as it was.
    kept_assignee: Option<String>,
    added_edges: Vec<Edge>,
}

impl StrandChange {
    pub fn new(before: Option<&Strand>, after: &Strand) -> Self {
        let is_new = |edge: &&Edge| before.is_none_or(|before| !before.dependencies.contains_key(&edge.key()));
        Self {
            id: after.id.clone(),
            old_status: before.map(|before| before.status.clone()),
            status: after.status.clone(),
            kept_assignee: before.map(|before| before.assignee.clone()).filter(|old| *old == after.assignee),
            added_edges: after.dependencies.values().filter(is_new).cloned().collect(),
        }
    }

    fn moved_to(&self, status: &Status) -> bool {
        self.status == *status && self.old_status.as_ref() != Some(status)
    }

    fn is_reopening(&self) -> bool {
        self.old_status == Some(Status::CLOSED) && self.status != Status::CLOSED
    }

    fn added_parents(&self) -> impl Iterator<Item = &StrandId> {
        let to_parents = self.added_edges.iter().filter(|edge| edge.r#type == EdgeType::PARENT_CHILD);
        to_parents.map(|edge| &edge.depends_on_id)
    }

    fn may_deadlock(&self) -> bool {
        self.is_reopening() || self.added_edges.iter().any(|edge| edge.r#type.is_ordering())
    }

    /// Whether the change helped to make a cycle that its strand is in.
    fn causes(&self, cycle: &Cycle) -> bool {
        let is_part = |edge: &Edge| edge.r#type.is_ordering() && cycle.contains(&edge.depends_on_id);
        self.is_reopening() || self.added_edges.iter().any(is_part)
    }
}

/// Runs once all of a transaction's changes are made, since one may mend what another did.
pub(super) fn review_changes(view: &View<'_>, changes: &[StrandChange]) -> Result<()> {
    for change in changes {
        warn_of_blockers(view, change)?;
        warn_of_blocked_holder(view, change)?;
        warn_of_second_parent(view, change)?;
        warn_of_closed_parents(view, change)?;
        warn_of_assignee(view, change)?;
    }
    let suspects: Vec<_> = changes.iter().filter(|change| change.may_deadlock()).collect();
    if suspects.len() > MOST_SEARCHES {
        return warn_of_deadlocks(view, &suspects.iter().map(|change| &change.id).collect());
    }
    for change in suspects {
        let cycle = deadlock_through(view, &change.id)?.filter(|cycle| change.causes(cycle));
        view.warn(cycle.as_ref().map(deadlock_warning));
    }
    Ok(())
}

pub(super) fn deadlock_through(view: &View<'_>, id: &StrandId) -> Result<Option<Cycle>> {
    // Most new strands have nothing that could wait for them, however much they wait for.
    if view.store.all_parents(id)?.is_empty() && view.store.dependents(id)?.is_empty() {
        return Ok(None);
    }
    deadlock::through(view.store, id)
}

/// Warns of each deadlock in the skein that has one of these strands in it.
pub(super) fn warn_of_deadlocks(view: &View<'_>, ids: &HashSet<&StrandId>) -> Result<()> {
    let deadlocks = view.store.deadlocks()?;
    view.warn(deadlocks.iter().filter(|cycle| cycle.iter().any(|id| ids.contains(id))).map(deadlock_warning));
    Ok(())
}

fn deadlock_warning(cycle: &Cycle) -> String {
    format!(
        "deadlock: these strands wait on each other in a cycle, so none can be claimed: {} \
         (a strand waits for its blockers, and a parent for its children); remove an edge with `braid dep remove`",
        format_cycle(cycle)
    )
}

fn warn_of_blockers(view: &View<'_>, change: &StrandChange) -> Result<()> {
    if !change.moved_to(&Status::CLOSED) && !change.moved_to(&Status::IN_PROGRESS) {
        return Ok(());
    }
    let blockers = view.store.blockers(&change.id)?;
    if !blockers.is_empty() {
        let StrandChange { id, status, .. } = change;
        view.warn([format!("{id} is now {status}, though it is still blocked by {}", list_first_few(blockers))]);
    }
    Ok(())
}

/// An assignee that no known claim gave the strand stays when work on it stops, and keeps all others off it.
fn warn_of_assignee(view: &View<'_>, change: &StrandChange) -> Result<()> {
    let Some(assignee) = change.kept_assignee.as_ref().filter(|assignee| !assignee.is_empty()) else { return Ok(()) };
    let is_taken = |status: &Status| *status == Status::IN_PROGRESS || *status == Status::CLOSED;
    let is_put_back = change.old_status.as_ref().is_some_and(is_taken) && !is_taken(&change.status);
    if is_put_back || (change.moved_to(&Status::OPEN) && *assignee != view.author()?) {
        let id = &change.id;
        view.warn([format!(
            "{id} stays assigned to {assignee}, so nobody else can claim it; `braid update {id} --assignee \"\"` frees it"
        )]);
    }
    Ok(())
}

/// Whoever has a strand in progress is not told when it gets a blocker.
fn warn_of_blocked_holder(view: &View<'_>, change: &StrandChange) -> Result<()> {
    let Some(holder) = change.kept_assignee.as_ref().filter(|assignee| !assignee.is_empty()) else { return Ok(()) };
    if change.status != Status::IN_PROGRESS || change.added_edges.is_empty() || *holder == view.author()? {
        return Ok(());
    }
    let id = &change.id;
    let blockers = view.store.blockers(id)?;
    if change.added_edges.iter().any(|edge| edge.r#type.blocks() && blockers.contains(&edge.depends_on_id)) {
        view.warn([format!("{id} is now blocked, but {holder} is at work on it and keeps it")]);
    }
    Ok(())
}

fn warn_of_second_parent(view: &View<'_>, change: &StrandChange) -> Result<()> {
    if change.added_parents().next().is_none() {
        return Ok(());
    }
    let id = &change.id;
    let parents = live_parents(view, id)?;
    if parents.len() > 1 {
        view.warn([format!(
            "{id} now has {} parents: {}; to move it, run `braid dep remove {id} OLD_PARENT`",
            parents.len(),
            list_first_few(parents.iter().map(|parent| &parent.id))
        )]);
    }
    Ok(())
}

fn warn_of_closed_parents(view: &View<'_>, change: &StrandChange) -> Result<()> {
    let added: Vec<_> = change.added_parents().collect();
    if change.status == Status::CLOSED || (added.is_empty() && !change.is_reopening()) {
        return Ok(());
    }
    let id = &change.id;
    for LinkedStrand { id: parent, status, .. } in live_parents(view, id)? {
        if status == Some(Status::CLOSED) && (change.is_reopening() || added.contains(&&parent)) {
            view.warn([format!("{id} is a child of {parent}, which is closed; `braid reopen {parent}` opens it")]);
        }
    }
    Ok(())
}

fn live_parents(view: &View<'_>, id: &StrandId) -> Result<Vec<LinkedStrand>> {
    let mut parents = view.store.dependencies(id)?;
    parents.retain(|link| link.edge_type == EdgeType::PARENT_CHILD && link.status.is_some());
    Ok(parents)
}
