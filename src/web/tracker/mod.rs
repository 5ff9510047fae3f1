//! The pages of a skein.

mod board;
mod edit;
mod graph;
mod history;
mod strand;

use braid_base::error::Result;
use braid_core::Status;
use braid_tracker::ops::{View, WithWarnings, stats};
use maud::{Markup, html};

use super::form::link;
use super::parts::{empty, plain};
use super::{Form, Page, WebServer};
pub(super) use edit::act;

const PRIORITIES: [(&str, &str); 5] =
    [("0", "P0 critical"), ("1", "P1 high"), ("2", "P2 normal"), ("3", "P3 low"), ("4", "P4 backlog")];

pub(super) fn page(ui: &WebServer, path: &str, form: &Form) -> Option<Result<Page>> {
    let page = match path {
        "/" => board::page,
        "/strand" => strand::page,
        "/new" => edit::new_page,
        "/edit" => edit::edit_page,
        "/history" => history::page,
        "/graph" => graph::page,
        "/epics" => epics,
        _ => return None,
    };
    Some(ui.session().and_then(|session| session.read_with_warnings(|view| page(view, form))).map(with_warnings))
}

fn with_warnings(WithWarnings { result: page, warnings }: WithWarnings<Page>) -> Page {
    let body = html! {
        @for warning in &warnings { p.note role="status" { (plain(warning)) } }
        (page.body)
    };
    Page { body, ..page }
}

fn epics(view: &View<'_>, _: &Form) -> Result<Page> {
    let epics = stats::open_epics(view)?;
    let body = html! {
        h1 { "Epics" }
        @if epics.is_empty() {
            (empty("No open epics", html! { "An epic is a strand of that type. Give others it as their parent, and its progress shows here." }))
        } @else {
            ul.rows.panel {
                @for epic in &epics {
                    li.epic {
                        div { a href=(link("/strand", &epic.id)) { (plain(&epic.title)) } br; code.id { (epic.id) } }
                        (progress(epic.closed as usize, epic.total as usize))
                        a.button href=(link("/graph", &epic.id)) { "Graph" }
                    }
                }
            }
        }
    };
    Ok(Page { title: "Epics".to_owned(), tab: "/epics", body })
}

fn progress(closed: usize, total: usize) -> Markup {
    html! { label.progress { progress value=(closed) max=(total.max(1)) {} span { (closed) " of " (total) " closed" } } }
}

/// The class that gives a status its colour.
fn tone(status: &Status) -> &str {
    if status.warning_if_unknown().is_none() { status } else { "other" }
}

fn status_badge(status: &Status) -> Markup {
    html! { span.status.(tone(status)) { (plain(&status.replace('_', " "))) } }
}

fn priority_class(priority: i64) -> String {
    format!("p{}", priority.clamp(0, 4))
}
