//! Finds the strands that belong in the graph of one strand.

use std::collections::{HashSet, VecDeque};

use braid_base::error::Result;
use braid_core::rules::relations::Relations;
use braid_core::{EdgeType, StrandId};

use crate::ops::View;

/// Which edges to follow onward from a strand. A search keeps to its direction, so it finds the dependencies of
/// dependencies, but not their other dependents.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Direction {
    Dependencies,
    Dependents,
    /// As `Dependents`, from the centre or one of its descendants. Their blockers hold the centre up, so those count too.
    Descendants,
    Blockers,
}

/// A strand, all that it depends on, all that depends on it, and whatever blocks its descendants. The nearest are first.
pub(super) fn surroundings_of(view: &View<'_>, centre: StrandId) -> Result<Vec<StrandId>> {
    let mut to_visit = VecDeque::from([(centre.clone(), Direction::Dependencies), (centre, Direction::Descendants)]);
    let mut ever_queued: HashSet<_> = to_visit.iter().cloned().collect();
    let mut found = Vec::new();
    let mut ever_found = HashSet::new();

    while let Some((id, direction)) = to_visit.pop_front() {
        for visit in next_visits(view, &id, direction)? {
            let is_new = ever_queued.insert(visit.clone());
            if is_new {
                to_visit.push_back(visit);
            }
        }
        let is_new = ever_found.insert(id.clone());
        if is_new {
            found.push(id);
        }
    }
    Ok(found)
}

/// The strands one edge away, each with the direction in which to go on from it.
fn next_visits(view: &View<'_>, id: &StrandId, direction: Direction) -> Result<Vec<(StrandId, Direction)>> {
    let mut visits = Vec::new();
    if direction == Direction::Dependencies {
        // A target with no status is not in the skein.
        let targets = view.store.dependencies(id)?.into_iter().filter(|target| target.status.is_some());
        visits.extend(targets.map(|target| (target.id, direction)));
    }
    if matches!(direction, Direction::Dependents | Direction::Descendants) {
        for dependent in view.store.dependents(id)? {
            let is_child = dependent.edge_type == EdgeType::PARENT_CHILD;
            visits.push((dependent.id, if is_child { direction } else { Direction::Dependents }));
        }
    }
    if matches!(direction, Direction::Descendants | Direction::Blockers) {
        visits.extend(view.store.open_blockers(id)?.into_iter().map(|blocker| (blocker, Direction::Blockers)));
    }
    Ok(visits)
}
