//! Why a strand cannot be worked on, and what finishing it would free.

use std::collections::{HashSet, VecDeque};

use braid_base::error::{Result, list_first_few};
use braid_core::rules::deadlock::outside_blockers;
use braid_core::{Status, Strand, StrandId};
use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Query, View};
use crate::store::Obstacle;

/// The most that any one list holds.
const LONGEST: usize = 50;

#[derive(Args, Deserialize, JsonSchema)]
pub struct Why {
    /// Strand id
    pub id: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Explanation {
    pub id: StrandId,
    pub ready: bool,
    pub claimable: bool,
    pub reasons: Vec<String>,
    /// Every open strand that it waits for, through others too, nearest first.
    pub blockers: Vec<Blocker>,
    /// Those that wait for nothing themselves.
    pub root_blockers: Vec<StrandId>,
    pub frees: Vec<StrandId>,
}

#[derive(Serialize, JsonSchema)]
pub struct Blocker {
    pub id: StrandId,
    pub title: String,
    pub status: Status,
}

pub(super) fn reason(obstacle: &Obstacle, strand: &Strand) -> String {
    match obstacle {
        Obstacle::Status(status) => match &strand.defer_until {
            Some(time) if *status == Status::DEFERRED => format!("it is deferred until {time}"),
            _ => format!("its status is {status}"),
        },
        Obstacle::Blockers(ids) => format!("it is blocked by {}", list_first_few(ids)),
        Obstacle::Held(hold) => match &hold.until {
            Some(until) => format!("it is held by {} until {until}", hold.holder),
            None => format!("it is held by {}, with no end", hold.holder),
        },
        Obstacle::InProgress(assignee) if assignee.is_empty() => "it is in_progress, with no lease".to_owned(),
        Obstacle::InProgress(assignee) => format!("it is in_progress, held by {assignee} with no lease"),
        Obstacle::Assigned(assignee) => format!("it is assigned to {assignee}"),
        Obstacle::Children(ids) => format!("it has open children: {}", list_first_few(ids)),
        Obstacle::Ancestor(id) => format!("its ancestor {id} is blocked or asleep"),
    }
}

impl Query for Why {
    type Output = Explanation;

    fn answer(self, view: &View<'_>) -> Result<Explanation> {
        let strand = view.resolve(&self.id)?;
        let obstacles = view.claimability(&view.author()?).obstacles(&strand.id)?;
        let mut reasons: Vec<_> = obstacles.iter().map(|obstacle| reason(obstacle, &strand)).collect();
        let mut due = VecDeque::new();
        for obstacle in &obstacles {
            match obstacle {
                Obstacle::Blockers(ids) => due.extend(ids.iter().cloned()),
                Obstacle::Ancestor(id) => due.extend(outside_blockers(view.store, id)?),
                _ => {}
            }
        }
        let (mut seen, mut all, mut roots) = (HashSet::new(), Vec::new(), Vec::new());
        while let Some(id) = due.pop_front() {
            if seen.insert(id.clone()) {
                let further = view.store.blockers(&id)?;
                roots.extend(further.is_empty().then(|| id.clone()));
                due.extend(further);
                all.extend((id != strand.id).then_some(id));
            }
        }
        let is_deadlocked = super::review::deadlock_through(view, &strand.id)?.is_some();
        if is_deadlocked || seen.contains(&strand.id) || (roots.is_empty() && !all.is_empty()) {
            reasons.push("it waits on a cycle, which only removing an edge or closing a strand can break".to_owned());
        }
        let mut frees = if strand.is_closed() { Vec::new() } else { view.store.freed_by(&strand.id, view.now)? };
        for (name, list) in [("blockers", &mut all), ("root_blockers", &mut roots), ("frees", &mut frees)] {
            view.warn((list.len() > LONGEST).then(|| format!("{name} has the first {LONGEST} of {}", list.len())));
            list.truncate(LONGEST);
        }
        let blocker = |id: &StrandId| {
            Ok(view.store.strand(id)?.map(|Strand { id, title, status, .. }| Blocker { id, title, status }))
        };
        Ok(Explanation {
            id: strand.id,
            ready: !obstacles.iter().any(|obstacle| matches!(obstacle, Obstacle::Status(_) | Obstacle::Blockers(_))),
            claimable: obstacles.is_empty(),
            reasons,
            blockers: all.iter().filter_map(|id| blocker(id).transpose()).collect::<Result<_>>()?,
            root_blockers: roots,
            frees,
        })
    }
}
