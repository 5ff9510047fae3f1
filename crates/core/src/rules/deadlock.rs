//! Finds deadlocks: strands that wait on each other, so that none of them can ever be claimed.
//!
//! The edges alone do not show every deadlock. A strand also waits for its children, and for whatever blocks one of its
//! ancestors from outside that ancestor's family. So the search is for cycles in a graph of *milestones*, in which each
//! points to those that must come first. One function, `prerequisites`, defines that graph.
//!
//! [`through_strand`] explores the graph from one strand, which is quick after an edit. [`in_whole_skein`] builds all
//! of it, which is quicker than a search from each strand.

use super::graph::{self, Cycle};
use super::relations::{Relations, outside_blockers};
use super::snapshot::Snapshot;
use crate::StrandId;

/// Something that has to happen to a strand before other work can.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Milestone<Id> {
    /// The strand is done.
    Finished(Id),
    /// The strand no longer holds back its descendants.
    Unblocked(Id),
}

impl Milestone<u32> {
    /// The milestone's number as a node of a graph. Each strand has two nodes, an even and an odd one.
    fn node_number(&self) -> u32 {
        match self {
            Self::Finished(strand) => 2 * strand,
            Self::Unblocked(strand) => 2 * strand + 1,
        }
    }
}

/// The milestones that must come directly before this one. This is the rule for what waits for what.
fn prerequisites<R: Relations>(relations: &R, milestone: &Milestone<R::Id>) -> Result<Vec<Milestone<R::Id>>, R::Error> {
    let mut earlier = Vec::new();
    match milestone {
        Milestone::Finished(id) => {
            earlier.extend(relations.open_blockers(id)?.into_iter().map(Milestone::Finished));
            earlier.extend(relations.open_children(id)?.into_iter().map(Milestone::Finished));
            earlier.extend(relations.all_parents(id)?.into_iter().map(Milestone::Unblocked));
        }
        Milestone::Unblocked(id) => {
            earlier.extend(outside_blockers(relations, id)?.into_iter().map(Milestone::Finished));
            earlier.extend(relations.all_parents(id)?.into_iter().map(Milestone::Unblocked));
        }
    }
    Ok(earlier)
}

/// A shortest deadlock that this strand is part of. It looks only at what the strand waits for.
pub fn through_strand<R: Relations<Id = StrandId>>(relations: &R, id: &StrandId) -> Result<Option<Cycle>, R::Error> {
    for start in [Milestone::Finished(id.clone()), Milestone::Unblocked(id.clone())] {
        let path = graph::shortest_path(&start, &start, |milestone| prerequisites(relations, milestone))?;
        let Some(mut milestones) = path else { continue };
        // The path has `start` at both ends, and a cycle should list it once.
        milestones.remove(0);
        if let Some(deadlock) = as_deadlock(milestones) {
            return Ok(Some(deadlock));
        }
    }
    Ok(None)
}

/// One deadlock for each group of strands that wait on each other. `id_of` gives the id of a numbered strand.
pub fn in_whole_skein<E>(snapshot: &Snapshot, id_of: impl Fn(u32) -> Result<StrandId, E>) -> Result<Vec<Cycle>, E> {
    // This undoes `node_number`.
    let milestone_of_node = |node: u32| {
        let id = id_of(node / 2)?;
        Ok(if node.is_multiple_of(2) { Milestone::Finished(id) } else { Milestone::Unblocked(id) })
    };
    let cycles = graph::shortest_cycles(milestone_edges(snapshot), milestone_of_node)?;
    Ok(cycles.into_iter().filter_map(as_deadlock).collect())
}

/// An edge from each milestone to each of its prerequisites, between node numbers.
fn milestone_edges(snapshot: &Snapshot) -> Vec<(u32, u32)> {
    let mut milestones = Vec::new();
    milestones.extend(snapshot.strands_with_relatives().map(Milestone::Finished));
    milestones.extend(snapshot.parents().map(Milestone::Unblocked));
    milestones.sort_unstable();
    milestones.dedup();

    let mut edges = Vec::new();
    for milestone in &milestones {
        let Ok(earlier_milestones) = prerequisites(snapshot, milestone);
        for earlier in earlier_milestones {
            edges.push((milestone.node_number(), earlier.node_number()));
        }
    }
    edges
}

/// The strands of a cycle of milestones, or `None` if the cycle is not a deadlock.
///
/// A cycle with no `Finished` milestone holds up no work. Closed strands that are parents of each other make one.
fn as_deadlock(cycle: Vec<Milestone<StrandId>>) -> Option<Cycle> {
    let has_work_to_finish = cycle.iter().any(|milestone| matches!(milestone, Milestone::Finished(_)));
    if !has_work_to_finish {
        return None;
    }

    let mut ids = Vec::new();
    for Milestone::Finished(id) | Milestone::Unblocked(id) in cycle {
        ids.push(id);
    }
    Some(graph::starting_at_smallest(ids))
}
