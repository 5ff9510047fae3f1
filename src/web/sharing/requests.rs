//! The Requests page: the calls to this node's tools that have not ended, with buttons to approve or deny them.

use braid_base::error::Result;
use braid_base::text::json_for_approval;
use braid_share::ops::calls::{RequestView, Stage};
use maud::{Markup, html};
use serde_json::Value;

use super::badges::note_if_stopped;
use crate::web::fields::{Fields, url_with_id};
use crate::web::markup::{ButtonStyle, action_button, empty_state, one_line, relative_time};
use crate::web::page::{Page, Tab};
use crate::web::server::WebServer;

const MAX_REQUESTS: usize = 50;

/// The Requests page, at `/requests`.
pub(in crate::web) fn page(server: &WebServer, _query: &Fields) -> Result<Page> {
    let node = server.node()?;
    let requests = node.open_requests(MAX_REQUESTS)?;

    let body = html! {
        h1 { "Requests" }
        (note_if_stopped(&node))
        div.stack #requests {
            @if requests.is_empty() {
                (empty_state("Nothing awaits you", html! {
                    "A call to a tool in ask mode waits here. Those that have ended are in the "
                    a href="/audit" { "audit log" } "."
                }))
            }
            @for request in &requests { (request_panel(request)) }
        }
    };
    Ok(Page::new("Requests", Tab::Requests, body))
}

/// Who asks to run which tool, with all of the arguments, so that the owner sees what they would approve.
fn request_panel(request: &RequestView) -> Markup {
    let arguments = request.arguments.as_ref().unwrap_or(&Value::Null);
    let awaits_decision = request.stage.is_some_and(Stage::is_undecided);
    html! {
        article.panel #(request.id) {
            div.heading {
                p {
                    b { (one_line(&request.from)) } " asks to run "
                    a href=(url_with_id("/capability", &request.capability)) { code { (one_line(&request.tool)) } }
                }
                p.meta {
                    code.id { (request.id) }
                    (relative_time(&request.at))
                }
            }
            pre.arguments { (json_for_approval(arguments)) }
            div.actions {
                @if awaits_decision {
                    (action_button("/request/approve", &request.id, ButtonStyle::Primary, "Approve"))
                    (action_button("/request/deny", &request.id, ButtonStyle::Plain, "Deny"))
                } @else {
                    span.tag { (request.status_with_stage()) }
                }
            }
        }
    }
}
