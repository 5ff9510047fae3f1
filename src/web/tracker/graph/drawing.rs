//! Draws one cluster of the dependency graph as SVG.

use std::collections::HashSet;

use braid_base::error::Result;
use braid_core::rules::relations::Relations;
use braid_core::{Status, StrandId};
use braid_tracker::ops::View;
use braid_tracker::ops::graph::GraphNode;
use maud::{Markup, html};
use unicode_width::UnicodeWidthChar;

use super::clusters::Cluster;
use super::placement::place;
use super::routing::{BOX_HEIGHT, BOX_WIDTH, Geometry, Route};
use crate::web::fields::url_with_id;
use crate::web::markup::one_line;
use crate::web::tracker::badges::{State, priority_class};

/// How far the stripe in a priority's colour stops short of the top and the bottom of its box.
const STRIPE_INSET: usize = 9;

// How many columns of text fit on each of a box's two lines.
const CAPTION_COLUMNS: usize = 26;
const TITLE_COLUMNS: usize = 25;

const ARROWHEAD: &str = "url(#head)";

/// What the clusters of one page have in common.
pub(super) struct Drawing<'a> {
    view: &'a View<'a>,
    drawn_ids: HashSet<&'a StrandId>,
    /// The strand whose box is highlighted.
    centre: Option<&'a StrandId>,
}

impl<'a> Drawing<'a> {
    pub(super) fn new(view: &'a View<'a>, drawn_ids: &'a [StrandId], centre: Option<&'a StrandId>) -> Self {
        Self { view, drawn_ids: drawn_ids.iter().collect(), centre }
    }

    /// An `<svg>` with a box for each strand and an arrow for each edge.
    pub(super) fn of_cluster(&self, cluster: &Cluster<'_>) -> Result<Markup> {
        let cells = place(cluster.nodes.len(), &cluster.arrows);
        let geometry = Geometry::new(&cells, &cluster.arrows);

        Ok(html! {
            svg width=(geometry.width()) height=(geometry.height()) role="group" aria-label="Linked strands" {
                // The arrowhead, which each arrow refers to by its id.
                marker #head viewBox="0 0 10 10" refX="9" refY="5" markerWidth="6" markerHeight="6"
                    orient="auto-start-reverse" {
                    path d="M0 0L10 5L0 10z" {}
                }
                @for &arrow in &cluster.arrows {
                    @let Route { path, is_reversed } = geometry.route(arrow);
                    path.curve.(arrow.kind.class()) d=(path)
                        marker-start=[is_reversed.then_some(ARROWHEAD)] marker-end=[(!is_reversed).then_some(ARROWHEAD)] {}
                }
                @for (index, node) in cluster.nodes.iter().enumerate() {
                    (self.of_box(node, geometry.left_of(index), geometry.top_of(index))?)
                }
            }
        })
    }

    /// A strand's box, which links to its page. It has the state and id on one line, and the title on the next.
    fn of_box(&self, node: &GraphNode, left: usize, top: usize) -> Result<Markup> {
        let is_closed = node.status == Status::CLOSED;
        let is_centre = self.centre == Some(&node.id);
        let state = State::of(self.view, &node.id)?;

        // Without this count, a strand whose blockers are not drawn would seem to wait for nothing.
        let blockers = self.view.store.open_blockers(&node.id)?;
        let caption = match blockers.iter().filter(|blocker| !self.drawn_ids.contains(blocker)).count() {
            0 => format!("{} · {}", state.words, node.id),
            undrawn => format!("waits for {undrawn} not drawn"),
        };

        Ok(html! {
            a.node.(priority_class(node.priority)).done[is_closed].centre[is_centre] href=(url_with_id("/strand", &node.id)) {
                title { (node.title) }
                g transform={ "translate(" (left) " " (top) ")" } {
                    // In order: the box, the stripe in the priority's colour, the dot in the state's colour, and the two
                    // lines of text. Positions are in pixels from the box's top left corner.
                    rect.box width=(BOX_WIDTH) height=(BOX_HEIGHT) rx="8" {}
                    rect.stripe x="0" y=(STRIPE_INSET) width="3" height=(BOX_HEIGHT - 2 * STRIPE_INSET) rx="1.5" {}
                    circle.dot.(state.class) cx="17" cy="17" r="4" {}
                    text.id x="27" y="21" { (cut_to_width(&caption, CAPTION_COLUMNS)) }
                    text x="13" y="41" { (cut_to_width(&node.title, TITLE_COLUMNS)) }
                }
            }
        })
    }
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
