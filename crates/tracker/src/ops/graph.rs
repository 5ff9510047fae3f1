//! A [`GraphQuery`] collects the [`Subgraph`] that a door draws: the whole skein, or the part around one strand.
//!
//! The doc comments of the result types are part of a published schema. Those with an empty `description` stay out of
//! it.

use std::collections::{HashSet, VecDeque};
use std::ops::ControlFlow;

use braid_base::error::Result;
use braid_core::{EdgeType, Status, Strand, StrandId};
use braid_system::sqlite::parse_json;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Query, View};
use crate::store::{LinkedStrand, StrandScope};

/// Asks for a part of the dependency graph.
pub struct GraphQuery {
    /// The strand to draw, with all that it depends on and all that depends on it. With `None`, the whole skein.
    pub id: Option<String>,
    /// Whether a graph of the whole skein has its closed strands. A graph around one strand always has.
    pub include_closed: bool,
    /// The most strands to collect.
    pub max_nodes: usize,
    /// Whether a graph of the whole skein leaves out the strands that are linked to no other.
    pub only_linked: bool,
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
    /// Whether strands were left out because of [`GraphQuery::max_nodes`].
    #[serde(skip)]
    pub is_truncated: bool,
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
    /// Adds a strand with all its edges, wherever they lead.
    fn add(&mut self, strand: Strand) {
        let Strand { id, title, status, priority, dependencies, .. } = strand;
        for edge in dependencies.into_values() {
            self.edges.push(GraphEdge { from: id.clone(), to: edge.depends_on_id, r#type: edge.r#type });
        }
        self.nodes.push(GraphNode { id, title, status, priority });
    }

    fn drop_edges_that_lead_outside(&mut self) {
        let node_ids: HashSet<_> = self.nodes.iter().map(|node| &node.id).collect();
        self.edges.retain(|edge| node_ids.contains(&edge.to));
    }
}

impl Query for GraphQuery {
    type Output = Subgraph;

    fn answer(self, view: &View<'_>) -> Result<Subgraph> {
        let mut collector = Collector { view, query: &self, graph: Subgraph::default(), collected: HashSet::new() };
        match &self.id {
            Some(id) => collector.collect_from(view.resolve(id)?.id)?,
            None => collector.collect_whole_skein()?,
        }

        let mut graph = collector.graph;
        graph.drop_edges_that_lead_outside();
        Ok(graph)
    }
}

/// Which of a strand's edges a search follows.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Direction {
    Dependencies,
    Dependents,
}

const BOTH_DIRECTIONS: [Direction; 2] = [Direction::Dependencies, Direction::Dependents];

/// The state of a query that is being answered.
struct Collector<'a> {
    view: &'a View<'a>,
    query: &'a GraphQuery,
    graph: Subgraph,
    /// The strands that have been looked at, so that none is added twice.
    collected: HashSet<StrandId>,
}

impl Collector<'_> {
    /// Collects one cluster of linked strands after another, starting with that of the most urgent strand.
    fn collect_whole_skein(&mut self) -> Result<()> {
        let scope = if self.query.include_closed { StrandScope::All } else { StrandScope::Unclosed };
        let store = self.view.store;
        store.scan_records(&scope.into(), &[], |_, json| {
            let strand: Strand = parse_json(json)?;
            if !self.collected.contains(&strand.id) {
                self.collect_cluster(strand.id)?;
            }
            Ok(if self.graph.is_truncated { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })
    }

    /// Collects `start` and every strand that is linked to it, directly or not. With `only_linked`, a cluster of just
    /// one strand is removed again.
    fn collect_cluster(&mut self, start: StrandId) -> Result<()> {
        let nodes_before = self.graph.nodes.len();
        let edges_before = self.graph.edges.len();
        self.collect_from(start)?;

        let is_lone_strand = self.graph.nodes.len() == nodes_before + 1;
        if is_lone_strand && self.query.only_linked {
            self.graph.nodes.truncate(nodes_before);
            self.graph.edges.truncate(edges_before);
        }
        Ok(())
    }

    /// Collects what can be reached from a strand. It goes breadth first, so that a truncated graph keeps the nearest.
    fn collect_from(&mut self, start: StrandId) -> Result<()> {
        let mut to_visit = VecDeque::from(BOTH_DIRECTIONS.map(|direction| (start.clone(), direction)));
        let mut ever_queued: HashSet<_> = to_visit.iter().cloned().collect();

        while let Some((id, direction)) = to_visit.pop_front() {
            self.collect_one(&id)?;
            if self.graph.is_truncated {
                break;
            }

            for neighbour in self.wanted_neighbours(&id, direction)? {
                for &onward in self.onward_directions(direction) {
                    let visit = (neighbour.id.clone(), onward);
                    let is_new = ever_queued.insert(visit.clone());
                    if is_new {
                        to_visit.push_back(visit);
                    }
                }
            }
        }
        Ok(())
    }

    /// Adds a strand that is not in the graph yet, or marks the graph as truncated if it is full.
    fn collect_one(&mut self, id: &StrandId) -> Result<()> {
        let is_new = self.collected.insert(id.clone());
        if !is_new {
            return Ok(());
        }
        let Some(strand) = self.view.store.strand(id)? else {
            return Ok(());
        };

        if self.graph.nodes.len() == self.query.max_nodes {
            self.graph.is_truncated = true;
        } else {
            self.graph.add(strand);
        }
        Ok(())
    }

    /// The strands one edge away that belong in the graph. A neighbour with no status is not in the skein, and is left
    /// out.
    fn wanted_neighbours(&self, id: &StrandId, direction: Direction) -> Result<Vec<LinkedStrand>> {
        let mut neighbours = match direction {
            Direction::Dependencies => self.view.store.dependencies(id)?,
            Direction::Dependents => self.view.store.dependents(id)?,
        };
        let wants_closed = self.query.id.is_some() || self.query.include_closed;
        neighbours.retain(|neighbour| match &neighbour.status {
            Some(status) => wants_closed || *status != Status::CLOSED,
            None => false,
        });
        Ok(neighbours)
    }

    /// The directions in which to go on from a strand that was reached by following `came_by`.
    ///
    /// A graph around one strand keeps to the same direction, so it has the dependencies of dependencies, but not their
    /// other dependents. A graph of the whole skein follows both directions from every strand.
    fn onward_directions(&self, came_by: Direction) -> &'static [Direction] {
        if self.query.id.is_none() {
            return &BOTH_DIRECTIONS;
        }
        match came_by {
            Direction::Dependencies => &[Direction::Dependencies],
            Direction::Dependents => &[Direction::Dependents],
        }
    }
}
