//! The page of the dependency graph: the whole skein's, or the part around one strand.

use std::collections::{BTreeMap, HashMap};

use braid_base::error::Result;
use braid_core::Strand;
use braid_tracker::ops::graph::{GraphQuery, Subgraph};
use braid_tracker::ops::{Query, View};
use maud::{Markup, html};
use petgraph::unionfind::UnionFind;

use super::drawing::draw_cluster;
use super::placement::Cluster;
use crate::web::fields::{Fields, url_with_id};
use crate::web::markup::{empty_state, one_line};
use crate::web::page::{Page, Tab};

// A larger drawing is slow to make, and too crowded to read.
const MAX_NODES: usize = 120;
const MAX_EDGES: usize = 240;

/// `/graph`. The query may have the `id` of a strand to centre on, or `closed` to include closed strands.
pub(in crate::web) fn page(view: &View<'_>, query: &Fields) -> Result<Page> {
    let centre = match query.non_blank("id") {
        Some(id) => Some(view.resolve(&id)?),
        None => None,
    };
    let centre_id = centre.as_ref().map(|strand| &strand.id);

    let request = GraphQuery {
        id: centre_id.map(ToString::to_string),
        include_closed: query.non_blank("closed").is_some(),
        max_nodes: MAX_NODES,
        only_linked: true,
    };
    let heading = heading(centre.as_ref(), &request);

    let mut graph = request.answer(view)?;
    let is_truncated = graph.is_truncated || graph.edges.len() > MAX_EDGES;
    graph.edges.truncate(MAX_EDGES);
    let clusters = split_into_clusters(&graph);

    let body = html! {
        (heading)
        @if is_truncated {
            p.note { "This is the most urgent or nearest part. Open a strand's own graph to see what is around it." }
        }
        @if clusters.is_empty() {
            (empty_state("Nothing to draw", html! {
                "No open strand depends on another. Add edges on a strand's page."
            }))
        }
        div #graph .graph {
            @for cluster in &clusters {
                div.cluster { (draw_cluster(view, cluster, centre_id)?) }
            }
        }
    };
    Ok(Page::wide("Graph", Tab::Graph, body))
}

/// The title, the legend, and a link to the other view of the graph.
fn heading(centre: Option<&Strand>, request: &GraphQuery) -> Markup {
    html! {
        div.heading {
            @if let Some(strand) = centre {
                h1 { "Around " a href=(url_with_id("/strand", &strand.id)) { (one_line(&strand.title)) } }
            } @else {
                h1 { "Dependency graph" }
            }
            div.actions {
                span.legend {
                    span.blocks { "comes before" }
                    span.parent { "is part of" }
                    span.relates { "relates to" }
                }
                @if centre.is_some() {
                    a.button href="/graph" { "Whole graph" }
                } @else if request.include_closed {
                    a.button href="/graph" { "Hide closed" }
                } @else {
                    a.button href="/graph?closed=1" { "Show closed" }
                }
            }
        }
    }
}

/// Splits a graph into its connected components, so that each can be drawn by itself.
fn split_into_clusters(graph: &Subgraph) -> Vec<Cluster<'_>> {
    let mut index_of = HashMap::new();
    for (index, node) in graph.nodes.iter().enumerate() {
        index_of.insert(&node.id, index);
    }

    let mut components = UnionFind::new(graph.nodes.len());
    for edge in &graph.edges {
        components.union(index_of[&edge.from], index_of[&edge.to]);
    }

    let mut clusters: BTreeMap<usize, Cluster<'_>> = BTreeMap::new();
    for node in &graph.nodes {
        let component = components.find(index_of[&node.id]);
        clusters.entry(component).or_default().nodes.push(node);
    }
    for edge in &graph.edges {
        let component = components.find(index_of[&edge.to]);
        clusters.entry(component).or_default().edges.push(edge);
    }
    clusters.into_values().collect()
}
