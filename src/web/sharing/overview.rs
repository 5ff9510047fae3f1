//! The Sharing page: this node's capabilities, what others offer it, and the form that connects an MCP server.

use braid_base::error::Result;
use braid_base::text::shortened;
use braid_share::ops::calls::{OfferView, tool_and_server};
use braid_share::ops::capabilities::CapabilityView;
use maud::{Markup, html};

use super::badges::{MAX_LISTED_DESCRIPTION_LENGTH, capability_tags, node_notes};
use crate::web::fields::{Fields, url_with_id};
use crate::web::markup::{action_form, empty_state, form_key, hidden_input, one_line, text_input};
use crate::web::page::{Page, Tab};
use crate::web::server::WebServer;

/// The Sharing page, at `/capabilities`.
pub(in crate::web) fn page(server: &WebServer, _query: &Fields) -> Result<Page> {
    let node = server.node()?;
    let capabilities = node.capabilities()?;
    let offers = node.offers()?;
    let reasons_for_no_offers = if offers.is_empty() { node.reasons_for_no_offers()? } else { Vec::new() };

    let body = html! {
        h1 { "Sharing" }
        (node_notes(server)?)
        div.columns {
            div.stack {
                (capabilities_panel(&capabilities))
                (offers_panel(&offers, &reasons_for_no_offers))
            }
            aside.stack { (connect_panel()) }
        }
    };
    Ok(Page::new("Sharing", Tab::Sharing, body))
}

fn capabilities_panel(capabilities: &[CapabilityView]) -> Markup {
    html! {
        section.panel #own aria-label="Your capabilities" {
            h2 { "Your capabilities" }
            @if capabilities.is_empty() {
                (empty_state("Nothing is shared yet", html! {
                    "Connect an MCP server, then choose which of its tools others may call."
                }))
            }
            ul.rows {
                @for capability in capabilities {
                    li #(capability.id) {
                        div {
                            a href=(url_with_id("/capability", &capability.id)) { (one_line(&capability.name)) }
                            br;
                            small { "on " (one_line(&capability.server_name)) " · " code.id { (capability.id) } }
                        }
                        span.tags { (capability_tags(capability)) }
                    }
                }
            }
        }
    }
}

fn offers_panel(offers: &[OfferView], reasons_for_none: &[String]) -> Markup {
    html! {
        section.panel #offers aria-label="Offered to you" {
            h2 { "Offered to you" }
            @for reason in reasons_for_none { p.quiet { (one_line(reason)) "." } }
            @if !offers.is_empty() {
                p.quiet { "Call these with " code { "braid call" } ". " code { "braid setup HOST --shared" } " gives them to an agent." }
            }
            ul.rows {
                @for offer in offers {
                    li #{ "offer-" (offer.capability) } {
                        div {
                            b { (one_line(&tool_and_server(&offer.name, &offer.server))) } " from " (one_line(&offer.from))
                            br;
                            small { (one_line(&shortened(&offer.description, MAX_LISTED_DESCRIPTION_LENGTH))) }
                        }
                        span.tag { (offer.mode) }
                    }
                }
            }
        }
    }
}

fn connect_panel() -> Markup {
    html! {
        section.panel #connect aria-label="Connect a server" {
            h2 { "Connect a server" }
            (action_form("/capability/add", "", "fields", html! {
                (form_key())
                (hidden_input("discover", ""))
                (text_input("Name", "name", "", "time"))
                (text_input("URL or command", "target", "", "https://… or uvx mcp-server-time"))
                (text_input("Names of its secrets", "secrets", "", "API_KEY, or a header's name"))
                div.actions { button.primary { "Connect" } }
            }))
        }
    }
}
