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

    /// A strand that holds back the descendants of `start`: that strand itself, or one of its ancestors.
    ///
    /// It goes up until it meets such strands, and then passes each answer back down the edges that it came by.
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
                    // This stands unless a cause is passed down from above.
                    self.causes.insert(id, None);
                }
            }
        }

        for strand in held_back {
            self.pass_down(strand, &mut children_visited);
        }
        Ok(self.causes.get(start).cloned().flatten())
    }

    /// Records a cause for a strand and all that were visited below it. It uses up each edge, so a cycle ends.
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

/// An import defers a beads molecule with no wake time, since it is no work itself. Its steps still are work.
fn is_parked_molecule(state: &WorkState) -> bool {
    *state.issue_type == *MOLECULE && state.status == Status::DEFERRED && state.awake_from.is_none()
}
