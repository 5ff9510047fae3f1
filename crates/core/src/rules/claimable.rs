//! Whether an author may claim a strand. [`ClaimRule`] decides, and gives each reason against as an [`Obstacle`].
//!
//! A strand is claimable if it is ready, nobody else has it, all its children are closed, and no ancestor holds it
//! back.

use braid_base::error::ENOUGH_TO_NAME;

use super::ancestors::AncestorSearch;
use super::readiness::is_awake;
use super::relations::{WorkState, WorkStates};
use crate::{Instant, Lease, Status, Strand, StrandId};

/// One reason why a strand cannot be claimed.
#[derive(Debug, PartialEq)]
pub enum Obstacle {
    /// It has this status, and so is closed or asleep.
    Status(Status),
    /// These strands block it.
    Blockers(Vec<StrandId>),
    /// It is held under this lease, which has not lapsed.
    Held(Lease),
    /// It was set in progress with no claim. This is its assignee, which may be empty.
    InProgress(String),
    /// It is assigned to this other author.
    Assigned(String),
    /// It has open children, of which these are the first.
    Children(Vec<StrandId>),
    /// This ancestor is blocked or asleep.
    Ancestor(StrandId),
}

impl Obstacle {
    /// Whether it is only that somebody has the strand. These are the obstacles that `--steal` overrides.
    pub fn is_ownership(&self) -> bool {
        matches!(self, Self::Held(_) | Self::InProgress(_) | Self::Assigned(_))
    }
}

/// The rule for what one author may claim at one instant.
///
/// It remembers what it learns of ancestors, so use one value for many strands, and none after the skein has changed.
pub struct ClaimRule<'a, S> {
    skein: S,
    author: &'a str,
    now: Instant,
    ancestors: AncestorSearch,
}

impl<'a, S: WorkStates> ClaimRule<'a, S> {
    /// The rule for `author` at `now`.
    pub fn new(skein: S, author: &'a str, now: Instant) -> Self {
        Self { skein, author, now, ancestors: AncestorSearch::new(now) }
    }

    /// Every reason why the strand cannot be claimed. For a closed strand, the only reason given is its status.
    pub fn obstacles(&mut self, strand: &Strand) -> Result<Vec<Obstacle>, S::Error> {
        let state = WorkState::of(&self.skein, strand)?;
        let mut obstacles = self.own_obstacles(&strand.id, state)?;
        if !strand.is_closed() {
            obstacles.extend(self.family_obstacles(&strand.id)?);
        }
        Ok(obstacles)
    }

    /// Whether the strand exists and has no obstacles.
    pub fn allows(&mut self, id: &StrandId) -> Result<bool, S::Error> {
        let Some(state) = self.skein.work_state(id)? else {
            return Ok(false);
        };
        // Most strands at the head of a queue are taken already. Checking the strand's own state first saves looking at
        // its children and ancestors.
        if !self.own_obstacles(id, state)?.is_empty() {
            return Ok(false);
        }
        Ok(self.skein.first_open_children(id, 1)?.is_empty() && self.ancestor_holding_back(id)?.is_none())
    }

    /// The obstacles that come from the strand's own state and blockers.
    fn own_obstacles(&self, id: &StrandId, state: WorkState) -> Result<Vec<Obstacle>, S::Error> {
        if state.status == Status::CLOSED {
            return Ok(vec![Obstacle::Status(state.status)]);
        }

        let mut obstacles = Vec::new();
        if let Some(ownership) = self.ownership_obstacle(id, &state.status, state.assignee)? {
            obstacles.push(ownership);
        }
        if !is_awake(state.awake_from, self.now) {
            obstacles.push(Obstacle::Status(state.status));
        }
        if state.has_blockers {
            obstacles.push(Obstacle::Blockers(self.skein.open_blockers(id)?));
        }
        Ok(obstacles)
    }

    /// The obstacle, if any, that comes from somebody having the strand.
    ///
    /// A strand in progress is free only once its lease has lapsed. Even the author's own lease is an obstacle, since
    /// two agents may share a name. Any other strand is free unless it is assigned to another author.
    fn ownership_obstacle(
        &self,
        id: &StrandId,
        status: &Status,
        assignee: String,
    ) -> Result<Option<Obstacle>, S::Error> {
        if *status == Status::IN_PROGRESS {
            return Ok(match self.skein.current_lease(id)? {
                Some(lease) if lease.has_lapsed(self.now) => None,
                Some(lease) => Some(Obstacle::Held(lease)),
                None => Some(Obstacle::InProgress(assignee)),
            });
        }
        if assignee.is_empty() || assignee == self.author {
            return Ok(None);
        }
        Ok(Some(Obstacle::Assigned(assignee)))
    }

    /// The obstacles that come from the strand's children and ancestors.
    fn family_obstacles(&mut self, id: &StrandId) -> Result<Vec<Obstacle>, S::Error> {
        let mut obstacles = Vec::new();
        let open_children = self.skein.first_open_children(id, ENOUGH_TO_NAME)?;
        if !open_children.is_empty() {
            obstacles.push(Obstacle::Children(open_children));
        }
        if let Some(ancestor) = self.ancestor_holding_back(id)? {
            obstacles.push(Obstacle::Ancestor(ancestor));
        }
        Ok(obstacles)
    }

    /// Whether this strand, or one of its ancestors, keeps its children from being claimed.
    pub fn holds_back_children(&mut self, id: &StrandId) -> Result<bool, S::Error> {
        Ok(self.ancestors.cause_at_or_above(&self.skein, id)?.is_some())
    }

    /// An ancestor that keeps this strand from being claimed, by being blocked or asleep.
    pub fn ancestor_holding_back(&mut self, id: &StrandId) -> Result<Option<StrandId>, S::Error> {
        for parent in self.skein.all_parents(id)? {
            // In a cycle of parents a strand is its own ancestor, and its own obstacles are listed already.
            if let Some(ancestor) = self.ancestors.cause_at_or_above(&self.skein, &parent)?
                && ancestor != *id
            {
                return Ok(Some(ancestor));
            }
        }
        Ok(None)
    }
}
