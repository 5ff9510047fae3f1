//! The dependency graph, as the doors draw it.
//!
//! A [`GraphQuery`] collects a [`Subgraph`] of any size. A page can show only so much, so it starts from an [`Outline`],
//! which says what matters most.
//!
//! The doc comments of the result types are part of a published schema. Those with an empty `description` stay out of
//! it.

mod outline;
mod surroundings;

use std::collections::HashSet;
use std::ops::ControlFlow;

use braid_base::error::Result;
use braid_core::{EdgeType, Status, Strand, StrandId};
use braid_system::sqlite::parse_json;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Query, View};
use crate::store::StrandScope;
pub use outline::{MAX_COUNTED, Outline, RootBlocker};
use surroundings::surroundings_of;

/// Asks for a part of the dependency graph.
pub struct GraphQuery {
    /// The strand to draw, with its surroundings. With `None`, the whole skein.
    pub id: Option<String>,
    /// Whether a graph of the whole skein has its closed strands. A graph around one strand always has.
    pub include_closed: bool,
}

/// Some strands, and the edges among them.
#[derive(Default, Serialize, JsonSchema)]
#[schemars(description = "")]
pub struct Subgraph {
    /// The strands.
    #[schemars(description = "")]
    pub nodes: Vec<GraphNode>,
    /// The edges that have both their ends among them.
    #[schemars(description = "")]
    pub edges: Vec<GraphEdge>,
}

/// What a drawing shows of a strand.
#[derive(Serialize, JsonSchema)]
#[schemars(description = "")]
pub struct GraphNode {
    /// The strand's id.
    #[schemars(description = "")]
    pub id: StrandId,
    /// Its title.
    #[schemars(description = "")]
    pub title: String,
    /// Its status.
    #[schemars(description = "")]
    pub status: Status,
    /// Its priority.
    #[schemars(description = "")]
    pub priority: i64,
}

/// `from` depends on `to`.
#[derive(Serialize, JsonSchema)]
pub struct GraphEdge {
    /// The strand that has the edge.
    #[schemars(description = "")]
    pub from: StrandId,
    /// The edge's target.
    #[schemars(description = "")]
    pub to: StrandId,
    /// The edge's type.
    #[schemars(description = "")]
    pub r#type: EdgeType,
}

impl Subgraph {
    /// The graph of these strands, with its nodes in the same order.
    pub fn of(view: &View<'_>, ids: &[StrandId]) -> Result<Self> {
        let mut graph = Self::default();
        for id in ids {
            if let Some(strand) = view.store.strand(id)? {
                graph.add(strand);
            }
        }
        Ok(graph.without_edges_that_lead_outside())
    }

    /// Adds a strand with all its edges, wherever they lead.
    fn add(&mut self, strand: Strand) {
        let Strand { id, title, status, priority, dependencies, .. } = strand;
        for edge in dependencies.into_values() {
            self.edges.push(GraphEdge { from: id.clone(), to: edge.depends_on_id, r#type: edge.r#type });
        }
        self.nodes.push(GraphNode { id, title, status, priority });
    }

    fn without_edges_that_lead_outside(mut self) -> Self {
        let node_ids: HashSet<_> = self.nodes.iter().map(|node| &node.id).collect();
        self.edges.retain(|edge| node_ids.contains(&edge.to));
        self
    }
}

impl Query for GraphQuery {
    type Output = Subgraph;

    fn answer(self, view: &View<'_>) -> Result<Subgraph> {
        if let Some(id) = &self.id {
            return Subgraph::of(view, &surroundings_of(view, view.resolve(id)?.id)?);
        }

        let scope = if self.include_closed { StrandScope::All } else { StrandScope::Unclosed };
        let mut graph = Subgraph::default();
        view.store.scan_records(&scope.into(), &[], |_, json| {
            graph.add(parse_json(json)?);
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(graph.without_edges_that_lead_outside())
    }
}
