//! The Dependencies panel of a strand's page: its edges in both directions, and the forms that add and remove them.

use std::borrow::Cow;

use braid_base::error::Result;
use braid_core::{EdgeType, Status, StrandId};
use braid_tracker::ops::View;
use braid_tracker::store::LinkedStrand;
use maud::{Markup, html};

use super::badges::{State, progress_bar};
use crate::web::fields::{Fields, url_with_id};
use crate::web::markup::{Choice, action_form, hidden_input, one_line, select, text_input};

const MAX_EDGES_PER_GROUP: usize = 100;

/// How the strands in one part of the panel are related to the page's own strand.
#[derive(Clone, Copy, PartialEq)]
enum Group {
    /// The page's strand has an edge to each of them.
    Dependencies,
    /// Each of them has an edge to the page's strand, of any type but `parent-child`.
    Dependents,
    /// Each of them has a `parent-child` edge to the page's strand.
    Children,
}

/// Lists the edges of the strand `id`, by group.
pub(super) fn edges_panel(view: &View<'_>, id: &StrandId) -> Result<Markup> {
    let dependencies = view.store.dependencies(id)?;
    let is_child = |linked: &LinkedStrand| linked.edge_type == EdgeType::PARENT_CHILD;
    let (children, dependents): (Vec<_>, Vec<_>) = view.store.dependents(id)?.into_iter().partition(is_child);

    Ok(html! {
        section.panel #edges aria-label="Dependencies" {
            h2 { "Dependencies" }
            (edge_group(view, id, Group::Dependencies, &dependencies)?)
            (edge_group(view, id, Group::Dependents, &dependents)?)
            (edge_group(view, id, Group::Children, &children)?)
            (add_edge_form(id))
        }
    })
}

/// A heading, and a row for each member, with the closed ones last. A group with no members is left out.
fn edge_group(view: &View<'_>, id: &StrandId, group: Group, members: &[LinkedStrand]) -> Result<Markup> {
    if members.is_empty() {
        return Ok(html! {});
    }

    let heading = match group {
        Group::Dependencies => "Depends on",
        Group::Dependents => "Needed by",
        Group::Children => "Children",
    };
    let mut rows = Vec::from_iter(members);
    rows.sort_by_key(|member| is_closed(member));
    let left_out = rows.split_off(rows.len().min(MAX_EDGES_PER_GROUP));

    Ok(html! {
        div #(heading.replace(' ', "-")) {
            h3 { (heading) }
            @if group == Group::Children { (progress_of(members)) }
            ul.plain {
                @for member in rows { (edge_row(view, id, group, member)?) }
            }
            @if !left_out.is_empty() { (link_to_the_rest(id, group, &left_out)) }
        }
    })
}

/// Counts the members that have no row, and links to a page that has them.
fn link_to_the_rest(id: &StrandId, group: Group, left_out: &[&LinkedStrand]) -> Markup {
    let url = match group {
        Group::Children => Fields::default().with("epic", id).to_url("/"),
        Group::Dependencies | Group::Dependents => url_with_id("/graph", id),
    };
    let closed_count = left_out.iter().filter(|member| is_closed(member)).count();
    html! { p { a href=(url) { (left_out.len()) " more, " (closed_count) " of them closed" } } }
}

fn is_closed(member: &LinkedStrand) -> bool {
    member.status == Some(Status::CLOSED)
}

fn progress_of(children: &[LinkedStrand]) -> Markup {
    let closed = children.iter().filter(|child| is_closed(child)).count();
    progress_bar(closed, children.len())
}

/// A link to the strand at the other end of an edge, and a button that removes the edge.
fn edge_row(view: &View<'_>, id: &StrandId, group: Group, other: &LinkedStrand) -> Result<Markup> {
    let (from, to) = match group {
        Group::Dependencies => (id, &other.id),
        Group::Dependents | Group::Children => (&other.id, id),
    };
    let title = match view.store.strand(&other.id)? {
        Some(strand) => strand.title,
        None => "deleted".to_owned(),
    };
    let state = State::of(view, &other.id)?;

    Ok(html! {
        li.edge #{ "edge-" (from) ":" (to) ":" (other.edge_type) } {
            span.dot.(state.class) {}
            div {
                a href=(url_with_id("/strand", &other.id)) { (one_line(&title)) }
                br;
                small {
                    b { (state.words) } " · " (one_line(&other.id))
                    @if group != Group::Children { " · " (edge_words(&other.edge_type)) }
                }
            }
            (action_form("/strand/unlink", from, "inline", html! {
                (hidden_input("target", to))
                (hidden_input("type", &other.edge_type))
                button.ghost aria-label={ "Remove the edge from " (from) " to " (to) } { "×" }
            }))
        }
    })
}

/// An edge's type, as the strand that has the edge would name its target.
fn edge_words(edge_type: &EdgeType) -> Cow<'_, str> {
    if *edge_type == EdgeType::PARENT_CHILD { "parent".into() } else { one_line(edge_type) }
}

fn add_edge_form(id: &StrandId) -> Markup {
    let directions = [Choice::new("out", "This depends on the other"), Choice::new("in", "The other depends on this")];
    html! {
        details #link {
            summary { "Add an edge" }
            (action_form("/strand/link", id, "fields", html! {
                (select("Direction", "way", "out", &directions))
                (text_input("The other strand", "target", "", "Its id, or a part of it"))
                (select("Type", "type", "blocks", &Choice::for_each_word(EdgeType::KNOWN)))
                div.actions { button.primary { "Add edge" } }
            }))
        }
    }
}
