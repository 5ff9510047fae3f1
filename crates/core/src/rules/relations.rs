//! What the rules need to ask of a skein: [`Relations`] for its graph, and [`WorkStates`] for who works on what.

use std::collections::HashSet;
use std::hash::Hash;

use crate::{Instant, IssueType, Lease, Status, Strand, StrandId};

/// How the strands of a skein are related. The order of a list decides which of equally short cycles is reported.
pub trait Relations {
    /// How a strand is named: by its id, or by a number.
    type Id: Clone + Eq + Hash;
    /// How a look-up fails. The rules only pass it on.
    type Error;

    /// The strands that [block](super::edges::is_blocker) this one. A closed strand has none.
    fn open_blockers(&self, id: &Self::Id) -> Result<Vec<Self::Id>, Self::Error>;

    /// The strand's [open children](super::edges::is_open_child).
    fn open_children(&self, id: &Self::Id) -> Result<Vec<Self::Id>, Self::Error>;

    /// The targets of the strand's `parent-child` edges, closed ones too.
    fn all_parents(&self, id: &Self::Id) -> Result<Vec<Self::Id>, Self::Error>;
}

/// What the rule for claims needs to know beyond the graph.
pub trait WorkStates: Relations<Id = StrandId> {
    /// The state of a strand, or `None` if the skein has no such strand.
    fn work_state(&self, id: &StrandId) -> Result<Option<WorkState>, Self::Error>;

    /// The lease in force on a strand that is not closed. It may have lapsed.
    fn current_lease(&self, id: &StrandId) -> Result<Option<Lease>, Self::Error>;

    /// The first `count` of the strand's open children.
    fn first_open_children(&self, id: &StrandId, count: usize) -> Result<Vec<StrandId>, Self::Error>;
}

/// The few fields of a strand that decide whether it can be claimed. They cost far less to read than its record.
pub struct WorkState {
    /// The strand's status.
    pub status: Status,
    /// The strand's type.
    pub issue_type: IssueType,
    /// Who it is assigned to. Empty if nobody.
    pub assignee: String,
    /// The strand's [`Strand::awake_from`].
    pub awake_from: Option<Instant>,
    /// Whether any strand blocks it.
    pub has_blockers: bool,
}

impl WorkState {
    /// The state of a strand whose record is at hand.
    pub fn of<R: Relations<Id = StrandId>>(relations: &R, strand: &Strand) -> Result<Self, R::Error> {
        Ok(Self {
            status: strand.status.clone(),
            issue_type: strand.issue_type.clone(),
            assignee: strand.assignee.clone(),
            awake_from: strand.awake_from(),
            has_blockers: !relations.open_blockers(&strand.id)?.is_empty(),
        })
    }
}

/// The blockers of a strand that are not its own descendants.
///
/// Only these blockers hold back the strand's descendants too. Otherwise an epic that is blocked by its own child would
/// keep that child from ever being claimed.
pub fn outside_blockers<R: Relations>(relations: &R, id: &R::Id) -> Result<Vec<R::Id>, R::Error> {
    let mut outside = Vec::new();
    for blocker in relations.open_blockers(id)? {
        if !descends_from(relations, &blocker, id)? {
            outside.push(blocker);
        }
    }
    Ok(outside)
}

/// Whether following parents from `id` leads to `ancestor`. Parents may form a cycle, so each is visited once.
fn descends_from<R: Relations>(relations: &R, id: &R::Id, ancestor: &R::Id) -> Result<bool, R::Error> {
    let mut seen = HashSet::new();
    let mut to_visit = vec![id.clone()];
    while let Some(strand) = to_visit.pop() {
        for parent in relations.all_parents(&strand)? {
            if parent == *ancestor {
                return Ok(true);
            }
            if seen.insert(parent.clone()) {
                to_visit.push(parent);
            }
        }
    }
    Ok(false)
}
