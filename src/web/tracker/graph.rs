//! The dependency graph, drawn as work flows: from what comes first to what waits for it.
//!
//! The layout library is given empty boxes, and gives back only numbers. All text goes in here.

use std::collections::{BTreeMap, HashMap};

use braid_base::error::Result;
use braid_core::{EdgeType, Status};
use braid_tracker::ops::graph::{GraphEdge, GraphNode, GraphQuery};
use braid_tracker::ops::{Query, View};
use layout::core::base::Orientation;
use layout::core::format::{ClipHandle, RenderBackend};
use layout::core::geometry::{Point, Position};
use layout::core::style::StyleAttr;
use layout::std_shapes::shapes::{self, Element, ShapeKind};
use layout::topo::layout::VisualGraph;
use maud::{Markup, html};
use petgraph::unionfind::UnionFind;
use unicode_width::UnicodeWidthChar;

use super::{priority_class, tone};
use crate::web::form::link;
use crate::web::parts::{empty, plain};
use crate::web::{Form, Page};

/// Past these, a drawing is slow to make and no use to look at.
const MOST_NODES: usize = 120;
const MOST_EDGES: usize = 240;
const WIDTH: f64 = 208.0;
const HEIGHT: f64 = 54.0;

pub fn page(view: &View<'_>, query: &Form) -> Result<Page> {
    let centre = query.filled("id").map(|id| view.resolve(&id)).transpose()?;
    let (id, with_closed) = (centre.as_ref().map(|strand| strand.id.to_string()), query.filled("closed").is_some());
    let mut drawing =
        GraphQuery { id: id.clone(), include_closed: with_closed, max_nodes: MOST_NODES, only_linked: true }
            .answer(view)?;
    let is_cut = drawing.is_truncated || drawing.edges.len() > MOST_EDGES;
    drawing.edges.truncate(MOST_EDGES);

    let numbers: HashMap<_, _> = drawing.nodes.iter().map(|node| &node.id).zip(0..).collect();
    let mut joined = UnionFind::<usize>::new(drawing.nodes.len());
    drawing.edges.iter().for_each(|edge| _ = joined.union(numbers[&edge.from], numbers[&edge.to]));
    let mut clusters = BTreeMap::<_, (Vec<_>, Vec<_>)>::new();
    drawing.nodes.iter().for_each(|node| clusters.entry(joined.find(numbers[&node.id])).or_default().0.push(node));
    drawing.edges.iter().for_each(|edge| clusters.entry(joined.find(numbers[&edge.to])).or_default().1.push(edge));

    let body = html! {
        div.heading {
            h1 { @match &centre { Some(strand) => { "Around " a href=(link("/strand", &strand.id)) { (plain(&strand.title)) } }, None => "Dependency graph" } }
            div.actions {
                span.legend { span.blocks { "comes before" } span.parent { "is part of" } span.informs { "relates to" } }
                @if id.is_some() { a.button href="/graph" { "Whole graph" } }
                @else if with_closed { a.button href="/graph" { "Hide closed" } }
                @else { a.button href="/graph?closed=1" { "Show closed" } }
            }
        }
        @if is_cut { p.note { "This is the most urgent or nearest part. Open a strand's own graph to see what is around it." } }
        @if clusters.is_empty() { (empty("Nothing to draw", html! { "No open strand depends on another. Add edges on a strand's page." })) }
        div #graph .graph { @for (nodes, edges) in clusters.values() { div.cluster { (cluster(view, nodes, edges, id.as_deref())?) } } }
    };
    Ok(Page { title: "Graph".to_owned(), tab: "/graph", body })
}

fn cluster(view: &View<'_>, nodes: &[&GraphNode], edges: &[&GraphEdge], centre: Option<&str>) -> Result<Markup> {
    let (mut graph, mut routes) = (VisualGraph::new(Orientation::LeftToRight), Routes::default());
    let mut place = || {
        let size = Point::new(WIDTH, HEIGHT);
        let mut element = Element::create(ShapeKind::new_box(""), StyleAttr::simple(), Orientation::LeftToRight, size);
        element.pos = Position::new(Point::zero(), size, Point::zero(), Point::new(72.0, 16.0));
        graph.add_node(element)
    };
    let handles: HashMap<_, _> = nodes.iter().map(|node| (&node.id, place())).collect();
    let flow = |edge: &GraphEdge| match &edge.r#type {
        kind if *kind == EdgeType::PARENT_CHILD => ("parent", handles[&edge.from], handles[&edge.to]),
        kind => (if kind.blocks() { "blocks" } else { "informs" }, handles[&edge.to], handles[&edge.from]),
    };
    for (number, (_, from, to)) in edges.iter().copied().map(flow).enumerate() {
        graph.add_edge(shapes::Arrow { properties: Some(number.to_string()), ..Default::default() }, from, to);
    }
    graph.do_it(false, false, false, &mut routes);

    let corners = graph.iter_nodes().map(|handle| graph.pos(handle).bbox(false));
    let span = |(low, high): (Point, Point), (from, to): (Point, Point)| {
        (Point::new(low.x.min(from.x), low.y.min(from.y)), Point::new(high.x.max(to.x), high.y.max(to.y)))
    };
    let (low, high) = corners.reduce(span).unwrap_or((Point::zero(), Point::zero()));
    let (width, height) = ((high.x - low.x + 16.0).ceil(), (high.y - low.y + 16.0).ceil());
    Ok(html! {
        svg width=(width) height=(height) viewBox={ (low.x - 8.0) " " (low.y - 8.0) " " (width) " " (height) } role="group" aria-label="Linked strands" {
            marker #head viewBox="0 0 10 10" refX="9" refY="5" markerWidth="6" markerHeight="6" orient="auto-start-reverse" { path d="M0 0L10 5L0 10z" {} }
            @for (number, (class, from, to)) in edges.iter().copied().map(flow).enumerate() {
                @let between = routes.0.get(&number.to_string()).map_or(&[][..], Vec::as_slice);
                path.curve.(class) d=(curve(graph.pos(from).center(), between, graph.pos(to).center())) marker-end="url(#head)" {}
            }
            @for GraphNode { id, title, status, priority } in nodes {
                @let (corner, _) = graph.pos(handles[id]).bbox(false);
                @let is_waiting = *status == Status::OPEN && !view.store.blockers(id)?.is_empty();
                a.node.(priority_class(*priority)).done[*status == Status::CLOSED].centre[centre == Some(id)] href=(link("/strand", id)) {
                    title { (title) }
                    g transform={ "translate(" (corner.x) " " (corner.y) ")" } {
                        rect.box width=(WIDTH) height=(HEIGHT) rx="8" {}
                        rect.stripe x="0" y="9" width="3" height=(HEIGHT - 18.0) rx="1.5" {}
                        circle.dot.(if is_waiting { "waiting" } else { tone(status) }) cx="17" cy="17" r="4" {}
                        text.id x="27" y="21" { (fitted(&format!("{id} · {}", if is_waiting { "waiting" } else { status }), 26)) }
                        text x="13" y="41" { (fitted(title, 25)) }
                    }
                }
            }
        }
    })
}

fn fitted(text: &str, columns: usize) -> String {
    let (text, mut used) = (plain(text), 0);
    let fits = |c: &char| {
        used += c.width().unwrap_or(1);
        used <= columns
    };
    let start: String = text.chars().take_while(fits).collect();
    if start.len() == text.len() { start } else { format!("{}…", start.trim_end()) }
}

/// From the side of one box to the side of another. It bends only between columns, so it crosses no box.
fn curve(from: Point, between: &[Point], to: Point) -> String {
    let (half, mut between) = ((WIDTH / 2.0).copysign(to.x - from.x), between.to_vec());
    between.sort_by(|one, other| (one.x * half).total_cmp(&(other.x * half)));
    let (mut steps, mut last) = (format!("M{:.0} {:.0}", from.x + half, from.y), from);
    for next in between.into_iter().chain([to]) {
        let middle = (last.x + next.x) / 2.0;
        steps += &format!(
            " H{:.0} C{middle:.0} {:.0} {middle:.0} {y:.0} {:.0} {y:.0}",
            last.x + half,
            last.y,
            next.x - half,
            y = next.y
        );
        last = next;
    }
    steps
}

/// For each edge's number, where it crosses the columns between its ends.
#[derive(Default)]
struct Routes(HashMap<String, Vec<Point>>);

impl RenderBackend for Routes {
    /// After the first, each pair is a control point and a point on the way.
    fn draw_arrow(
        &mut self,
        path: &[(Point, Point)],
        _: bool,
        _: (bool, bool),
        _: &StyleAttr,
        number: Option<String>,
        _: &str,
    ) {
        let between = path.get(1..path.len().saturating_sub(1)).unwrap_or_default();
        self.0.extend(number.map(|number| (number, between.iter().map(|(_, point)| *point).collect())));
    }

    fn draw_rect(&mut self, _: Point, _: Point, _: &StyleAttr, _: Option<String>, _: Option<ClipHandle>) {}
    fn draw_line(&mut self, _: Point, _: Point, _: &StyleAttr, _: Option<String>) {}
    fn draw_circle(&mut self, _: Point, _: Point, _: &StyleAttr, _: Option<String>) {}
    fn draw_text(&mut self, _: Point, _: &str, _: &StyleAttr) {}

    fn create_clip(&mut self, _: Point, _: Point, _: usize) -> ClipHandle {
        0
    }
}
