//! An [`Outline`] ranks the strands of a graph, so that a drawing of the first few answers "what do I unblock first?".

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use braid_base::error::Result;
use braid_core::rules::relations::{Relations, WorkStates};
use braid_core::{Status, StrandId};

use super::surroundings::surroundings_of;
use crate::ops::View;

/// The strands that wait for one blocker are counted no further than this, since many blockers may share them.
pub const MAX_COUNTED: usize = 1000;

/// The strands of a graph, in order of how much they matter.
pub struct Outline {
    /// The centre if there is one, then every unclosed strand, and then any closed ones.
    pub strands: Vec<StrandId>,
    /// How many of those come before the closed ones.
    pub leading_count: usize,
    /// The one that frees the most is first.
    pub root_blockers: Vec<RootBlocker>,
}

/// An unclosed strand that blocks others, and has no blocker itself.
pub struct RootBlocker {
    /// Its id.
    pub id: StrandId,
    /// How many unclosed strands wait for it, directly or through others, up to [`MAX_COUNTED`].
    pub waiting: usize,
    /// How many of those would be ready as soon as it closed.
    pub ready_at_once: usize,
}

impl Outline {
    /// The outline of every strand that has an edge. Each root blocker is followed by the work that waits for it.
    pub fn of_skein(view: &View<'_>, include_closed: bool) -> Result<Self> {
        let unclosed = view.store.linked_unclosed_ids(include_closed)?;
        let closed = if include_closed { view.store.linked_closed_ids()? } else { Vec::new() };
        let waiting = WaitingWork::read(view, &unclosed)?;
        let root_blockers = waiting.root_blockers(view, &unclosed)?;

        let mut reached = HashSet::new();
        let mut by_root = Vec::new();
        for root in &root_blockers {
            by_root.extend(waiting.walk_from(&root.id, &mut reached, usize::MAX).into_iter().cloned());
        }
        by_root.extend(unclosed);
        Self::new(view, by_root, closed, root_blockers)
    }

    /// The outline of one strand's surroundings. The nearest come first.
    pub fn around(view: &View<'_>, centre: &StrandId, include_closed: bool) -> Result<Self> {
        let mut leading = Vec::new();
        let mut unclosed = Vec::new();
        let mut closed = Vec::new();
        for id in surroundings_of(view, centre.clone())? {
            let is_closed = view.store.work_state(&id)?.is_some_and(|state| state.status == Status::CLOSED);
            if !is_closed {
                unclosed.push(id.clone());
            }
            if !is_closed || id == *centre {
                leading.push(id);
            } else if include_closed {
                closed.push(id);
            }
        }

        let root_blockers = WaitingWork::read(view, &unclosed)?.root_blockers(view, &unclosed)?;
        Self::new(view, leading, closed, root_blockers)
    }

    /// Keeps the first of each strand in `leading`, and brings forward those that it depends on. A strand that was drawn
    /// without them would seem to wait for nothing.
    fn new(
        view: &View<'_>,
        leading: Vec<StrandId>,
        closed: Vec<StrandId>,
        root_blockers: Vec<RootBlocker>,
    ) -> Result<Self> {
        let mut unplaced: HashSet<&StrandId> = leading.iter().collect();
        let mut strands = Vec::new();
        let mut expanded = HashSet::new();
        for id in &leading {
            let is_first_mention = expanded.insert(id);
            if !is_first_mention {
                continue;
            }
            if unplaced.remove(id) {
                strands.push(id.clone());
            }
            for target in view.store.dependencies(id)? {
                if unplaced.remove(&target.id) {
                    strands.push(target.id);
                }
            }
        }

        let leading_count = strands.len();
        strands.extend(closed);
        Ok(Self { strands, leading_count, root_blockers })
    }
}

/// For each of some strands, and for all the work that waits for them, what waits for it directly.
struct WaitingWork(HashMap<StrandId, Waiters>);

/// The unclosed strands that wait for one strand.
struct Waiters {
    blocked: Vec<StrandId>,
    /// Its children that cannot be claimed because it, or something above it, is blocked or asleep.
    held_back: Vec<StrandId>,
}

impl Waiters {
    fn all(&self) -> impl Iterator<Item = &StrandId> {
        self.blocked.iter().chain(&self.held_back)
    }
}

impl WaitingWork {
    fn read(view: &View<'_>, ids: &[StrandId]) -> Result<Self> {
        let mut claim_rule = view.store.claim_rule("", view.now);
        let mut waiters_by_id = HashMap::new();
        let mut to_read = ids.to_vec();
        while let Some(id) = to_read.pop() {
            if waiters_by_id.contains_key(&id) {
                continue;
            }
            let mut held_back = view.store.first_open_children(&id, MAX_COUNTED)?;
            if !held_back.is_empty() && !claim_rule.holds_back_children(&id)? {
                held_back.clear();
            }

            let waiters = Waiters { blocked: view.store.unclosed_blocked_by(&id)?, held_back };
            to_read.extend(waiters.all().filter(|id| !waiters_by_id.contains_key(*id)).cloned());
            waiters_by_id.insert(id, waiters);
        }
        Ok(Self(waiters_by_id))
    }

    /// The root blockers among some unclosed strands, ranked. Those that free as much keep their order.
    fn root_blockers(&self, view: &View<'_>, unclosed: &[StrandId]) -> Result<Vec<RootBlocker>> {
        let mut roots = Vec::new();
        for id in unclosed {
            if !self.0[id].blocked.is_empty() && view.store.open_blockers(id)?.is_empty() {
                let with_itself = self.walk_from(id, &mut HashSet::new(), MAX_COUNTED + 1).len();
                let ready_at_once = view.store.freed_by(id, view.now)?.len();
                roots.push(RootBlocker { id: id.clone(), waiting: with_itself - 1, ready_at_once });
            }
        }
        roots.sort_by_key(|root| Reverse((root.waiting, root.ready_at_once)));
        Ok(roots)
    }

    /// A strand and the work that waits for it, nearest first, up to `max_count` in all. It passes over the strands in
    /// `reached`, and adds to that set those that it returns.
    fn walk_from<'a>(
        &'a self,
        start: &'a StrandId,
        reached: &mut HashSet<&'a StrandId>,
        max_count: usize,
    ) -> Vec<&'a StrandId> {
        reached.insert(start);
        let mut found = vec![start];
        let mut visited_count = 0;
        while visited_count < found.len() && found.len() < max_count {
            let room = max_count - found.len();
            let waiters = &self.0[found[visited_count]];
            found.extend(waiters.all().filter(|id| reached.insert(id)).take(room));
            visited_count += 1;
        }
        found
    }
}
