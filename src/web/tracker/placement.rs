//! Works out where the boxes and arrows of a [`Cluster`] go, as a [`Placement`].
//!
//! Work flows from left to right, from what comes first to what waits for it. The `layout` library is given only empty
//! boxes and gives back only numbers, so nobody's text passes through it.

use std::collections::HashMap;

use braid_core::{EdgeType, StrandId};
use braid_tracker::ops::graph::{GraphEdge, GraphNode};
use layout::core::base::Orientation;
use layout::core::format::{ClipHandle, RenderBackend};
use layout::core::geometry::{Point, Position};
use layout::core::style::StyleAttr;
use layout::std_shapes::shapes::{Arrow, Element, ShapeKind};
use layout::topo::layout::VisualGraph;

/// The width of a strand's box, in pixels.
pub(super) const BOX_WIDTH: f64 = 208.0;
/// The height of a strand's box, in pixels.
pub(super) const BOX_HEIGHT: f64 = 54.0;
const GAP_BETWEEN_COLUMNS: f64 = 72.0;
const GAP_BETWEEN_ROWS: f64 = 16.0;
/// Whether the library's `bbox` is to count the gaps around a box as part of it.
const INCLUDE_GAPS: bool = false;

/// Strands that are joined to each other by edges, and those edges.
#[derive(Default)]
pub(super) struct Cluster<'a> {
    /// Each is drawn as a box.
    pub nodes: Vec<&'a GraphNode>,
    /// Each is drawn as an arrow. Both of its ends are among `nodes`.
    pub edges: Vec<&'a GraphEdge>,
}

/// Where everything in a cluster is drawn.
pub(super) struct Placement<'a> {
    /// A box for each of the cluster's nodes.
    pub boxes: Vec<PlacedBox<'a>>,
    /// An arrow for each of its edges.
    pub arrows: Vec<PlacedArrow<'a>>,
    /// The rectangle that holds the boxes and the arrows between them.
    pub bounds: Rectangle,
}

/// A strand, and where its box is.
pub(super) struct PlacedBox<'a> {
    /// The strand.
    pub node: &'a GraphNode,
    /// The corner of the box.
    pub top_left: Point,
}

/// An edge, and the route of its arrow.
pub(super) struct PlacedArrow<'a> {
    /// The edge.
    pub edge: &'a GraphEdge,
    /// The centre of the box that the arrow leaves.
    pub tail: Point,
    /// The centre of the box that it points at.
    pub head: Point,
    /// Where it crosses each column between those two, in no set order.
    pub waypoints: Vec<Point>,
}

/// A rectangle, by two of its corners.
pub(super) struct Rectangle {
    /// The corner with the lowest coordinates.
    pub top_left: Point,
    /// The corner with the highest.
    pub bottom_right: Point,
}

impl<'a> Placement<'a> {
    /// Lays a cluster out.
    pub(super) fn of(cluster: &Cluster<'a>) -> Self {
        let mut graph = VisualGraph::new(Orientation::LeftToRight);
        let mut handle_of = HashMap::new();
        for node in &cluster.nodes {
            let handle = graph.add_node(empty_box());
            handle_of.insert(&node.id, handle);
        }
        for (index, edge) in cluster.edges.iter().enumerate() {
            // The library passes `properties` to the recorder, which is how a route is matched with its edge.
            let arrow = Arrow { properties: Some(index.to_string()), ..Arrow::default() };
            let (tail, head) = arrow_ends(edge);
            graph.add_edge(arrow, handle_of[tail], handle_of[head]);
        }

        let mut recorder = RouteRecorder::default();
        let debug_output = false;
        let skip_optimiser = false;
        let skip_layout = false;
        // This places the boxes, and then "draws" the graph on the recorder, which keeps the route of each arrow.
        graph.do_it(debug_output, skip_optimiser, skip_layout, &mut recorder);

        let mut boxes = Vec::new();
        for &node in &cluster.nodes {
            let (top_left, _) = graph.pos(handle_of[&node.id]).bbox(INCLUDE_GAPS);
            boxes.push(PlacedBox { node, top_left });
        }

        let mut arrows = Vec::new();
        for (index, &edge) in cluster.edges.iter().enumerate() {
            let (tail, head) = arrow_ends(edge);
            arrows.push(PlacedArrow {
                edge,
                tail: graph.pos(handle_of[tail]).center(),
                head: graph.pos(handle_of[head]).center(),
                waypoints: recorder.waypoints.remove(&index.to_string()).unwrap_or_default(),
            });
        }

        Self { boxes, arrows, bounds: bounds_of(&graph) }
    }
}

/// The strands at the tail and at the head of an edge's arrow. An arrow points from earlier work to later work.
///
/// Most edges point from the strand that waits to the one that it waits for, so their arrows are reversed. A
/// `parent-child` edge points from the child, which is finished first, so its arrow is not.
fn arrow_ends(edge: &GraphEdge) -> (&StrandId, &StrandId) {
    if edge.r#type == EdgeType::PARENT_CHILD { (&edge.from, &edge.to) } else { (&edge.to, &edge.from) }
}

/// A box with no label, of the size of a strand's box, and with the gaps that the layout must leave around it.
fn empty_box() -> Element {
    let size = Point::new(BOX_WIDTH, BOX_HEIGHT);
    let gaps = Point::new(GAP_BETWEEN_COLUMNS, GAP_BETWEEN_ROWS);
    let mut element = Element::create(ShapeKind::new_box(""), StyleAttr::simple(), Orientation::LeftToRight, size);
    element.pos = Position::new(Point::zero(), size, Point::zero(), gaps);
    element
}

/// The smallest rectangle around a graph's nodes. Those include one that the library adds for each waypoint.
fn bounds_of(graph: &VisualGraph) -> Rectangle {
    let rectangles = graph.iter_nodes().map(|handle| {
        let (top_left, bottom_right) = graph.pos(handle).bbox(INCLUDE_GAPS);
        Rectangle { top_left, bottom_right }
    });
    rectangles.reduce(Rectangle::union).unwrap_or(Rectangle { top_left: Point::zero(), bottom_right: Point::zero() })
}

impl Rectangle {
    /// The smallest rectangle that holds both.
    fn union(self, other: Self) -> Self {
        let left = self.top_left.x.min(other.top_left.x);
        let top = self.top_left.y.min(other.top_left.y);
        let right = self.bottom_right.x.max(other.bottom_right.x);
        let bottom = self.bottom_right.y.max(other.bottom_right.y);
        Self { top_left: Point::new(left, top), bottom_right: Point::new(right, bottom) }
    }
}

/// A back end for the library that draws nothing, and only records the route of each arrow.
#[derive(Default)]
struct RouteRecorder {
    /// Each arrow's waypoints, by the `properties` that it was given.
    waypoints: HashMap<String, Vec<Point>>,
}

impl RenderBackend for RouteRecorder {
    /// Records an arrow's waypoints under its `properties`, which hold the index of its edge.
    ///
    /// The first and last pairs of `path` are the arrow's ends. Each other pair is a curve's control point and a
    /// waypoint.
    fn draw_arrow(
        &mut self,
        path: &[(Point, Point)],
        _is_dashed: bool,
        _has_heads: (bool, bool),
        _style: &StyleAttr,
        properties: Option<String>,
        _label: &str,
    ) {
        if let Some(properties) = properties
            && let [_start, between @ .., _end] = path
        {
            let waypoints = between.iter().map(|(_control_point, waypoint)| *waypoint).collect();
            self.waypoints.insert(properties, waypoints);
        }
    }

    fn draw_rect(&mut self, _: Point, _: Point, _: &StyleAttr, _: Option<String>, _: Option<ClipHandle>) {}

    fn draw_line(&mut self, _: Point, _: Point, _: &StyleAttr, _: Option<String>) {}

    fn draw_circle(&mut self, _: Point, _: Point, _: &StyleAttr, _: Option<String>) {}

    fn draw_text(&mut self, _: Point, _: &str, _: &StyleAttr) {}

    fn create_clip(&mut self, _: Point, _: Point, _: usize) -> ClipHandle {
        0
    }
}
