//! The page that lists the open epics, each with its progress.

use braid_base::error::Result;
use braid_tracker::ops::View;
use braid_tracker::ops::stats::{Epic, open_epics};
use maud::{Markup, html};

use super::badges::progress_bar;
use crate::web::fields::{Fields, url_with_id};
use crate::web::markup::{empty_state, one_line};
use crate::web::page::{Page, Tab};

/// The Epics page, at `/epics`.
pub(in crate::web) fn page(view: &View<'_>, _query: &Fields) -> Result<Page> {
    let epics = open_epics(view)?;
    let body = html! {
        h1 { "Epics" }
        @if epics.is_empty() {
            (empty_state("No open epics", html! {
                "Create a strand of type epic, and make it the parent of other strands. Its progress then shows here."
            }))
        } @else {
            ul.rows.panel {
                @for epic in &epics { (epic_row(epic)) }
            }
        }
    };
    Ok(Page::new("Epics", Tab::Epics, body))
}

fn epic_row(epic: &Epic) -> Markup {
    html! {
        li.epic #{ "epic-" (epic.id) } {
            div {
                a href=(url_with_id("/strand", &epic.id)) { (one_line(&epic.title)) }
                br;
                code.id { (one_line(&epic.id)) }
            }
            (progress_bar(epic.closed as usize, epic.total as usize))
            a.button href=(Fields::default().with("epic", &epic.id).to_url("/")) { "Board" }
            a.button href=(url_with_id("/graph", &epic.id)) { "Graph" }
        }
    }
}
