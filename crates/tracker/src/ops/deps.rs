//! Operations on edges: add, remove, list, and find cycles.

use std::collections::{BTreeSet, HashSet};

use braid_base::error::{Result, UserError};
use braid_core::rules::graph::{self, Cycle};
use braid_core::{EdgeType, Strand, StrandId};
use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::review::deadlock_through;
use super::{Edit, Mutation, Query, View};
use crate::store::LinkedStrand;

#[derive(Args, Deserialize, JsonSchema)]
pub struct EdgeEnds {
    /// The strand that depends (or the child)
    pub id: String,
    /// The strand that it depends on (or the parent)
    pub target: String,
}

#[derive(Args, Deserialize, JsonSchema)]
pub struct DepAdd {
    #[command(flatten)]
    #[serde(flatten)]
    pub ends: EdgeEnds,
    /// blocks (default), waits-for, conditional-blocks, parent-child, related, discovered-from
    #[arg(short, long)]
    pub r#type: Option<EdgeType>,
}

#[derive(Serialize, JsonSchema)]
pub struct DepAdded {
    pub issue: Strand,
    pub key: String,
    pub cycles: Vec<Cycle>,
}

impl Mutation for DepAdd {
    type Output = DepAdded;

    fn apply(self, edit: &mut Edit<'_, '_>) -> Result<DepAdded> {
        let before = edit.view().resolve(&self.ends.id)?;
        let target = edit.view().resolve(&self.ends.target)?.id;
        let edge = edit.new_edge(target, self.r#type.unwrap_or(EdgeType::BLOCKS));
        let issue = edit.change(before, |strand, _| strand.add_edge(edge.clone()))?;

        let store = edit.view().store;
        let targets_of = |id: &StrandId| {
            Ok(store
                .dependencies(id)?
                .into_iter()
                .filter(|link| link.edge_type.is_ordering())
                .map(|link| link.id)
                .collect())
        };
        let cycle = match edge.r#type.is_ordering() {
            true => graph::cycle_through(&issue.id, &edge.depends_on_id, targets_of)?,
            false => None,
        };
        edit.warn(cycle.iter().map(|cycle| format!("this edge is part of a cycle: {}", format_cycle(cycle))));
        let cycle = match cycle {
            None if edge.r#type.is_ordering() => {
                deadlock_through(&edit.view(), &issue.id)?.filter(|cycle| cycle.contains(&edge.depends_on_id))
            }
            cycle => cycle,
        };
        Ok(DepAdded { issue, key: edge.key(), cycles: cycle.into_iter().collect() })
    }
}

/// `A -> B`.
pub fn format_cycle(cycle: &Cycle) -> String {
    cycle.iter().map(|id| &**id).collect::<Vec<_>>().join(" -> ")
}

#[derive(Args, Deserialize, JsonSchema)]
pub struct DepRemove {
    #[command(flatten)]
    #[serde(flatten)]
    pub ends: EdgeEnds,
    /// Only the edge of this type; default all
    #[arg(short, long)]
    pub r#type: Option<EdgeType>,
}

impl Mutation for DepRemove {
    type Output = Strand;

    fn apply(self, edit: &mut Edit<'_, '_>) -> Result<Strand> {
        let before = edit.view().resolve(&self.ends.id)?;
        let target = edit.view().resolve_edge_target(&before, &self.ends.target)?;
        edit.change(before, |strand, _| {
            let count = strand.dependencies.len();
            // An edge that was stored under a synonym is still found by it.
            let has_type = |only: &EdgeType| strand.dependencies.contains_key(&format!("{target}:{only}"));
            let only =
                self.r#type.as_ref().map(|only| if has_type(only) { only.clone() } else { only.resolve_synonym() });
            let named = |r#type: &EdgeType| only.as_ref().is_none_or(|only| only == r#type);
            strand.dependencies.retain(|_, edge| edge.depends_on_id != target || !named(&edge.r#type));
            if strand.dependencies.len() == count {
                let kind = self.r#type.map(|only| format!("{only} ")).unwrap_or_default();
                return Err(UserError::new(format!("{} has no {kind}dependency on {target}", strand.id))
                    .hint("an edge is removed from the strand that depends; list its edges to see which that is"));
            }
            Ok(())
        })
    }
}

#[derive(Args, Deserialize, JsonSchema)]
pub struct DepList {
    /// Strand id
    pub id: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Neighbours {
    pub outgoing: Vec<Neighbour>,
    pub incoming: Vec<Neighbour>,
}

#[derive(Serialize, JsonSchema)]
pub struct Neighbour {
    pub id: StrandId,
    pub dep_type: EdgeType,
    pub status: String,
}

impl From<LinkedStrand> for Neighbour {
    fn from(link: LinkedStrand) -> Self {
        let status = link.status.as_deref().unwrap_or("missing!").to_owned();
        Self { id: link.id, dep_type: link.edge_type, status }
    }
}

impl Query for DepList {
    type Output = Neighbours;

    fn answer(self, view: &View<'_>) -> Result<Neighbours> {
        let id = view.resolve(&self.id)?.id;
        let neighbours = |links: Vec<LinkedStrand>| links.into_iter().map(Neighbour::from).collect();
        Ok(Neighbours {
            outgoing: neighbours(view.store.dependencies(&id)?),
            incoming: neighbours(view.store.dependents(&id)?),
        })
    }
}

#[derive(Args, Deserialize, JsonSchema)]
pub struct DepCycles {}

#[derive(Serialize, JsonSchema)]
pub struct Cycles {
    pub cycles: Vec<Cycle>,
}

impl Query for DepCycles {
    type Output = Cycles;

    fn answer(self, view: &View<'_>) -> Result<Cycles> {
        let mut cycles = graph::find_cycles(view.store.ordering_edges()?, |n| view.store.id_of_number(n))?;
        // A deadlock can come from a parent's wait for its children, which is no edge.
        let mut reported: HashSet<BTreeSet<_>> = cycles.iter().map(|cycle| cycle.iter().cloned().collect()).collect();
        let deadlocks = view.store.deadlocks()?.into_iter();
        cycles.extend(deadlocks.filter(|cycle| reported.insert(cycle.iter().cloned().collect())));
        cycles.sort();
        Ok(Cycles { cycles })
    }
}
