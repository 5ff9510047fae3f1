//! The Requests page, which has the calls to this node's tools that have not ended, and the actions that decide them.

use braid_base::error::{Result, UserError};
use braid_base::text::json_for_approval;
use braid_share::ops::calls::{RequestView, Stage, tool_and_server};
use braid_share::{Node, Status};
use maud::{Markup, html};
use serde_json::Value;

use super::badges::node_notes;
use crate::web::action::ActionOutcome;
use crate::web::fields::{Fields, url_with_id};
use crate::web::markup::{ButtonStyle, action_button, action_form, empty_state, one_line, relative_time};
use crate::web::page::{Page, Tab};
use crate::web::server::WebServer;

const MAX_REQUESTS: usize = 50;

/// The Requests page, at `/requests`.
pub(in crate::web) fn page(server: &WebServer, _query: &Fields) -> Result<Page> {
    let node = server.node()?;
    let requests = node.open_requests(MAX_REQUESTS)?;

    let body = html! {
        h1 { "Requests" }
        (node_notes(server)?)
        div.stack #requests {
            @if requests.is_empty() {
                (empty_state("Nothing awaits you", html! {
                    "A call to a tool in ask mode waits here. Those that have ended are in the "
                    a href="/audit" { "audit log" } "."
                }))
            }
            @for request in &requests { (request_panel(&node, request)) }
        }
    };
    Ok(Page::new("Requests", Tab::Requests, body))
}

/// Who asks to run which tool, with all of the arguments, so that the owner sees what they would approve.
fn request_panel(node: &Node, request: &RequestView) -> Markup {
    let arguments = request.arguments.as_ref().unwrap_or(&Value::Null);
    let awaits_decision = request.stage.is_some_and(Stage::is_undecided);
    // This fails only for a request that has just been decided elsewhere, which the next refresh will show.
    let obstacle = node.obstacle_to_request(&request.id).unwrap_or_default();
    html! {
        article.panel #(request.id) data-gap={ (one_line(&request.from)) "'s call to " (one_line(&request.tool)) " no longer waits" } {
            div.heading {
                p {
                    b { (one_line(&request.from)) } " asks to run "
                    a href=(url_with_id("/capability", &request.capability)) {
                        code { (one_line(&tool_and_server(&request.tool, &request.server))) }
                    }
                }
                p.meta {
                    code.id { (request.id) }
                    (relative_time(&request.at))
                }
            }
            pre.arguments { (json_for_approval(arguments)) }
            @if let Some(obstacle) = &obstacle { p.note { "This call cannot run now: " (one_line(obstacle)) "." } }
            div.actions {
                @if !awaits_decision {
                    span.tag { (request.status_with_stage()) }
                } @else if obstacle.is_none() {
                    (action_button("/request/approve", &request.id, ButtonStyle::Primary, "Approve"))
                }
                // An approval can be taken back until the call starts.
                @if awaits_decision || request.stage == Some(Stage::Approved) {
                    (action_form("/request/deny", &request.id, "line deny", html! {
                        button { "Deny" }
                        input name="reason" aria-label="Reason" placeholder="A reason for the caller, if you deny it";
                    }))
                }
            }
        }
    }
}

/// Lets a call that awaits approval run, and says what came of it.
pub(in crate::web) fn approve(server: &WebServer, form: &Fields) -> Result<ActionOutcome> {
    let node = server.node()?;
    if let Some(obstacle) = node.obstacle_to_request(form.text("id"))? {
        return Err(UserError::new(format!("it was not approved, since it cannot run: {obstacle}")));
    }
    let id = node.approve(form.text("id"))?;
    let request = server.mailer()?.wait_after_decision(&id)?;

    let reason = request.server_failure.or(request.reason).unwrap_or_default();
    match request.status {
        Status::Done => Ok(ActionOutcome::new("Approved, and it ran")),
        Status::Pending if node.is_running() => Ok(ActionOutcome::new("Approved. It has not finished yet")),
        Status::Pending => Ok(ActionOutcome::new("Approved. It will run once this node is running")),
        Status::Failed | Status::Unknown => Err(UserError::new(format!("the call was approved, and failed: {reason}"))),
        _ => Err(UserError::new(format!("the call did not run: {reason}"))),
    }
}

/// Refuses a call that awaits approval.
pub(in crate::web) fn deny(server: &WebServer, form: &Fields) -> Result<ActionOutcome> {
    server.node()?.deny(form.text("id"), Some(form.text("reason")))?;
    Ok(ActionOutcome::new("Denied"))
}
