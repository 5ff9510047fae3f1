//! [`DepAdd`] gives a strand an edge, and [`DepRemove`] takes edges away.

use braid_base::error::{Result, UserError};
use braid_core::rules::edges::can_be_in_cycle;
use braid_core::rules::graph::{self, Cycle, format_cycle};
use braid_core::{Edge, EdgeType, Strand, StrandId};
use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::ops::{Edit, Mutation, View};

/// The source and the target of an edge, as id arguments.
#[derive(Args, Deserialize, JsonSchema)]
pub struct EdgeEnds {
    /// The strand that depends (or the child)
    pub id: String,
    /// The strand that it depends on (or the parent)
    pub target: String,
}

/// Makes one strand depend on another. A cycle is allowed, and reported.
#[derive(Args, Deserialize, JsonSchema)]
pub struct DepAdd {
    /// The two strands.
    #[command(flatten)]
    #[serde(flatten)]
    pub ends: EdgeEnds,
    /// blocks (default), waits-for, conditional-blocks, parent-child, related, discovered-from
    #[arg(short, long)]
    pub r#type: Option<EdgeType>,
}

/// The result of a [`DepAdd`].
#[derive(Serialize, JsonSchema)]
pub struct DepAdded {
    /// The strand that depends, as it now is.
    pub issue: Strand,
    /// The edge's key in that strand's `dependencies`.
    pub key: String,
    /// A cycle or deadlock that the edge is part of, if there is one.
    pub cycles: Vec<Cycle>,
}

impl Mutation for DepAdd {
    type Output = DepAdded;

    fn apply(self, edit: &mut Edit<'_, '_>) -> Result<DepAdded> {
        let source = edit.view().resolve(&self.ends.id)?;
        let target = edit.view().resolve(&self.ends.target)?;
        let edge = edit.new_edge(target.id, self.r#type.unwrap_or(EdgeType::BLOCKS));
        let issue = edit.change(source, |strand, _| strand.add_edge(edge.clone()))?;

        let cycle = report_cycle_through(&edit.view(), &issue.id, &edge)?;
        Ok(DepAdded { issue, key: edge.key(), cycles: Vec::from_iter(cycle) })
    }
}

/// Finds a cycle that `source`'s new `edge` is part of, and warns of it.
///
/// If there is no cycle of edges, it returns a deadlock that includes both ends of the edge. A deadlock is a ring of
/// strands that wait for each other, where a parent also waits for its children. It gets no warning here, because
/// `review_changes` gives one at the end of the transaction.
fn report_cycle_through(view: &View<'_>, source: &StrandId, edge: &Edge) -> Result<Option<Cycle>> {
    if !can_be_in_cycle(&edge.r#type) {
        return Ok(None);
    }

    let target = &edge.depends_on_id;
    if let Some(cycle) = graph::cycle_through(source, target, |id| targets_of_cycle_edges(view, id))? {
        view.warn([format!("this edge is part of a cycle: {}", format_cycle(&cycle))]);
        return Ok(Some(cycle));
    }

    let deadlock = view.store.deadlock_through(source)?;
    Ok(deadlock.filter(|strands| strands.contains(target)))
}

/// What a strand depends on by the edges that can be in a cycle.
fn targets_of_cycle_edges(view: &View<'_>, id: &StrandId) -> Result<Vec<StrandId>> {
    let mut targets = Vec::new();
    for link in view.store.dependencies(id)? {
        if can_be_in_cycle(&link.edge_type) {
            targets.push(link.id);
        }
    }
    Ok(targets)
}

/// Removes the edges from one strand to another. The target may be a strand that no longer exists.
#[derive(Args, Deserialize, JsonSchema)]
pub struct DepRemove {
    /// The two strands.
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
        let source = edit.view().resolve(&self.ends.id)?;
        let target = edit.view().resolve_edge_target(&source, &self.ends.target)?;
        let only_type = self.r#type.as_ref().map(|given| type_as_stored(&source, &target, given));

        let is_to_remove = |edge: &Edge| {
            let has_the_type = only_type.as_ref().is_none_or(|only_type| *only_type == edge.r#type);
            edge.depends_on_id == target && has_the_type
        };
        if !source.dependencies.values().any(is_to_remove) {
            return Err(self.no_such_edge_error(&source.id, &target));
        }

        edit.change(source, |strand, _| {
            strand.dependencies.retain(|_, edge| !is_to_remove(edge));
            Ok(())
        })
    }
}

impl DepRemove {
    fn no_such_edge_error(&self, source: &StrandId, target: &StrandId) -> UserError {
        let message = match &self.r#type {
            Some(edge_type) => format!("{source} has no {edge_type} dependency on {target}"),
            None => format!("{source} has no dependency on {target}"),
        };
        UserError::new(message)
            .hint("name the strand that depends first, then its target; list a strand's edges to see their direction")
    }
}

/// The edge type to look for when the user wrote `given`. A synonym normally stands for its standard type. But if
/// `source` has an edge to `target` whose type is spelled exactly as `given`, that edge is the one meant.
fn type_as_stored(source: &Strand, target: &StrandId, given: &EdgeType) -> EdgeType {
    let is_stored_as_given = source.dependencies.contains_key(&format!("{target}:{given}"));
    if is_stored_as_given { given.clone() } else { given.resolve_synonym() }
}
