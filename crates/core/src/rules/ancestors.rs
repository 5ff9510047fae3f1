//! Finds the ancestor, if there is one, that keeps a strand from being claimed. See [`AncestorSearch`].

use std::collections::HashMap;

use super::readiness::is_awake;
use super::relations::{WorkState, WorkStates, outside_blockers};
use crate::{Instant, Status, StrandId};

/// The type that beads gives to a workflow, whose children are its steps.
const MOLECULE: &str = "molecule";

/// Searches upwards for a strand that holds back its descendants, by being blocked or asleep.
///
/// It remembers every answer, so asking about all the strands of a skein visits each ancestor once.
pub(super) struct AncestorSearch {
    now: Instant,
    /// For each strand visited, the answer of [`Self::cause_at_or_above`].
    causes: HashMap<StrandId, Option<StrandId>>,
}

/// A strand at which a search stopped going up, because its answer was found.
struct HeldBack {
    id: StrandId,
    cause: StrandId,
}

impl AncestorSearch {
    pub fn new(now: Instant) -> Self {
        Self { now, causes: HashMap::new() }
    }

    /// Finds the *cause* that holds back the descendants of `start`: a blocked or sleeping strand that is `start`
    /// itself or one of its ancestors. `None` if there is no such strand.
    ///
    /// The first loop climbs from `start` through parents, and stops on each path at a strand whose cause is known. The
    /// second loop records that cause for every strand that the climb passed on the way there.
    pub fn cause_at_or_above<S: WorkStates>(
        &mut self,
        skein: &S,
        start: &StrandId,
    ) -> Result<Option<StrandId>, S::Error> {
        let mut children_visited: HashMap<StrandId, Vec<StrandId>> = HashMap::new();
        let mut held_back = Vec::new();
        let mut to_visit = vec![start.clone()];

        while let Some(id) = to_visit.pop() {
            match self.causes.get(&id) {
                Some(Some(cause)) => held_back.push(HeldBack { id, cause: cause.clone() }),
                // This strand was visited before, and has no cause so far.
                Some(None) => {}
                None if holds_back_descendants(skein, &id, self.now)? => {
                    self.causes.insert(id.clone(), Some(id.clone()));
                    held_back.push(HeldBack { cause: id.clone(), id });
                }
                None => {
                    for parent in skein.all_parents(&id)? {
                        children_visited.entry(parent.clone()).or_default().push(id.clone());
                        to_visit.push(parent);
                    }
                    // Record that it has no cause. `pass_down` overwrites this if an ancestor turns out to be one.
                    self.causes.insert(id, None);
                }
            }
        }

        for strand in held_back {
            self.pass_down(strand, &mut children_visited);
        }
        Ok(self.causes.get(start).cloned().flatten())
    }

    /// Records `from.cause` for `from.id`, and for every strand that was visited below it.
    ///
    /// Each entry of `children_visited` is removed as it is followed, so this ends even if parents form a cycle.
    fn pass_down(&mut self, from: HeldBack, children_visited: &mut HashMap<StrandId, Vec<StrandId>>) {
        let mut to_mark = vec![from.id];
        while let Some(id) = to_mark.pop() {
            if let Some(children) = children_visited.remove(&id) {
                to_mark.extend(children);
            }
            self.causes.insert(id, Some(from.cause.clone()));
        }
    }
}

/// Whether this strand itself keeps its descendants from being claimed.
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
