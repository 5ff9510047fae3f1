//! The page of one capability: setting its server up, sharing that server's tools, and the terms of sharing.

use braid_base::error::Result;
use braid_base::text::shortened;
use braid_share::Node;
use braid_share::limits::MAX_TOOLS_AT_A_TIME;
use braid_share::ops::capabilities::{CapabilityView, Details};
use braid_share::ops::servers::ToolView;
use maud::{Markup, html};

use super::badges::{MAX_LISTED_DESCRIPTION_LENGTH, capability_tags, note_if_stopped};
use super::setup::setup_panel;
use crate::web::fields::{Fields, url_with_id};
use crate::web::markup::{
    ButtonStyle, Choice, action_button, action_form, diff, one_line, original_value, select, text_input,
};
use crate::web::page::{Page, Tab};
use crate::web::server::WebServer;

/// A unified diff starts with a line that names each of its two sides.
const DIFF_HEADER_LINES: usize = 2;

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
        @if capability.published { (note_if_stopped(&node)) }
        div.columns {
            div.stack {
                (setup_panel(&details, tools.as_deref(), login))
                @if let Some(tools) = &tools { (share_tools_panel(&capability.id, tools, &audiences)) }
            }
            aside.stack {
                (autopilot_panel(&details, &audiences))
                @if !siblings.is_empty() { (siblings_panel(capability, &siblings)) }
            }
        }
    };
    Ok(Page::new(&capability.name, Tab::Sharing, body))
}

/// The options for who may call: this account, every contact, or any one contact.
fn audience_choices(node: &Node) -> Result<Vec<Choice>> {
    let mut choices = vec![Choice::new("account", "Only my own nodes"), Choice::new("contacts", "All my contacts")];
    for contact in node.contacts()? {
        let name = contact.name;
        choices.push(Choice::new(format!("contact:{name}"), format!("Only {name}")));
    }
    Ok(choices)
}

fn mode_choices() -> [Choice; 3] {
    [
        Choice::new("ask", "Ask: I approve each call"),
        Choice::new("auto", "Auto: run unattended"),
        Choice::new("off", "Off: listed, never run"),
    ]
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
                h1 { (one_line(&capability.name)) }
            }
            div.actions {
                @if capability.published { (action_button("/capability/withdraw", id, ButtonStyle::Plain, "Withdraw")) }
                (action_button("/capability/remove", id, ButtonStyle::Danger, "Remove"))
            }
        }
    }
}

/// A checkbox for each of the server's tools, and the terms on which to share those that are ticked.
fn share_tools_panel(capability_id: &str, tools: &[ToolView], audiences: &[Choice]) -> Markup {
    let audiences = Choice::blank_then("Unchanged (new: my nodes)", audiences);
    let modes = Choice::blank_then("Unchanged (new: ask)", &mode_choices());
    let has_changed_tool = tools.iter().any(|tool| tool.changed);

    let form_content = html! {
        label.check {
            input type="checkbox" data-all="tool";
            "All tools"
            @if tools.len() > MAX_TOOLS_AT_A_TIME {
                span.quiet { "(only " (MAX_TOOLS_AT_A_TIME) " can be shared at a time)" }
            }
        }
        div.tools {
            @for tool in tools { (tool_checkbox(tool)) }
        }
        div.grid {
            (select("Who may call", "access", "", &audiences))
            (select("Mode", "mode", "", &modes))
            (text_input("Limit for each person", "limit", "", "Unchanged (new: 100/day)"))
        }
        @if has_changed_tool {
            label.check { input type="checkbox" name="accept"; "Accept the changes shown" }
        }
        div.actions { button.primary { "Share tools" } }
    };
    html! {
        section.panel #share aria-label="Share more tools from this server" {
            h2 { "Share more tools from this server" }
            (action_form("/capability/share", capability_id, "fields", form_content))
        }
    }
}

/// One tool's checkbox. If its definition has changed since it was pinned, the diff is shown under it.
fn tool_checkbox(tool: &ToolView) -> Markup {
    html! {
        label.check {
            input type="checkbox" name="tool" value=(tool.name);
            span {
                b { (one_line(&tool.name)) }
                br;
                small { (shortened(&tool.description, MAX_LISTED_DESCRIPTION_LENGTH)) }
            }
            @if tool.changed { span.tag.warn { "changed" } }
            @if tool.shared { span.tag.good { "shared" } }
        }
        @if let Some(unified_diff) = &tool.drift { (diff(&signed_lines(unified_diff))) }
    }
}

/// Splits each line of a unified diff, after its header, into its sign and its text.
fn signed_lines(unified_diff: &str) -> Vec<(char, &str)> {
    let mut lines = Vec::new();
    for line in unified_diff.lines().skip(DIFF_HEADER_LINES) {
        let mut characters = line.chars();
        if let Some(sign) = characters.next() {
            lines.push((sign, characters.as_str()));
        }
    }
    lines
}

/// The panel titled Autopilot, which shows what decides whether a call runs: what the capability still lacks, whether
/// the owner allows calls to a remote server, and the terms of sharing.
fn autopilot_panel(details: &Details, audiences: &[Choice]) -> Markup {
    let is_remote = details.server.url.is_some();
    html! {
        section.panel #autopilot aria-label="Autopilot" {
            h2 { "Autopilot" }
            div #readiness {
                @if details.capability.ready {
                    p { span.state.good { "Ready to run" } }
                }
                @for missing in &details.missing {
                    p { span.state.warn { "Needs " (missing.what) } }
                }
            }
            @if is_remote { (consent_control(details)) }
            (terms_form(&details.capability, audiences))
        }
    }
}

/// Whether calls may go to the remote server, and the button that changes that.
fn consent_control(details: &Details) -> Markup {
    let id = &details.capability.id;
    html! {
        div #consent {
            @if details.server.allowed {
                p.quiet { "Calls may go to this remote server, for all its capabilities." }
                (action_button("/capability/revoke", id, ButtonStyle::Plain, "Revoke remote server"))
            } @else {
                p.quiet { "No call goes to this remote server until you allow it." }
                (action_button("/capability/allow", id, ButtonStyle::Primary, "Allow remote server"))
            }
        }
    }
}

/// The form that changes who may call, the mode, and the limit. It records each value as it is now, so that saving
/// writes only those that the person changed.
fn terms_form(capability: &CapabilityView, audiences: &[Choice]) -> Markup {
    let access = capability.access.to_string();
    let mode = capability.mode.to_string();
    let limit = capability.limit.to_string();

    let content = html! {
        (select("Who may call", "access", &access, audiences))
        (original_value("access", &access))
        (select("Mode", "mode", &mode, &mode_choices()))
        (original_value("mode", &mode))
        (text_input("Limit for each person", "limit", &limit, "N/hour or N/day"))
        (original_value("limit", &limit))
        div.actions { button { "Save" } }
    };
    action_form("/capability/terms", &capability.id, "fields", content)
}

/// Lists the other capabilities of the same server, with buttons that withdraw or remove all of that server's
/// capabilities. The buttons in the page's heading act on only this one.
fn siblings_panel(capability: &CapabilityView, siblings: &[CapabilityView]) -> Markup {
    let id = &capability.id;
    let is_any_published = capability.published || siblings.iter().any(|sibling| sibling.published);
    html! {
        section.panel #siblings aria-label="Also from this server" {
            h2 { "Also from this server" }
            ul.rows {
                @for sibling in siblings {
                    li {
                        a href=(url_with_id("/capability", &sibling.id)) { (one_line(&sibling.name)) }
                        span.tags { (capability_tags(sibling)) }
                    }
                }
            }
            div.actions {
                @if is_any_published {
                    (action_button("/capability/withdraw-all", id, ButtonStyle::Plain, "Withdraw all its tools"))
                }
                (action_button("/capability/remove-all", id, ButtonStyle::Danger, "Remove the server"))
            }
        }
    }
}
