//! The Dependencies panel of a strand's page: its edges in both directions, and the forms that add and remove them.

use braid_base::error::Result;
use braid_core::{EdgeType, Status, StrandId};
use braid_tracker::ops::View;
use braid_tracker::store::LinkedStrand;
use maud::{Markup, html};

use super::badges::{OTHER_CLASS, progress_bar, status_class};
use crate::web::fields::url_with_id;
use crate::web::markup::{Choice, action_form, hidden_input, one_line, select, text_input};

const MAX_EDGES_PER_GROUP: usize = 200;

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

/// A heading, and a row for each member. A group with no members is left out.
fn edge_group(view: &View<'_>, id: &StrandId, group: Group, members: &[LinkedStrand]) -> Result<Markup> {
    if members.is_empty() {
        return Ok(html! {});
    }

    let heading = match group {
        Group::Dependencies => "Depends on",
        Group::Dependents => "Needed by",
        Group::Children => "Children",
    };
    let rows_left_out = members.len().saturating_sub(MAX_EDGES_PER_GROUP);

    Ok(html! {
        div #(heading.replace(' ', "-")) {
            h3 { (heading) }
            @if group == Group::Children { (progress_of(members)) }
            ul.plain {
                @for member in members.iter().take(MAX_EDGES_PER_GROUP) { (edge_row(view, id, group, member)?) }
            }
            @if rows_left_out > 0 {
                p.quiet { "and " (rows_left_out) " more" }
            }
        }
    })
}

fn progress_of(children: &[LinkedStrand]) -> Markup {
    let closed = children.iter().filter(|child| child.status == Some(Status::CLOSED)).count();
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
    let colour_class = other.status.as_ref().map_or(OTHER_CLASS, status_class);

    Ok(html! {
        li.edge #{ "edge-" (from) ":" (to) ":" (other.edge_type) } {
            span.dot.(colour_class) title=[&other.status] {}
            div {
                a href=(url_with_id("/strand", &other.id)) { (one_line(&title)) }
                br;
                small { (one_line(&other.id)) " · " (one_line(&other.edge_type)) }
            }
            (action_form("/strand/unlink", from, "inline", html! {
                (hidden_input("target", to))
                (hidden_input("type", &other.edge_type))
                button.ghost aria-label={ "Remove the edge from " (from) " to " (to) } { "×" }
            }))
        }
    })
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
