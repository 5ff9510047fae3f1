//! The pages of a node.

mod actions;
mod calls;
mod people;
mod setup;

use braid_base::error::{FailureKind, Result};
use braid_base::text::shortened;
use braid_share::ops::capabilities::CapabilityView;
use braid_share::{Mode, Node};
use maud::{Markup, html};

use super::form::link;
use super::parts::{empty, form, input, plain};
use super::{Form, Page, WebServer};
pub(super) use actions::act;

pub(super) fn page(ui: &WebServer, path: &str, form: &Form) -> Option<Result<Page>> {
    let page = match path {
        "/capabilities" => capabilities,
        "/capability" => setup::page,
        "/requests" => calls::requests,
        "/audit" => calls::audit,
        "/contacts" => people::contacts,
        _ => return None,
    };
    Some(match ui.node() {
        Err(error) if error.kind == FailureKind::NotFound => Ok(people::welcome()),
        node => node.and_then(|node| page(ui, &node, form)),
    })
}

fn capabilities(_: &WebServer, node: &Node, _: &Form) -> Result<Page> {
    let (own, offers) = (node.capabilities()?, node.offers()?);
    let body = html! {
        h1 { "Sharing" }
        (stopped_note(node))
        div.columns {
            div.stack {
                section.panel #own aria-label="Your capabilities" {
                    h2 { "Your capabilities" }
                    @if own.is_empty() { (empty("Nothing is shared yet", html! { "Connect an MCP server, then choose which of its tools others may call." })) }
                    ul.rows {
                        @for one in &own {
                            li #(one.id) {
                                div { a href=(link("/capability", &one.id)) { (plain(&one.name)) } br; code.id { (one.id) } }
                                span.tags { (badges(one)) }
                            }
                        }
                    }
                }
                section.panel #offers aria-label="Offered to you" {
                    h2 { "Offered to you" }
                    @if offers.is_empty() { p.quiet { "Nothing yet. What your contacts share appears here, and in " code { "braid mcp --shared" } "." } }
                    ul.rows {
                        @for offer in &offers {
                            li { div { b { (plain(&offer.name)) } " from " (plain(&offer.from)) br; small { (shortened(&offer.description, 240)) } } span.tag { (offer.mode) } }
                        }
                    }
                }
            }
            aside.stack {
                section.panel #connect aria-label="Connect a server" {
                    h2 { "Connect a server" }
                    (form("/capability/add", "", "fields", html! {
                        (input("Name", "name", "", "time"))
                        (input("URL or command", "target", "", "https://… or uvx mcp-server-time"))
                        (input("Names of its secrets", "secrets", "", "API_KEY, or a header's name"))
                        div.actions { button.primary { "Connect" } }
                    }))
                }
            }
        }
    };
    Ok(Page { title: "Sharing".to_owned(), tab: "/capabilities", body })
}

fn badges(one: &CapabilityView) -> Markup {
    html! {
        @if !one.ready { span.tag.warn { "not ready" } }
        @if one.published {
            @if !one.has_schema { span.tag.warn { "no schema" } }
            span.tag { (one.access) } span.tag.good[one.offered_mode == Mode::Auto] { (one.offered_mode) } span.tag { (one.limit) }
        } @else {
            span.tag { "not shared" }
        }
    }
}

fn stopped_note(node: &Node) -> Markup {
    html! { @if !node.is_running() { p #stopped .note { "This node is not running. Calls wait, and offers lapse after a day, until you start " code { "braid node run" } "." } } }
}
