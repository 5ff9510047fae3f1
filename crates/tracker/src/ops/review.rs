//! Warns of the changes in a transaction that succeed, but may not do what their author expects.
//!
//! Every edit of a strand is noted as a [`StrandChange`], and all pass through [`review_changes`] as the transaction
//! ends. So a warning does not depend on which command made the change. Imports and deletions are not edits in this
//! sense, and have warnings of their own.
//!
//! A *deadlock* is a ring of strands that wait for each other. A strand waits for its blockers, and a parent for its
//! children.

use std::collections::HashSet;

use braid_base::advice::advice;
use braid_base::error::{Result, list_first_few};
use braid_core::rules::edges::can_be_in_cycle;
use braid_core::rules::graph::{Cycle, format_cycle};
use braid_core::{Edge, EdgeType, Status, Strand, StrandId};

use super::{View, holder};
use crate::store::LinkedStrand;

/// For more strands than this, one search of the whole skein for deadlocks costs less than a search from each.
const MAX_SEPARATE_SEARCHES: usize = 20;

/// What one edit did to a strand, as far as the warnings need to know.
pub(super) struct StrandChange {
    id: StrandId,
    /// `None` for a new strand.
    old_status: Option<Status>,
    new_status: Status,
    /// The assignee, if the strand had one and the edit left it as it was.
    kept_assignee: Option<String>,
    added_edges: Vec<Edge>,
}

impl StrandChange {
    /// Compares a strand with what it was `before`, which is `None` for a new strand.
    pub fn new(before: Option<&Strand>, after: &Strand) -> Self {
        let mut added_edges = Vec::new();
        for edge in after.dependencies.values() {
            let was_there = before.is_some_and(|before| before.dependencies.contains_key(&edge.key()));
            if !was_there {
                added_edges.push(edge.clone());
            }
        }

        let keeps_assignee =
            !after.assignee.is_empty() && before.is_some_and(|before| before.assignee == after.assignee);
        Self {
            id: after.id.clone(),
            old_status: before.map(|before| before.status.clone()),
            new_status: after.status.clone(),
            kept_assignee: keeps_assignee.then(|| after.assignee.clone()),
            added_edges,
        }
    }

    /// Whether the strand has this status now, and did not before.
    fn moves_to(&self, status: &Status) -> bool {
        self.new_status == *status && self.old_status.as_ref() != Some(status)
    }

    fn reopens(&self) -> bool {
        self.old_status == Some(Status::CLOSED) && self.new_status != Status::CLOSED
    }

    fn added_parents(&self) -> Vec<&StrandId> {
        let edges_to_parents = self.added_edges.iter().filter(|edge| edge.r#type == EdgeType::PARENT_CHILD);
        edges_to_parents.map(|edge| &edge.depends_on_id).collect()
    }

    /// The targets of the added edges that can be in a cycle.
    fn added_cycle_targets(&self) -> impl Iterator<Item = &StrandId> {
        let cycle_edges = self.added_edges.iter().filter(|edge| can_be_in_cycle(&edge.r#type));
        cycle_edges.map(|edge| &edge.depends_on_id)
    }

    /// Only reopening a strand, or giving it an edge, can make one strand wait for another.
    fn may_cause_deadlock(&self) -> bool {
        self.reopens() || self.added_cycle_targets().next().is_some()
    }

    /// Given a deadlock that the changed strand is in, whether this change helped to cause it. It did if it reopened
    /// the strand, or added an edge to another strand in the deadlock.
    fn helped_to_cause(&self, deadlock: &Cycle) -> bool {
        self.reopens() || self.added_cycle_targets().any(|target| deadlock.contains(target))
    }
}

/// Gives the warnings for a transaction. It runs once all the changes are made, since one may undo what another did.
pub(super) fn review_changes(view: &View<'_>, changes: &[StrandChange]) -> Result<()> {
    for change in changes {
        warn_if_still_blocked(view, change)?;
        warn_if_holder_is_now_blocked(view, change)?;
        warn_of_second_parent(view, change)?;
        warn_of_closed_parents(view, change)?;
        warn_if_still_assigned(view, change)?;
    }
    warn_of_new_deadlocks(view, changes)
}

/// Warns of the deadlocks that these changes helped to cause. With many suspect changes it searches the whole skein
/// once, and warns of every deadlock that has one of their strands.
fn warn_of_new_deadlocks(view: &View<'_>, changes: &[StrandChange]) -> Result<()> {
    let suspects: Vec<_> = changes.iter().filter(|change| change.may_cause_deadlock()).collect();
    if suspects.len() > MAX_SEPARATE_SEARCHES {
        let ids = suspects.iter().map(|change| &change.id).collect();
        return warn_of_deadlocks(view, &ids);
    }

    for change in suspects {
        if let Some(deadlock) = view.store.deadlock_through(&change.id)?
            && change.helped_to_cause(&deadlock)
        {
            view.warn([deadlock_warning(&deadlock)]);
        }
    }
    Ok(())
}

/// Warns of each deadlock in the skein that has one of these strands in it.
pub(super) fn warn_of_deadlocks(view: &View<'_>, ids: &HashSet<&StrandId>) -> Result<()> {
    for deadlock in view.store.deadlocks()? {
        if deadlock.iter().any(|id| ids.contains(id)) {
            view.warn([deadlock_warning(&deadlock)]);
        }
    }
    Ok(())
}

fn deadlock_warning(deadlock: &Cycle) -> String {
    format!(
        "deadlock: these strands wait on each other in a cycle, so none can be claimed: {} \
         (a strand waits for its blockers, and a parent for its children); remove an edge with {}",
        format_cycle(deadlock),
        advice("`braid dep remove`", "its × under Dependencies")
    )
}

/// Warns of a strand that is closed or started while it has a blocker.
fn warn_if_still_blocked(view: &View<'_>, change: &StrandChange) -> Result<()> {
    if !change.moves_to(&Status::CLOSED) && !change.moves_to(&Status::IN_PROGRESS) {
        return Ok(());
    }

    let StrandChange { id, new_status, .. } = change;
    let blockers = view.store.blockers(id)?;
    if !blockers.is_empty() {
        view.warn([format!("{id} is now {new_status}, though it is still blocked by {}", list_first_few(blockers))]);
    }
    Ok(())
}

/// Warns an author who adds a blocker to another's work in progress, since nothing tells that other author.
fn warn_if_holder_is_now_blocked(view: &View<'_>, change: &StrandChange) -> Result<()> {
    let Some(assignee) = &change.kept_assignee else {
        return Ok(());
    };
    let id = &change.id;
    let is_given_edge_in_progress = change.new_status == Status::IN_PROGRESS && !change.added_edges.is_empty();
    if !is_given_edge_in_progress || !holder::is_anothers(view, id, assignee)? {
        return Ok(());
    }

    let blockers = view.store.blockers(id)?;
    let leads_to_blocker = |edge: &Edge| edge.r#type.blocks() && blockers.contains(&edge.depends_on_id);
    if change.added_edges.iter().any(leads_to_blocker) {
        let mut warning = format!("{id} is now blocked, but {assignee} is at work on it and keeps it");
        if let Some(agent) = view.store.lease(id)?.and_then(|lease| lease.agent) {
            warning += &format!("; their agent is {agent}");
        }
        view.warn([warning]);
    }
    Ok(())
}

/// Warns of a strand that gets a parent and has another. Its author may have meant to move it.
fn warn_of_second_parent(view: &View<'_>, change: &StrandChange) -> Result<()> {
    if change.added_parents().is_empty() {
        return Ok(());
    }

    let id = &change.id;
    let parents = live_parents(view, id)?;
    if parents.len() > 1 {
        let count = parents.len();
        let names = list_first_few(parents.iter().map(|parent| &parent.id));
        let how = advice(format!("run `braid update {id} --parent NEW_PARENT`"), "remove the edge to its old parent");
        view.warn([format!("{id} now has {count} parents: {names}; to move it, {how}")]);
    }
    Ok(())
}

/// Warns of an unclosed strand that gets a closed parent, or is reopened under one.
fn warn_of_closed_parents(view: &View<'_>, change: &StrandChange) -> Result<()> {
    let added_parents = change.added_parents();
    let is_reopened_or_given_parent = change.reopens() || !added_parents.is_empty();
    if change.new_status == Status::CLOSED || !is_reopened_or_given_parent {
        return Ok(());
    }

    let id = &change.id;
    for link in live_parents(view, id)? {
        let parent = &link.id;
        let is_due_to_change = change.reopens() || added_parents.contains(&parent);
        if link.status == Some(Status::CLOSED) && is_due_to_change {
            let reopen = advice(format!("`braid reopen {parent}`"), "Reopen, on that strand's page,");
            view.warn([format!("{id} is a child of {parent}, which is closed; {reopen} opens it")]);
        }
    }
    Ok(())
}

/// Warns of a strand that goes back to the queue with an assignee, who keeps all others from claiming it.
///
/// An assignee that a claim set is cleared with the claim, so this is one that was set by hand or imported.
fn warn_if_still_assigned(view: &View<'_>, change: &StrandChange) -> Result<()> {
    let Some(assignee) = &change.kept_assignee else {
        return Ok(());
    };

    let is_started_or_done = |status: &Status| *status == Status::IN_PROGRESS || *status == Status::CLOSED;
    let is_put_back =
        change.old_status.as_ref().is_some_and(is_started_or_done) && !is_started_or_done(&change.new_status);
    let is_opened_by_another = change.moves_to(&Status::OPEN) && *assignee != view.author()?;
    if is_put_back || is_opened_by_another {
        let id = &change.id;
        let unassign = advice(format!("`braid update {id} --assignee \"\"`"), "emptying Assignee under Edit");
        view.warn([format!("{id} stays assigned to {assignee}, so nobody else can claim it; {unassign} frees it")]);
    }
    Ok(())
}

/// A strand's parents, less those that the skein does not have.
fn live_parents(view: &View<'_>, id: &StrandId) -> Result<Vec<LinkedStrand>> {
    let mut parents = view.store.dependencies(id)?;
    parents.retain(|link| link.edge_type == EdgeType::PARENT_CHILD && link.status.is_some());
    Ok(parents)
}
