//! Finds strands that wait on each other, so that none of them can ever be claimed.
//!
//! Edges alone do not show every such cycle. A strand also waits for its children, and for
//! whatever blocks one of its ancestors from outside that ancestor's family.

use std::collections::HashSet;
use std::hash::Hash;

use braid_base::error::Result;
use pathfinding::directed::bfs::bfs_loop;

use super::graph::{self, Cycle};
use crate::StrandId;

/// How strands are related, as the store or a [`Snapshot`] of it says.
pub trait Relations {
    type Id: Clone + Eq + Hash;

    /// The unclosed strands that block this one. A closed strand has none.
    fn open_blockers(&self, id: &Self::Id) -> Result<Vec<Self::Id>>;
    fn unclosed_children(&self, id: &Self::Id) -> Result<Vec<Self::Id>>;
    fn all_parents(&self, id: &Self::Id) -> Result<Vec<Self::Id>>;
}

/// Something that has to happen before other work can.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Step<Id> {
    /// The strand is done.
    Finish(Id),
    /// The strand stops holding back its descendants.
    Unblock(Id),
}

/// The blockers that hold back a strand's descendants too. A blocker that is itself
/// a descendant does not: an epic that waits on its child needs the child to be worked on.
pub fn outside_blockers<R: Relations>(relations: &R, id: &R::Id) -> Result<Vec<R::Id>> {
    let mut outside = Vec::new();
    for blocker in relations.open_blockers(id)? {
        if !descends_from(relations, &blocker, id)? {
            outside.push(blocker);
        }
    }
    Ok(outside)
}

fn descends_from<R: Relations>(relations: &R, id: &R::Id, ancestor: &R::Id) -> Result<bool> {
    let mut seen = HashSet::new();
    let mut pending = vec![id.clone()];
    while let Some(next) = pending.pop() {
        for parent in relations.all_parents(&next)? {
            if parent == *ancestor {
                return Ok(true);
            }
            if seen.insert(parent.clone()) {
                pending.push(parent);
            }
        }
    }
    Ok(false)
}

fn prerequisites<R: Relations>(relations: &R, step: &Step<R::Id>) -> Result<Vec<Step<R::Id>>> {
    let (Step::Finish(id) | Step::Unblock(id)) = step;
    let to_finish = match step {
        Step::Finish(_) => [relations.open_blockers(id)?, relations.unclosed_children(id)?].concat(),
        Step::Unblock(_) => outside_blockers(relations, id)?,
    };
    let to_unblock = relations.all_parents(id)?;
    Ok(to_finish.into_iter().map(Step::Finish).chain(to_unblock.into_iter().map(Step::Unblock)).collect())
}

/// The strands of a cycle of steps, smallest first. Closed strands that are each
/// other's parents make a cycle with nothing to finish, which is no deadlock.
fn strands_of(steps: Vec<Step<StrandId>>) -> Option<Cycle> {
    if !steps.iter().any(|step| matches!(step, Step::Finish(_))) {
        return None;
    }
    let mut cycle: Cycle = steps.into_iter().map(|(Step::Finish(id) | Step::Unblock(id))| id).collect();
    graph::rotate_to_smallest(&mut cycle);
    Some(cycle)
}

/// A shortest deadlock that this strand is part of, found by looking only at what it waits for.
pub fn through(relations: &impl Relations<Id = StrandId>, id: &StrandId) -> Result<Option<Cycle>> {
    for start in [Step::Finish(id.clone()), Step::Unblock(id.clone())] {
        let mut failure = None;
        let path = bfs_loop(&start, |step| {
            prerequisites(relations, step).unwrap_or_else(|error| {
                failure = Some(error);
                Vec::new()
            })
        });
        if let Some(error) = failure {
            return Err(error);
        }
        // The path ends with the step that it starts with.
        if let Some(cycle) = path.and_then(|path| strands_of(path[1..].to_vec())) {
            return Ok(Some(cycle));
        }
    }
    Ok(None)
}

/// The relations of a whole skein, between strands that are given as small numbers.
#[derive(Default)]
pub struct Snapshot {
    /// Each list holds pairs of a strand and a relative of it.
    pub blockers: Vec<(u32, u32)>,
    pub children: Vec<(u32, u32)>,
    pub parents: Vec<(u32, u32)>,
}

impl Snapshot {
    /// One deadlock for each group of strands that wait on each other.
    pub fn deadlocks(mut self, id_of: impl Fn(u32) -> Result<StrandId>) -> Result<Vec<Cycle>> {
        for pairs in [&mut self.blockers, &mut self.children, &mut self.parents] {
            pairs.sort_unstable();
        }
        let waiting = [&self.blockers, &self.children, &self.parents].into_iter().flatten();
        let finishes = waiting.map(|(strand, _)| Step::Finish(*strand));
        let unblocks = self.parents.iter().map(|(_, parent)| Step::Unblock(*parent));
        let mut steps: Vec<_> = finishes.chain(unblocks).collect();
        steps.sort_unstable();
        steps.dedup();

        // Each strand has two nodes, an even and an odd one.
        let node_of = |step: &Step<u32>| match step {
            Step::Finish(strand) => 2 * strand,
            Step::Unblock(strand) => 2 * strand + 1,
        };
        let step_of = |node: u32| {
            let id = id_of(node / 2)?;
            Ok(if node.is_multiple_of(2) { Step::Finish(id) } else { Step::Unblock(id) })
        };
        let mut edges = Vec::new();
        for step in &steps {
            edges.extend(prerequisites(&self, step)?.iter().map(|earlier| (node_of(step), node_of(earlier))));
        }
        Ok(graph::find_cycles(edges, step_of)?.into_iter().filter_map(strands_of).collect())
    }
}

/// The relatives of a strand, from sorted pairs.
fn relatives(pairs: &[(u32, u32)], strand: u32) -> Vec<u32> {
    let first = pairs.partition_point(|(other, _)| *other < strand);
    pairs[first..].iter().take_while(|(other, _)| *other == strand).map(|(_, relative)| *relative).collect()
}

impl Relations for Snapshot {
    type Id = u32;

    fn open_blockers(&self, strand: &u32) -> Result<Vec<u32>> {
        Ok(relatives(&self.blockers, *strand))
    }

    fn unclosed_children(&self, strand: &u32) -> Result<Vec<u32>> {
        Ok(relatives(&self.children, *strand))
    }

    fn all_parents(&self, strand: &u32) -> Result<Vec<u32>> {
        Ok(relatives(&self.parents, *strand))
    }
}
