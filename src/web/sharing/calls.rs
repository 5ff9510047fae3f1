//! The requests that await approval, and the audit log.

use braid_base::error::Result;
use braid_base::text::json_for_approval;
use braid_share::ops::calls::Stage;
use braid_share::{Node, Status};
use maud::{Markup, html};

use super::stopped_note;
use crate::web::form::link;
use crate::web::parts::{button, empty, plain, when};
use crate::web::{Form, Page, WebServer};

const MOST_REQUESTS: usize = 50;
const AUDIT_PAGE: usize = 200;

pub fn requests(_: &WebServer, node: &Node, _: &Form) -> Result<Page> {
    let open = node.open_requests(MOST_REQUESTS)?;
    let body = html! {
        h1 { "Requests" }
        (stopped_note(node))
        div.stack #requests {
            @if open.is_empty() { (empty("Nothing awaits you", html! { "A call to a tool in ask mode waits here. Those that have ended are in the " a href="/audit" { "audit log" } "." })) }
            @for request in &open {
                article.panel #(request.id) {
                    div.heading {
                        p { b { (plain(&request.from)) } " asks to run " a href=(link("/capability", &request.capability)) { code { (plain(&request.tool)) } } }
                        p.meta { code.id { (request.id) } (when(&request.at)) }
                    }
                    pre.arguments { (json_for_approval(&request.arguments.clone().unwrap_or_default())) }
                    div.actions {
                        @if request.stage.is_some_and(Stage::is_undecided) {
                            (button("/request/approve", &request.id, "primary", "Approve")) (button("/request/deny", &request.id, "", "Deny"))
                        } @else {
                            span.tag { (request.status_with_stage()) }
                        }
                    }
                }
            }
        }
    };
    Ok(Page { title: "Requests".to_owned(), tab: "/requests", body })
}

pub fn audit(_: &WebServer, node: &Node, query: &Form) -> Result<Page> {
    let most = query.get("last").parse().unwrap_or(AUDIT_PAGE);
    let entries = node.audit(most)?;
    let body = html! {
        h1 { "Audit log" }
        @if entries.is_empty() {
            (empty("No calls yet", html! { "Each call to a tool that you share is listed here, without its arguments or result." }))
        } @else {
            div.panel.scroll {
                table {
                    thead { tr { th { "When" } th { "Who" } th { "Tool" } th { "Outcome" } th { "Request" } } }
                    tbody {
                        @for entry in entries.iter().rev() {
                            tr #(entry.request) {
                                td { (when(&entry.at)) } td { (plain(&entry.from)) } td { (plain(&entry.tool)) }
                                td { (outcome(entry.status)) } td { code.id { (entry.request) } }
                            }
                        }
                    }
                }
            }
            @if entries.len() == most { p { a href=(query.with("last", most.saturating_mul(2)).link("/audit")) { "Show more" } } }
        }
    };
    Ok(Page { title: "Audit log".to_owned(), tab: "/audit", body })
}

fn outcome(status: Status) -> Markup {
    let tone = match status {
        Status::Done => "good",
        Status::Pending => "",
        Status::Failed | Status::Unknown | Status::PinMismatch => "bad",
        _ => "warn",
    };
    html! { span.tag.(tone) { (status.to_string().replace('_', " ")) } }
}
