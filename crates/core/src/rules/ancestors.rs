//! Finds the ancestor, if there is one, that keeps a strand from being claimed. See [`AncestorSearch`].

use std::collections::{HashMap, HashSet};

use super::readiness::is_awake;
use super::relations::{WorkState, WorkStates, outside_blockers};
use crate::{Instant, Status, StrandId};

/// The type that beads gives to a workflow, whose children are its steps.
const MOLECULE: &str = "molecule";

/// Searches upwards for a *cause*: a strand that holds back its descendants, as [`holds_back_descendants`] defines.
///
/// It remembers every answer, so asking about all the strands of a skein visits each ancestor once.
pub(super) struct AncestorSearch {
    now: Instant,
    /// The strands that any search has climbed through.
    visited: HashSet<StrandId>,
    /// For each strand that is a cause or is below one, that cause.
    causes: HashMap<StrandId, StrandId>,
}

/// A strand at which a search stopped climbing, because its cause is known.
struct FoundCause {
    at: StrandId,
    cause: StrandId,
}

impl AncestorSearch {
    pub fn new(now: Instant) -> Self {
        Self { now, visited: HashSet::new(), causes: HashMap::new() }
    }

    /// Finds a cause that is `start` itself or one of its ancestors. `None` if there is none.
    ///
    /// The first loop climbs from `start` through parents, and stops on each path at a strand whose cause is known. The
    /// second loop records that cause for every strand that the climb passed on the way there.
    pub fn cause_at_or_above<S: WorkStates>(
        &mut self,
        skein: &S,
        start: &StrandId,
    ) -> Result<Option<StrandId>, S::Error> {
        let mut children_by_parent: HashMap<StrandId, Vec<StrandId>> = HashMap::new();
        let mut found_causes = Vec::new();
        let mut to_visit = vec![start.clone()];

        while let Some(id) = to_visit.pop() {
            if let Some(cause) = self.causes.get(&id) {
                found_causes.push(FoundCause { at: id, cause: cause.clone() });
                continue;
            }
            let is_first_visit = self.visited.insert(id.clone());
            if !is_first_visit {
                continue;
            }

            if holds_back_descendants(skein, &id, self.now)? {
                self.causes.insert(id.clone(), id.clone());
                found_causes.push(FoundCause { at: id.clone(), cause: id });
                continue;
            }
            for parent in skein.all_parents(&id)? {
                children_by_parent.entry(parent.clone()).or_default().push(id.clone());
                to_visit.push(parent);
            }
        }

        for found in found_causes {
            self.pass_down(found, &mut children_by_parent);
        }
        Ok(self.causes.get(start).cloned())
    }

    /// Records a cause for the strand at which it was found, and for every strand that the climb passed below that.
    ///
    /// Each entry of `children_by_parent` is removed as it is followed, so this ends even if parents form a cycle.
    fn pass_down(&mut self, found: FoundCause, children_by_parent: &mut HashMap<StrandId, Vec<StrandId>>) {
        let mut to_mark = vec![found.at];
        while let Some(id) = to_mark.pop() {
            if let Some(children) = children_by_parent.remove(&id) {
                to_mark.extend(children);
            }
            self.causes.insert(id, found.cause.clone());
        }
    }
}

/// Whether this strand itself keeps its descendants from being claimed.
///
/// It does if it is asleep, unless it is a parked molecule. It also does if it has one of the [`outside_blockers`].
/// A closed strand never does.
fn holds_back_descendants<S: WorkStates>(skein: &S, id: &StrandId, now: Instant) -> Result<bool, S::Error> {
    let Some(state) = skein.work_state(id)? else {
        return Ok(false);
    };
    if state.status == Status::CLOSED {
        return Ok(false);
    }
    if !is_awake(state.awake_from, now) && !is_parked_molecule(&state) {
        return Ok(true);
    }
    Ok(!outside_blockers(skein, id)?.is_empty())
}

/// Whether the strand is a molecule (a workflow from beads) that is deferred with no wake time.
///
/// An import defers a molecule in this way because it is not work itself. Its children are work, so it must not hold
/// them back.
fn is_parked_molecule(state: &WorkState) -> bool {
    *state.issue_type == *MOLECULE && state.status == Status::DEFERRED && state.awake_from.is_none()
}
