//! The page of one capability: setting its server up, sharing that server's tools, and the terms of sharing.

use braid_base::error::Result;
use braid_share::ops::calls::tool_and_server;
use braid_share::ops::capabilities::CapabilityView;
use maud::{Markup, html};

use super::autopilot::autopilot_panel;
use super::badges::{capability_tags, node_notes};
use super::setup::setup_panel;
use super::share::share_tools_panel;
use super::terms::audience_choices;
use crate::web::fields::{Fields, url_with_id};
use crate::web::markup::{ButtonStyle, action_button, action_form, one_line};
use crate::web::page::{Page, Tab};
use crate::web::server::WebServer;

/// The page of one capability, at `/capability?id=…`.
pub(in crate::web) fn page(server: &WebServer, query: &Fields) -> Result<Page> {
    let node = server.node()?;
    let details = node.capability_details(query.text("id"))?;
    let capability = &details.capability;

    let has_discovered = details.server.discovered_at.is_some();
    let tools = if has_discovered { Some(node.discovered_tools(&capability.id)?.tools) } else { None };
    // A capability's siblings are the other capabilities of the same server.
    let siblings = node.sibling_capabilities(&capability.id)?;
    let login = server.logins.state_of(&capability.id);
    let audiences = audience_choices(&node)?;

    let body = html! {
        (heading(capability))
        @if capability.published { (node_notes(server)?) }
        div.columns.actions-first {
            (autopilot_panel(&*server.mailer()?, &details, &siblings, &audiences)?)
            div.stack {
                (setup_panel(&details, tools.as_deref(), login))
                @if let Some(tools) = &tools { (share_tools_panel(&capability.id, tools, &audiences)) }
            }
            @if !siblings.is_empty() { (siblings_panel(capability, &siblings)) }
        }
    };
    Ok(Page::new(&capability.name, Tab::Sharing, body))
}

fn heading(capability: &CapabilityView) -> Markup {
    let id = &capability.id;
    html! {
        div.heading {
            div {
                p.meta {
                    code.id { (id) }
                    (capability_tags(capability))
                }
                h1 { (one_line(&tool_and_server(&capability.name, &capability.server_name))) }
            }
            div.actions {
                @if capability.published { (action_button("/capability/withdraw", id, ButtonStyle::Plain, "Withdraw")) }
                (action_button("/capability/remove", id, ButtonStyle::Danger, "Remove"))
            }
        }
    }
}

/// Lists the other capabilities of the same server, with buttons that withdraw or remove all of that server's
/// capabilities. The buttons in the page's heading act on only this one.
fn siblings_panel(capability: &CapabilityView, siblings: &[CapabilityView]) -> Markup {
    let id = &capability.id;
    let is_any_published = capability.published || siblings.iter().any(|sibling| sibling.published);
    let count = siblings.len() + 1;
    let question = format!("Remove the server, with all {count} of its capabilities, its secrets and its sign-in?");
    html! {
        section.panel #siblings aria-label="Also from this server" {
            h2 { "Also from this server" }
            ul.rows {
                @for sibling in siblings {
                    li #(sibling.id) {
                        a href=(url_with_id("/capability", &sibling.id)) { (one_line(&sibling.name)) }
                        span.tags { (capability_tags(sibling)) }
                    }
                }
            }
            div.actions {
                @if is_any_published {
                    (action_button("/capability/withdraw-all", id, ButtonStyle::Plain, "Withdraw all its tools"))
                }
                (action_form("/capability/remove-all", id, "inline", html! {
                    button.danger data-confirm=(question) { "Remove the server" }
                }))
            }
        }
    }
}
