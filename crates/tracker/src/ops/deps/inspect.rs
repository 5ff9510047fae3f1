//! [`DepList`] lists the edges of one strand, and [`DepCycles`] the cycles of the whole skein.

use std::collections::{BTreeSet, HashSet};

use braid_base::error::Result;
use braid_core::rules::graph::{self, Cycle};
use braid_core::{EdgeType, StrandId};
use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::ops::{Query, View};
use crate::store::LinkedStrand;

/// What is shown as the status of a dangling edge's target.
const MISSING_STATUS: &str = "missing!";

/// Lists the edges from and to a strand.
#[derive(Args, Deserialize, JsonSchema)]
pub struct DepList {
    /// Strand id
    pub id: String,
}

/// The result of a [`DepList`].
#[derive(Serialize, JsonSchema)]
pub struct Neighbours {
    /// What the strand depends on.
    pub outgoing: Vec<Neighbour>,
    /// What depends on the strand.
    pub incoming: Vec<Neighbour>,
}

/// The strand at the other end of an edge.
#[derive(Serialize, JsonSchema)]
pub struct Neighbour {
    /// Its id.
    pub id: StrandId,
    /// The type of the edge.
    pub dep_type: EdgeType,
    /// Its status, or `missing!` if the skein has no such strand.
    pub status: String,
}

impl From<LinkedStrand> for Neighbour {
    fn from(link: LinkedStrand) -> Self {
        let status = link.status.as_deref().unwrap_or(MISSING_STATUS).to_owned();
        Self { id: link.id, dep_type: link.edge_type, status }
    }
}

impl Query for DepList {
    type Output = Neighbours;

    fn answer(self, view: &View<'_>) -> Result<Neighbours> {
        let id = view.resolve(&self.id)?.id;
        let outgoing = view.store.dependencies(&id)?.into_iter().map(Neighbour::from).collect();
        let incoming = view.store.dependents(&id)?.into_iter().map(Neighbour::from).collect();
        Ok(Neighbours { outgoing, incoming })
    }
}

/// Finds the cycles of edges in the skein, and its deadlocks.
#[derive(Args, Deserialize, JsonSchema)]
pub struct DepCycles {}

/// The result of a [`DepCycles`].
#[derive(Serialize, JsonSchema)]
pub struct Cycles {
    /// The cycles, sorted. No two have the same set of strands.
    pub cycles: Vec<Cycle>,
}

impl Query for DepCycles {
    type Output = Cycles;

    fn answer(self, view: &View<'_>) -> Result<Cycles> {
        // These are the blocking and parent-child edges. To save memory, they name strands by their numbers in the
        // index.
        let edges = view.store.ordering_edges()?;
        let mut cycles = graph::shortest_cycles(edges, |number| view.store.id_of_number(number))?;

        // A deadlock is a ring of strands that wait for each other. A parent also waits for its children, so a deadlock
        // need not be a cycle of edges. Add those that are not listed yet.
        let mut reported: HashSet<_> = cycles.iter().map(members_of).collect();
        for deadlock in view.store.deadlocks()? {
            let is_new = reported.insert(members_of(&deadlock));
            if is_new {
                cycles.push(deadlock);
            }
        }

        cycles.sort();
        Ok(Cycles { cycles })
    }
}

fn members_of(cycle: &Cycle) -> BTreeSet<StrandId> {
    cycle.iter().cloned().collect()
}
