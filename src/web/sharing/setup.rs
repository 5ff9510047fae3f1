//! A capability's page: the steps that set its server up, sharing its tools, and the Autopilot panel.

use braid_base::error::Result;
use braid_base::text::shortened;
use braid_share::Node;
use braid_share::limits::MAX_TOOLS_AT_A_TIME;
use braid_share::ops::capabilities::{CapabilityView, Details};
use braid_share::ops::servers::ToolView;
use maud::{Markup, html};

use super::{badges, stopped_note};
use crate::web::form::link;
use crate::web::parts::{button, diff, form, hidden, input, or_blank, plain, select, when};
use crate::web::{Form, Page, WebServer};

const MODES: [(&str, &str); 3] =
    [("ask", "Ask: I approve each call"), ("auto", "Auto: run unattended"), ("off", "Off: listed, never run")];

pub fn page(ui: &WebServer, node: &Node, query: &Form) -> Result<Page> {
    let details = node.capability_details(query.get("id"))?;
    let (one, id) = (&details.capability, &details.capability.id);
    let tools =
        details.server.discovered_at.as_ref().map(|_| node.discovered_tools(id)).transpose()?.map(|found| found.tools);
    let siblings = node.sibling_capabilities(id)?;
    let login = ui.logins.lock().get(id).cloned();
    let mut audiences = vec![
        ("account".to_owned(), "Only my own nodes".to_owned()),
        ("contacts".to_owned(), "All my contacts".to_owned()),
    ];
    audiences.extend(
        node.contacts()?
            .into_iter()
            .map(|contact| (format!("contact:{}", contact.name), format!("Only {}", contact.name))),
    );
    let audiences: Vec<_> = audiences.iter().map(|(value, text)| (value.as_str(), text.as_str())).collect();
    let body = html! {
        div.heading {
            div { p.meta { code.id { (id) } (badges(one)) } h1 { (plain(&one.name)) } }
            div.actions {
                @if one.published { (button("/capability/withdraw", id, "", "Withdraw")) }
                (button("/capability/remove", id, "danger", "Remove"))
            }
        }
        @if one.published { (stopped_note(node)) }
        div.columns {
            div.stack {
                section.panel #setup aria-label="Setup" { h2 { "Setup" } (steps(&details, tools.as_deref(), login)) }
                @if let Some(tools) = &tools { (share_more(id, tools, &audiences)) }
            }
            aside.stack {
                (autopilot(&details, &audiences))
                @if !siblings.is_empty() { (same_server(one, &siblings)) }
            }
        }
    };
    Ok(Page { title: one.name.clone(), tab: "/capabilities", body })
}

fn steps(details: &Details, tools: Option<&[ToolView]>, login: Option<Result<String, String>>) -> Markup {
    let (one, id, server) = (&details.capability, &details.capability.id, &details.server);
    let step = |name: &str, is_done: bool, body: Markup| html! { li.step.met[is_done] #(name.to_lowercase()) { h3 { (name) } (body) } };
    // A key is sometimes put in a URL's query.
    let url = server.url.as_ref().map(|url| url.split_once('?').map_or(url.clone(), |(start, _)| format!("{start}?…")));
    let names: Vec<_> = tools.into_iter().flatten().map(|tool| (tool.name.as_str(), tool.name.as_str())).collect();
    html! {
        ol.steps {
            (step("Connect", true, html! { pre { (plain(&url.unwrap_or_else(|| server.command_line()))) } }))
            (step("Secrets", server.secrets.iter().all(|secret| secret.set), html! {
                @if server.secrets.is_empty() { p.quiet { "It has none." } }
                @for secret in &server.secrets {
                    (form("/capability/secret", id, "line", html! {
                        (hidden("name", &secret.name))
                        label { span { (secret.name) } input type="password" name="value" required autocomplete="off" placeholder=(if secret.set { "Saved; type to replace it" } else { "Not given yet" }); }
                        button { "Save" }
                    }))
                }
            }))
            @if server.url.is_some() {
                (step("Sign-in", server.signed_in || (!server.asks_sign_in && tools.is_some()), html! {
                    p.quiet { @if server.signed_in { "Signed in." } @else if server.asks_sign_in { "The server asks for a sign-in." } @else { "The server has not asked for one." } }
                    @if let Some(Err(why)) = &login { p.error { (why) } }
                    div.actions {
                        @if let Some(Ok(url)) = &login { a #authorise .button.primary href=(url) target="_blank" rel="noopener noreferrer" { "Continue to sign in" } }
                        @else { (button("/capability/login", id, "", if server.signed_in { "Sign in again" } else { "Sign in" })) }
                        @if server.signed_in { (button("/capability/logout", id, "", "Sign out")) }
                    }
                }))
            }
            (step("Discover", tools.is_some(), html! {
                @if let Some(time) = &server.discovered_at { p.quiet { "It listed " (braid_base::error::counted(names.len(), "tool")) " " (when(time)) "." } }
                (button("/capability/discover", id, if tools.is_none() { "primary" } else { "" }, "Discover tools"))
            }))
            (step("Pin", details.pin.is_some(), html! {
                @if let Some(tool) = &one.tool {
                    div.actions #pinned {
                        b { (plain(tool)) }
                        @if one.published && !one.has_schema {
                            (form("/capability/share", id, "inline", html! { (hidden("tool", tool)) button.primary { "Republish with schema" } }))
                        }
                    }
                    p.quiet { (shortened(&details.description, 400)) }
                }
                @if let (Some((first, _)), false) = (names.first(), one.published) {
                    (form("/capability/pin", id, "line", html! { (select("Tool", "tool", one.tool.as_deref().unwrap_or(first), &names)) button.primary[details.pin.is_none()] { "Pin tool" } }))
                } @else if one.tool.is_none() {
                    p.quiet { "Discover its tools first." }
                }
            }))
        }
    }
}

fn share_more(id: &str, tools: &[ToolView], audiences: &[(&str, &str)]) -> Markup {
    html! {
        section.panel #share aria-label="Share more tools from this server" {
            h2 { "Share more tools from this server" }
            (form("/capability/share", id, "fields", html! {
                label.check { input type="checkbox" data-all="tool"; "All tools" @if tools.len() > MAX_TOOLS_AT_A_TIME { span.quiet { "(only " (MAX_TOOLS_AT_A_TIME) " can be shared at a time)" } } }
                div.tools {
                    @for tool in tools {
                        label.check {
                            input type="checkbox" name="tool" value=(tool.name);
                            span { b { (plain(&tool.name)) } br; small { (shortened(&tool.description, 240)) } }
                            @if tool.changed { span.tag.warn { "changed" } }
                            @if tool.shared { span.tag.good { "shared" } }
                        }
                        @if let Some(drift) = &tool.drift { (diff(drift.lines().skip(2).filter_map(|line| Some((line.chars().next()?, line.get(1..)?))))) }
                    }
                }
                div.grid {
                    (select("Who may call", "access", "", &or_blank("Unchanged (new: my nodes)", audiences)))
                    (select("Mode", "mode", "", &or_blank("Unchanged (new: ask)", &MODES)))
                    (input("Limit for each person", "limit", "", "Unchanged (new: 100/day)"))
                }
                @if tools.iter().any(|tool| tool.changed) { label.check { input type="checkbox" name="accept"; "Accept the changes shown" } }
                div.actions { button.primary { "Share tools" } }
            }))
        }
    }
}

fn autopilot(details: &Details, audiences: &[(&str, &str)]) -> Markup {
    let (one, id, server) = (&details.capability, &details.capability.id, &details.server);
    let (access, mode, limit) = (one.access.to_string(), one.mode.to_string(), one.limit.to_string());
    html! {
        section.panel #autopilot aria-label="Autopilot" {
            h2 { "Autopilot" }
            div #readiness {
                @if one.ready { p { span.state.good { "Ready to run" } } }
                @for missing in &details.missing { p { span.state.warn { "Needs " (missing.what) } } }
            }
            @if server.url.is_some() {
                div #consent {
                    p.quiet { @if server.allowed { "Calls may go to this remote server, for all its capabilities." } @else { "No call goes to this remote server until you allow it." } }
                    @if server.allowed { (button("/capability/revoke", id, "", "Revoke remote server")) } @else { (button("/capability/allow", id, "primary", "Allow remote server")) }
                }
            }
            (form("/capability/terms", id, "fields", html! {
                (select("Who may call", "access", &access, audiences)) (hidden("was_access", &access))
                (select("Mode", "mode", &mode, &MODES)) (hidden("was_mode", &mode))
                (input("Limit for each person", "limit", &limit, "N/hour or N/day")) (hidden("was_limit", &limit))
                div.actions { button { "Save" } }
            }))
        }
    }
}

/// The server's other capabilities, which **Withdraw** and **Remove** leave alone, and the way to end them all.
fn same_server(capability: &CapabilityView, siblings: &[CapabilityView]) -> Markup {
    let has_offers = capability.published || siblings.iter().any(|sibling| sibling.published);
    html! {
        section.panel #siblings aria-label="Also from this server" {
            h2 { "Also from this server" }
            ul.rows {
                @for sibling in siblings {
                    li {
                        a href=(link("/capability", &sibling.id)) { (plain(&sibling.name)) }
                        span.tags { (badges(sibling)) }
                    }
                }
            }
            div.actions {
                @if has_offers { (button("/capability/withdraw-all", &capability.id, "", "Withdraw all its tools")) }
                (button("/capability/remove-all", &capability.id, "danger", "Remove the server"))
            }
        }
    }
}
