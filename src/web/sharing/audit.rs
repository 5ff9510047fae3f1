//! The audit log's page: the latest calls to this node's tools, and how each ended.

use braid_base::error::Result;
use braid_share::Status;
use braid_share::ops::calls::{AuditEntry, tool_and_server};
use maud::{Markup, html};

use crate::web::fields::Fields;
use crate::web::markup::{empty_state, one_line, relative_time};
use crate::web::page::{Page, Tab};
use crate::web::server::WebServer;

const DEFAULT_ENTRY_LIMIT: usize = 200;

/// `/audit`. The query's `last` says how many entries to show.
pub(in crate::web) fn page(server: &WebServer, query: &Fields) -> Result<Page> {
    let limit = query.text("last").parse().unwrap_or(DEFAULT_ENTRY_LIMIT);
    let entries = server.node()?.audit(limit)?;
    let may_have_more = entries.len() == limit;

    let body = html! {
        h1 { "Audit log" }
        @if entries.is_empty() {
            (empty_state("No calls yet", html! {
                "Each call to a tool that you share is listed here, without its arguments or result."
            }))
        } @else {
            (entry_table(&entries))
            @if may_have_more {
                @let doubled_limit = limit.saturating_mul(2);
                @let url = query.with("last", doubled_limit).to_url("/audit");
                p { a href=(url) { "Show more" } }
            }
        }
    };
    Ok(Page::new("Audit log", Tab::Audit, body))
}

/// The entries, which come oldest first, in a table with the newest at the top.
fn entry_table(entries: &[AuditEntry]) -> Markup {
    html! {
        div.panel.scroll {
            table.audit {
                thead {
                    tr { th { "When" } th { "Who" } th { "Tool" } th { "Outcome" } th { "Request" } }
                }
                tbody {
                    @for entry in entries.iter().rev() {
                        tr #(entry.request) {
                            td { (relative_time(&entry.at)) }
                            td { (one_line(&entry.from)) }
                            td { (one_line(&tool_and_server(&entry.tool, &entry.server))) }
                            td.outcome {
                                (status_tag(entry.status))
                                @if let Some(reason) = &entry.reason { " " small { (one_line(reason)) } }
                            }
                            td { code.id { (entry.request) } }
                        }
                    }
                }
            }
        }
    }
}

fn status_tag(status: Status) -> Markup {
    let colour_class = match status {
        Status::Done => "good",
        Status::Pending => "",
        Status::Failed | Status::Unknown | Status::PinMismatch => "bad",
        _ => "warn",
    };
    let words = status.to_string().replace('_', " ");
    html! { span.tag.(colour_class) { (words) } }
}
