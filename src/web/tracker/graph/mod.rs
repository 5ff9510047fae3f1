//! The page of the dependency graph: the whole skein's, or the part around one strand.
//!
//! [`clusters`] splits the strands of one page into groups that edges join. For each, [`placement`] puts the strands in
//! a grid, [`routing`] finds a way for each arrow, and [`drawing`] writes the SVG. Each step takes time in proportion to
//! the strands and edges, whatever shape they make.

mod clusters;
mod drawing;
mod placement;
mod routing;

use std::collections::HashMap;

use braid_base::error::{Result, counted};
use braid_core::{Status, Strand};
use braid_tracker::ops::View;
use braid_tracker::ops::graph::{MAX_COUNTED, Outline, RootBlocker, Subgraph};
use maud::{Markup, html};

use super::badges::State;
use super::survey::Survey;
use crate::web::fields::{Fields, url_with_id};
use crate::web::markup::{empty_state, one_line};
use crate::web::page::{Page, Tab};
use clusters::split_into_clusters;
use drawing::Drawing;

// A larger drawing is too crowded to read.
const STRANDS_PER_PAGE: usize = 120;
const MAX_EDGES: usize = 480;
const MAX_ROOT_BLOCKERS_LISTED: usize = 10;

/// `/graph`. The query may have the `id` of a strand to centre on, `closed` to say whether to draw closed strands, and
/// the number of a `page`.
pub(in crate::web) fn page(view: &View<'_>, survey: &Survey, query: &Fields) -> Result<Page> {
    let centre = match query.non_blank("id") {
        Some(id) => Some(view.resolve(&id)?),
        None => None,
    };
    let centre_id = centre.as_ref().map(|strand| &strand.id);
    let shows_closed = query.non_blank("closed").map_or(centre.is_some(), |choice| choice != "0");
    let outline = match centre_id {
        Some(id) => Outline::around(view, id, shows_closed)?,
        None => Outline::of_skein(view, shows_closed)?,
    };

    let slice = Slice::of(&outline, query);
    let mut ids = outline.strands[slice.start..slice.end].to_vec();
    if let Some(id) = centre_id.filter(|id| !ids.contains(id)) {
        ids.insert(0, id.clone());
    }
    let mut graph = Subgraph::of(view, &ids)?;
    let edges_left_out = keep_main_edges(&mut graph);
    let drawing = Drawing::new(view, &ids, centre_id);

    let body = html! {
        (heading(centre.as_ref(), query, shows_closed))
        (survey.cycle_notices())
        (slice.note(&outline, query))
        @if centre.is_none() && !ids.is_empty() { (note_of_unlinked(view, &outline)?) }
        @if edges_left_out > 0 {
            p.note { "To keep it readable, it leaves out " (counted(edges_left_out, "edge")) ". A strand's page lists its own." }
        }
        @if ids.is_empty() {
            (empty_state("Nothing to draw", html! { "No open strand depends on another. Add edges on a strand's page." }))
        }
        div.graph-page {
            @if !outline.root_blockers.is_empty() { (root_blockers_panel(view, &outline.root_blockers)?) }
            div #graph .graph {
                @for cluster in &split_into_clusters(&graph) {
                    div.cluster #{ "cluster-" (cluster.nodes[0].id) } { (drawing.of_cluster(cluster)?) }
                }
            }
        }
    };
    Ok(Page::wide("Graph", Tab::Graph, body))
}

/// The part of an outline's strands that one page draws.
struct Slice {
    /// Counted from 0.
    page_number: usize,
    start: usize,
    end: usize,
}

impl Slice {
    /// The page that the query names, or the last if there are fewer.
    fn of(outline: &Outline, query: &Fields) -> Self {
        let last_page = outline.strands.len().saturating_sub(1) / STRANDS_PER_PAGE;
        let page_number = query.text("page").parse().unwrap_or(0).min(last_page);
        let start = page_number * STRANDS_PER_PAGE;
        Self { page_number, start, end: outline.strands.len().min(start + STRANDS_PER_PAGE) }
    }

    /// Says how many strands are on other pages, and links to those. It is empty if there is only one page.
    fn note(&self, outline: &Outline, query: &Fields) -> Markup {
        let total = outline.strands.len();
        let left_out = total - (self.end - self.start);
        let open_drawn = outline.leading_count.clamp(self.start, self.end) - self.start;
        let open_left_out = outline.leading_count - open_drawn;
        let url_of_page = |number: usize| query.with("page", number).to_url("/graph");

        html! {
            @if left_out > 0 {
                div #left-out .note.actions {
                    span {
                        "Strands " (self.start + 1) " to " (self.end) " of " (total) ", open work first. "
                        "Other pages have " (open_left_out) " open and " (left_out - open_left_out) " closed."
                    }
                    @if self.start > 0 { a.button href=(url_of_page(self.page_number - 1)) { "Previous" } }
                    @if self.end < total { a.button href=(url_of_page(self.page_number + 1)) { "Next" } }
                }
            }
        }
    }
}

/// Says how many unclosed strands are on no page of the whole graph.
fn note_of_unlinked(view: &View<'_>, outline: &Outline) -> Result<Markup> {
    let totals = view.store.status_totals_at(view.now)?;
    let unclosed: usize = totals.iter().filter(|total| total.status != Status::CLOSED).map(|total| total.count).sum();
    let unlinked = unclosed.saturating_sub(outline.leading_count);
    Ok(html! {
        @if unlinked > 0 {
            p #unlinked .quiet {
                "It leaves out " (counted(unlinked, "open strand")) " with no edge to draw. "
                a href="/" { "The board has them all." }
            }
        }
    })
}

/// Leaves no more than [`MAX_EDGES`], and returns how many it took out. Blocking edges are the last to go, and of those,
/// each strand's first.
fn keep_main_edges(graph: &mut Subgraph) -> usize {
    let mut counts_so_far = HashMap::new();
    let mut ranked = Vec::new();
    for edge in graph.edges.drain(..) {
        let blocks = edge.r#type.blocks();
        let count: &mut usize = counts_so_far.entry((edge.from.clone(), blocks)).or_default();
        *count += 1;
        ranked.push((!blocks, *count, edge));
    }
    ranked.sort_by_key(|(is_minor, count, _)| (*is_minor, *count));

    let left_out = ranked.len().saturating_sub(MAX_EDGES);
    graph.edges.extend(ranked.into_iter().take(MAX_EDGES).map(|(_, _, edge)| edge));
    left_out
}

/// The title, the legend, and links to the other views of the graph.
fn heading(centre: Option<&Strand>, query: &Fields, shows_closed: bool) -> Markup {
    let url_of_other_choice = query.with("closed", u8::from(!shows_closed)).with("page", "").to_url("/graph");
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
                a.button href=(url_of_other_choice) { @if shows_closed { "Hide closed" } @else { "Show closed" } }
                @if centre.is_some() { a.button href="/graph" { "Whole graph" } }
            }
        }
    }
}

fn root_blockers_panel(view: &View<'_>, roots: &[RootBlocker]) -> Result<Markup> {
    let left_out = roots.len().saturating_sub(MAX_ROOT_BLOCKERS_LISTED);
    Ok(html! {
        section.panel #roots aria-label="Unblock first" {
            h2 { "Unblock first" }
            ol.rows {
                @for root in roots.iter().take(MAX_ROOT_BLOCKERS_LISTED) { (root_blocker_row(view, root)?) }
            }
            @if left_out > 0 { p.quiet { "And " (left_out) " more. The drawing and its later pages go on in this order." } }
        }
    })
}

fn root_blocker_row(view: &View<'_>, root: &RootBlocker) -> Result<Markup> {
    let title = view.resolve(&root.id)?.title;
    Ok(html! {
        li #{ "root-" (root.id) } {
            div {
                a href=(url_with_id("/strand", &root.id)) { (one_line(&title)) }
                p.meta {
                    (State::of(view, &root.id)?.badge())
                    span {
                        "holds up " (root.waiting) @if root.waiting == MAX_COUNTED { " or more" }
                        ", frees " (root.ready_at_once) " at once"
                    }
                }
            }
        }
    })
}
