//! Draws one cluster of the dependency graph as SVG. A cluster is a set of strands that edges join to each other.

use braid_base::error::Result;
use braid_core::{EdgeType, Status, StrandId};
use braid_tracker::ops::View;
use maud::{Markup, html};
use unicode_width::UnicodeWidthChar;

use super::badges::{WAITING_CLASS, priority_class, status_class};
use super::placement::{BOX_HEIGHT, BOX_WIDTH, Cluster, PlacedArrow, PlacedBox, Placement, Rectangle};
use crate::web::fields::url_with_id;
use crate::web::markup::one_line;

/// The space around a drawing, in pixels.
const MARGIN: f64 = 8.0;
/// How far the stripe in a priority's colour stops short of the top and the bottom of its box.
const STRIPE_INSET: f64 = 9.0;

// How many columns of text fit on each of a box's two lines.
const CAPTION_COLUMNS: usize = 26;
const TITLE_COLUMNS: usize = 25;

/// An `<svg>` with a box for each strand and an arrow for each edge. The box of `centre` is highlighted.
pub(super) fn draw_cluster(view: &View<'_>, cluster: &Cluster<'_>, centre: Option<&StrandId>) -> Result<Markup> {
    let placement = Placement::of(cluster);

    let Rectangle { top_left, bottom_right } = placement.bounds;
    let width = (bottom_right.x - top_left.x + 2.0 * MARGIN).ceil();
    let height = (bottom_right.y - top_left.y + 2.0 * MARGIN).ceil();
    let view_box = html! { (top_left.x - MARGIN) " " (top_left.y - MARGIN) " " (width) " " (height) };

    Ok(html! {
        svg width=(width) height=(height) viewBox=(view_box) role="group" aria-label="Linked strands" {
            // The arrowhead, which each arrow refers to by its id.
            marker #head viewBox="0 0 10 10" refX="9" refY="5" markerWidth="6" markerHeight="6"
                orient="auto-start-reverse" {
                path d="M0 0L10 5L0 10z" {}
            }
            @for arrow in &placement.arrows {
                path.curve.(arrow_class(&arrow.edge.r#type)) d=(arrow_path(arrow)) marker-end="url(#head)" {}
            }
            @for placed_box in &placement.boxes { (draw_box(view, placed_box, centre)?) }
        }
    })
}

/// A strand's box, which links to its page. It has the id and status on one line, and the title on the next.
fn draw_box(view: &View<'_>, placed_box: &PlacedBox<'_>, centre: Option<&StrandId>) -> Result<Markup> {
    let PlacedBox { node, top_left } = placed_box;
    let is_closed = node.status == Status::CLOSED;
    let is_centre = centre == Some(&node.id);
    let is_waiting = node.status == Status::OPEN && !view.store.blockers(&node.id)?.is_empty();

    let colour_class = if is_waiting { WAITING_CLASS } else { status_class(&node.status) };
    let state: &str = if is_waiting { "waiting" } else { &node.status };
    let caption = format!("{} · {state}", node.id);
    let url = url_with_id("/strand", &node.id);

    Ok(html! {
        a.node.(priority_class(node.priority)).done[is_closed].centre[is_centre] href=(url) {
            title { (node.title) }
            g transform={ "translate(" (top_left.x) " " (top_left.y) ")" } {
                // In order: the box, the stripe in the priority's colour, the dot in the status's colour, and the two
                // lines of text. Positions are in pixels from the box's top left corner.
                rect.box width=(BOX_WIDTH) height=(BOX_HEIGHT) rx="8" {}
                rect.stripe x="0" y=(STRIPE_INSET) width="3" height=(BOX_HEIGHT - 2.0 * STRIPE_INSET) rx="1.5" {}
                circle.dot.(colour_class) cx="17" cy="17" r="4" {}
                text.id x="27" y="21" { (cut_to_width(&caption, CAPTION_COLUMNS)) }
                text x="13" y="41" { (cut_to_width(&node.title, TITLE_COLUMNS)) }
            }
        }
    })
}

/// Text as one line, cut with an ellipsis if it is wider than `max_columns`. SVG cannot cut text itself.
fn cut_to_width(text: &str, max_columns: usize) -> String {
    let line = one_line(text);
    let mut columns = 0;
    for (offset, character) in line.char_indices() {
        columns += character.width().unwrap_or(1);
        if columns > max_columns {
            return format!("{}…", line[..offset].trim_end());
        }
    }
    line.into_owned()
}

/// The CSS class of an arrow in the graph. The legend uses the same classes.
fn arrow_class(edge_type: &EdgeType) -> &'static str {
    if *edge_type == EdgeType::PARENT_CHILD {
        "parent"
    } else if edge_type.blocks() {
        "blocks"
    } else {
        "relates"
    }
}

/// The SVG path of an arrow, from the side of one box to the side of another.
///
/// It is level across each column and bends only in the gaps between them, so it crosses no box.
fn arrow_path(arrow: &PlacedArrow<'_>) -> String {
    // This is 1 for an arrow that points right. It is -1 for one that points left, as one in a cycle must.
    let direction = (arrow.head.x - arrow.tail.x).signum();
    let half_column = direction * BOX_WIDTH / 2.0;

    // The points that the arrow passes after its tail, in the order in which it reaches them.
    let mut stops = arrow.waypoints.clone();
    stops.sort_by(|one, other| (direction * one.x).total_cmp(&(direction * other.x)));
    stops.push(arrow.head);

    // In an SVG path, `M` moves to a point, `H` draws a horizontal line, and `C` draws a curve.
    let mut path = format!("M{:.0} {:.0}", arrow.tail.x + half_column, arrow.tail.y);
    let mut previous = arrow.tail;
    for next in stops {
        let gap_start = previous.x + half_column;
        let gap_middle = (previous.x + next.x) / 2.0;
        let gap_end = next.x - half_column;
        let from_y = previous.y;
        let to_y = next.y;

        // A level line to the edge of the column, and then an S-shaped curve across the gap.
        path += &format!(" H{gap_start:.0}");
        path += &format!(" C{gap_middle:.0} {from_y:.0} {gap_middle:.0} {to_y:.0} {gap_end:.0} {to_y:.0}");
        previous = next;
    }
    path
}
