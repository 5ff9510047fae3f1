//! The Sharing page: this node's capabilities, what others offer it, and the form that connects an MCP server.

use braid_base::error::Result;
use braid_base::text::shortened;
use braid_share::ops::calls::OfferView;
use braid_share::ops::capabilities::CapabilityView;
use maud::{Markup, html};

use super::badges::{MAX_LISTED_DESCRIPTION_LENGTH, capability_tags, note_if_stopped};
use crate::web::fields::{Fields, url_with_id};
use crate::web::markup::{action_form, empty_state, one_line, text_input};
use crate::web::page::{Page, Tab};
use crate::web::server::WebServer;

/// The Sharing page, at `/capabilities`.
pub(in crate::web) fn page(server: &WebServer, _query: &Fields) -> Result<Page> {
    let node = server.node()?;
    let capabilities = node.capabilities()?;
    let offers = node.offers()?;

    let body = html! {
        h1 { "Sharing" }
        (note_if_stopped(&node))
        div.columns {
            div.stack {
                (capabilities_panel(&capabilities))
                (offers_panel(&offers))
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
                            code.id { (capability.id) }
                        }
                        span.tags { (capability_tags(capability)) }
                    }
                }
            }
        }
    }
}

fn offers_panel(offers: &[OfferView]) -> Markup {
    html! {
        section.panel #offers aria-label="Offered to you" {
            h2 { "Offered to you" }
            @if offers.is_empty() {
                p.quiet {
                    "Nothing yet. What your contacts share appears here, and in " code { "braid mcp --shared" } "."
                }
            }
            ul.rows {
                @for offer in offers {
                    li {
                        div {
                            b { (one_line(&offer.name)) } " from " (one_line(&offer.from))
                            br;
                            small { (shortened(&offer.description, MAX_LISTED_DESCRIPTION_LENGTH)) }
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
                (text_input("Name", "name", "", "time"))
                (text_input("URL or command", "target", "", "https://… or uvx mcp-server-time"))
                (text_input("Names of its secrets", "secrets", "", "API_KEY, or a header's name"))
                div.actions { button.primary { "Connect" } }
            }))
        }
    }
}
