//! [`Why`] explains why a strand cannot be worked on, and what closing it would free.

use std::collections::{HashSet, VecDeque};

use braid_base::advice::advice;
use braid_base::error::{Result, list_first_few};
use braid_core::rules::claimable::Obstacle;
use braid_core::rules::readiness::Readiness;
use braid_core::rules::relations::outside_blockers;
use braid_core::{Status, Strand, StrandId};
use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Query, View};

/// The most strands that any one list of an explanation holds.
const MAX_LISTED: usize = 50;

/// Explains the state of one strand.
#[derive(Args, Deserialize, JsonSchema)]
pub struct Why {
    /// Strand id
    pub id: String,
}

/// The result of a [`Why`].
#[derive(Serialize, JsonSchema)]
pub struct Explanation {
    /// The strand's whole id.
    pub id: StrandId,
    /// Whether it is awake, and has no blocker.
    pub ready: bool,
    /// Whether the author could claim it now.
    pub claimable: bool,
    /// What stands in the way, in words.
    pub reasons: Vec<String>,
    /// Every open strand that it waits for, through others too, nearest first.
    pub blockers: Vec<Blocker>,
    /// The blockers that wait for nothing themselves.
    pub root_blockers: Vec<StrandId>,
    /// The strands that would be ready if this one closed.
    pub frees: Vec<StrandId>,
}

/// A strand that another waits for.
#[derive(Serialize, JsonSchema)]
pub struct Blocker {
    /// Its id.
    pub id: StrandId,
    /// Its title.
    pub title: String,
    /// Its status.
    pub status: Status,
}

impl Query for Why {
    type Output = Explanation;

    fn answer(self, view: &View<'_>) -> Result<Explanation> {
        let strand = view.resolve(&self.id)?;
        let obstacles = view.store.claim_rule(&view.author()?, view.now).obstacles(&strand)?;
        let search = BlockerSearch::run(view, &strand.id, &obstacles)?;

        let mut reasons: Vec<_> = obstacles.iter().map(|obstacle| describe_obstacle(obstacle, &strand)).collect();
        if search.has_met_cycle() || view.store.deadlock_through(&strand.id)?.is_some() {
            reasons.push("it waits on a cycle, which only removing an edge or closing a strand can break".to_owned());
        }

        let has_blockers = obstacles.iter().any(|obstacle| matches!(obstacle, Obstacle::Blockers(_)));
        let readiness = Readiness::of(strand.awake_from(), has_blockers, view.now);
        let would_be_freed = view.store.freed_by(&strand.id, view.now)?;
        let blocker_ids = shorten_list(view, "blockers", search.blockers);
        Ok(Explanation {
            id: strand.id,
            ready: readiness == Readiness::Ready,
            claimable: obstacles.is_empty(),
            reasons,
            blockers: look_up_blockers(view, &blocker_ids)?,
            root_blockers: shorten_list(view, "root_blockers", search.roots),
            frees: shorten_list(view, "frees", would_be_freed),
        })
    }
}

/// An obstacle to claiming `strand`, as a clause such as "it is blocked by br-1".
pub(super) fn describe_obstacle(obstacle: &Obstacle, strand: &Strand) -> String {
    let in_progress = advice("in_progress", "in progress");
    match obstacle {
        Obstacle::Status(status) => match &strand.defer_until {
            Some(time) if *status == Status::DEFERRED => {
                format!("it is deferred until {}", advice(time.to_string(), time.to_the_minute()))
            }
            _ => format!("its status is {status}"),
        },
        Obstacle::Blockers(ids) => format!("it is blocked by {}", list_first_few(ids)),
        Obstacle::Held(lease) => match &lease.until {
            Some(until) => format!("it is held by {} until {until}", lease.holder_and_agent()),
            None => format!("it is held by {}, with no end", lease.holder_and_agent()),
        },
        Obstacle::InProgress(assignee) if assignee.is_empty() => format!("it is {in_progress}, with no lease"),
        Obstacle::InProgress(assignee) => format!("it is {in_progress}, held by {assignee} with no lease"),
        Obstacle::Assigned(assignee) => format!("it is assigned to {assignee}"),
        Obstacle::Children(ids) => format!("it has open children: {}", list_first_few(ids)),
        Obstacle::Ancestor(id) => format!("its ancestor {id} is blocked or asleep"),
    }
}

/// What is found by following blockers from one strand, and their blockers in turn.
#[derive(Default)]
struct BlockerSearch {
    /// All that were met but the strand itself, nearest first.
    blockers: Vec<StrandId>,
    /// Those that have no blocker.
    roots: Vec<StrandId>,
    /// Whether the search came back to the strand.
    has_met_itself: bool,
}

impl BlockerSearch {
    /// Searches breadth first, from the strand's own blockers and from those of an ancestor that holds it back.
    fn run(view: &View<'_>, strand_id: &StrandId, obstacles: &[Obstacle]) -> Result<Self> {
        let mut to_visit = VecDeque::new();
        for obstacle in obstacles {
            match obstacle {
                Obstacle::Blockers(ids) => to_visit.extend(ids.iter().cloned()),
                Obstacle::Ancestor(ancestor) => to_visit.extend(outside_blockers(view.store, ancestor)?),
                _ => {}
            }
        }

        let mut search = Self::default();
        let mut visited = HashSet::new();
        while let Some(id) = to_visit.pop_front() {
            let is_new = visited.insert(id.clone());
            if !is_new {
                continue;
            }

            let further_blockers = view.store.blockers(&id)?;
            if further_blockers.is_empty() {
                search.roots.push(id.clone());
            }
            to_visit.extend(further_blockers);

            if id == *strand_id {
                search.has_met_itself = true;
            } else {
                search.blockers.push(id);
            }
        }
        Ok(search)
    }

    /// Whether the search ran into a cycle. It did if it came back to the strand, or if every blocker that it found has
    /// a blocker of its own.
    fn has_met_cycle(&self) -> bool {
        self.has_met_itself || (!self.blockers.is_empty() && self.roots.is_empty())
    }
}

/// Keeps the first ids of a list, and warns if that leaves any out.
fn shorten_list(view: &View<'_>, list_name: &str, mut ids: Vec<StrandId>) -> Vec<StrandId> {
    view.keep_first(MAX_LISTED, list_name, &mut ids);
    ids
}

fn look_up_blockers(view: &View<'_>, ids: &[StrandId]) -> Result<Vec<Blocker>> {
    let mut blockers = Vec::new();
    for id in ids {
        if let Some(Strand { id, title, status, .. }) = view.store.strand(id)? {
            blockers.push(Blocker { id, title, status });
        }
    }
    Ok(blockers)
}
