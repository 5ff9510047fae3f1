//! Splits a graph into [`Cluster`]s, each of which is drawn by itself.

use std::collections::HashMap;

use braid_core::EdgeType;
use braid_tracker::ops::graph::{GraphNode, Subgraph};
use petgraph::unionfind::UnionFind;

/// Strands that are joined to each other by edges, and those edges.
#[derive(Default)]
pub(super) struct Cluster<'a> {
    /// Each is drawn as a box. The one that matters most is first.
    pub nodes: Vec<&'a GraphNode>,
    pub arrows: Vec<Arrow>,
}

/// An edge as it is drawn, from earlier work to later work. Its ends are indexes into its cluster's nodes.
#[derive(Clone, Copy)]
pub(super) struct Arrow {
    pub tail: usize,
    pub head: usize,
    pub kind: ArrowKind,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum ArrowKind {
    Blocks,
    Parent,
    Relates,
}

impl ArrowKind {
    fn of(edge_type: &EdgeType) -> Self {
        if *edge_type == EdgeType::PARENT_CHILD {
            Self::Parent
        } else if edge_type.blocks() {
            Self::Blocks
        } else {
            Self::Relates
        }
    }

    /// The CSS class of its arrows. The legend uses the same classes.
    pub(super) fn class(self) -> &'static str {
        match self {
            Self::Blocks => "blocks",
            Self::Parent => "parent",
            Self::Relates => "relates",
        }
    }
}

/// The connected components of a graph, in the order of their first nodes.
pub(super) fn split_into_clusters(graph: &Subgraph) -> Vec<Cluster<'_>> {
    let index_of: HashMap<_, _> = graph.nodes.iter().enumerate().map(|(index, node)| (&node.id, index)).collect();
    let mut components = UnionFind::new(graph.nodes.len());
    for edge in &graph.edges {
        components.union(index_of[&edge.from], index_of[&edge.to]);
    }

    let mut clusters: Vec<Cluster<'_>> = Vec::new();
    let mut cluster_of_component = HashMap::new();
    // For each node of the graph, its cluster and its index in that cluster.
    let mut places = Vec::new();
    for (index, node) in graph.nodes.iter().enumerate() {
        let cluster = *cluster_of_component.entry(components.find(index)).or_insert(clusters.len());
        if cluster == clusters.len() {
            clusters.push(Cluster::default());
        }
        places.push((cluster, clusters[cluster].nodes.len()));
        clusters[cluster].nodes.push(node);
    }

    for edge in &graph.edges {
        let (cluster, source) = places[index_of[&edge.from]];
        let (_, target) = places[index_of[&edge.to]];
        let kind = ArrowKind::of(&edge.r#type);
        // Most edges point from the strand that waits to the one that it waits for, so their arrows are reversed. A
        // `parent-child` edge points from the child, which is finished first, so its arrow is not.
        let (tail, head) = if kind == ArrowKind::Parent { (source, target) } else { (target, source) };
        clusters[cluster].arrows.push(Arrow { tail, head, kind });
    }
    clusters
}
