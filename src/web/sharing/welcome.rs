//! The page that stands in for every sharing page until this machine has a node.

use maud::html;

use crate::web::markup::{action_form, text_input};
use crate::web::page::{Page, Tab};
use crate::web::server::WebServer;

/// Says what sharing is, and has the form that makes the node.
pub(in crate::web) fn page(server: &WebServer) -> Page {
    let body = html! {
        h1 { "Share MCP tools" }
        @if !server.has_skein() {
            p.note.narrow {
                "This folder has no skein, so there is no board. For one, run " code { "braid init" } " and start "
                code { "braid ui" } " again."
            }
        }
        section.panel.narrow {
            p {
                "Others can call tools of your MCP servers, on your terms, and never hold a credential. "
                "First, make this machine a node."
            }
            (action_form("/node/init", "", "fields", html! {
                (text_input("Your name", "name", "", "alice"))
                (text_input("A relay that your contacts can reach", "relay", "", "wss://relay.example.org"))
                div.actions { button.primary { "Make the node" } }
            }))
        }
    };
    Page::new("Sharing", Tab::Sharing, body)
}
