//! The Setup panel of a capability's page: the steps that take it from a connected server to a pinned tool.

use braid_base::error::counted;
use braid_base::text::shortened;
use braid_share::ops::capabilities::{Details, SecretView, ServerView};
use braid_share::ops::servers::ToolView;
use maud::{Markup, html};

use super::share::shown_version;
use crate::web::logins::LoginState;
use crate::web::markup::{
    ButtonStyle, Choice, action_button, action_form, hidden_input, one_line, relative_time, select,
};

const MAX_DESCRIPTION_LENGTH: usize = 400;

/// One numbered step, which gets a tick in place of its number once it is done.
struct Step {
    name: &'static str,
    is_done: bool,
    content: Markup,
}

/// Lists the steps. `tools` is `None` until the server's tools have been discovered.
pub(super) fn setup_panel(details: &Details, tools: Option<&[ToolView]>, login: Option<LoginState>) -> Markup {
    let mut steps = vec![connect_step(&details.server), secrets_step(details)];
    let is_remote = details.server.url.is_some();
    if is_remote {
        steps.push(sign_in_step(details, login));
    }
    steps.push(discover_step(details, tools));
    steps.push(pin_step(details, tools.unwrap_or_default()));

    html! {
        section.panel #setup aria-label="Setup" {
            h2 { "Setup" }
            ol.steps {
                @for step in steps {
                    li.step.met[step.is_done] #(step.name.to_lowercase()) {
                        h3 { (step.name) }
                        (step.content)
                    }
                }
            }
        }
    }
}

/// Shows the server's URL or command. The step is done once the server has listed its tools.
fn connect_step(server: &ServerView) -> Step {
    let target = match &server.url {
        Some(url) => without_query(url),
        None => server.command_line(),
    };
    let is_done = server.discovered_at.is_some();
    let content = html! {
        pre { (one_line(&target)) }
        @if !is_done { p.quiet { "It has not listed its tools yet." } }
    };
    Step { name: "Connect", is_done, content }
}

/// A URL with its query hidden, since people sometimes put a key there.
fn without_query(url: &str) -> String {
    match url.split_once('?') {
        Some((before_query, _)) => format!("{before_query}?…"),
        None => url.to_owned(),
    }
}

fn secrets_step(details: &Details) -> Step {
    let secrets = &details.server.secrets;
    let content = html! {
        @if secrets.is_empty() { p.quiet { "It has none." } }
        @for secret in secrets { (secret_form(&details.capability.id, secret)) }
    };
    Step { name: "Secrets", is_done: secrets.iter().all(|secret| secret.set), content }
}

/// The form that sets one secret. It never shows the value that is saved.
fn secret_form(capability_id: &str, secret: &SecretView) -> Markup {
    let placeholder = if secret.set { "Saved; type to replace it" } else { "Not given yet" };
    let content = html! {
        (hidden_input("name", &secret.name))
        label {
            span { (secret.name) }
            input type="password" name="value" required autocomplete="off" placeholder=(placeholder);
        }
        button { "Save" }
    };
    action_form("/capability/secret", capability_id, "line", content)
}

/// The step that signs in to a remote server with OAuth. `login` is the latest attempt, if it is waiting or has failed.
fn sign_in_step(details: &Details, login: Option<LoginState>) -> Step {
    let id = &details.capability.id;
    let server = &details.server;

    let state = if server.signed_in {
        "Signed in."
    } else if server.asks_sign_in {
        "The server asks for a sign-in."
    } else {
        "The server has not asked for one."
    };
    let sign_in_label = if server.signed_in { "Sign in again" } else { "Sign in" };

    let content = html! {
        p.quiet { (state) }
        @if let Some(LoginState::Failed { reason }) = &login { p.error { (reason) } }
        div.actions {
            @if let Some(LoginState::Waiting { authorisation_url }) = &login {
                a #authorise .button.primary href=(authorisation_url) target="_blank" rel="noopener noreferrer" {
                    "Continue to sign in"
                }
            } @else {
                (action_button("/capability/login", id, ButtonStyle::Plain, sign_in_label))
            }
            @if server.signed_in { (action_button("/capability/logout", id, ButtonStyle::Plain, "Sign out")) }
        }
    };

    // A server that has listed its tools without asking for a sign-in needs none.
    let needs_no_sign_in = !server.asks_sign_in && server.discovered_at.is_some();
    Step { name: "Sign-in", is_done: server.signed_in || needs_no_sign_in, content }
}

/// The step that asks the server for its tools. `tools` is `None` until that has been done.
fn discover_step(details: &Details, tools: Option<&[ToolView]>) -> Step {
    let is_done = tools.is_some();
    let tool_count = tools.unwrap_or_default().len();
    let button_style = if is_done { ButtonStyle::Plain } else { ButtonStyle::Primary };

    let content = html! {
        @if let Some(time) = &details.server.discovered_at {
            p.quiet { "It listed " (counted(tool_count, "tool")) " " (relative_time(time)) "." }
        }
        (action_button("/capability/discover", &details.capability.id, button_style, "Discover tools"))
    };
    Step { name: "Discover", is_done, content }
}

/// Shows the pinned tool. Until the capability is first published, it also lets the person pin another.
fn pin_step(details: &Details, tools: &[ToolView]) -> Step {
    let capability = &details.capability;
    // A withdrawn capability keeps its tool, so pinning could only accept a change, which this step does not show.
    let is_withdrawn = tools.iter().any(|tool| tool.is_withdrawn && capability.tool.as_ref() == Some(&tool.name));
    let can_pin = !tools.is_empty() && !capability.published && !is_withdrawn;

    let content = html! {
        @if let Some(tool_name) = &capability.tool { (pinned_tool(details, tool_name, tools)) }
        @if can_pin {
            @if capability.tool.is_none() { p.quiet { "Sharing a tool below also pins it." } }
            (pin_form(details, tools))
        } @else if capability.tool.is_none() {
            p.quiet { "Discover its tools first." }
        }
    };
    Step { name: "Pin", is_done: details.pin.is_some(), content }
}

/// The pinned tool's name and description. If it was published without its schema, a button publishes it again.
fn pinned_tool(details: &Details, tool_name: &str, tools: &[ToolView]) -> Markup {
    let capability = &details.capability;
    let can_republish = capability.published && !capability.has_schema;
    let tool_to_republish = tools.iter().find(|tool| can_republish && tool.name == tool_name);
    html! {
        div.actions #pinned {
            b { (one_line(tool_name)) }
            @if let Some(listed_tool) = tool_to_republish {
                (action_form("/capability/share", &capability.id, "inline", html! {
                    (hidden_input("tool", tool_name))
                    (shown_version(listed_tool))
                    button.primary { "Republish with schema" }
                }))
            }
        }
        p.quiet { (one_line(&shortened(&details.description, MAX_DESCRIPTION_LENGTH))) }
    }
}

/// The form that pins one of `tools`. It starts at the tool that is pinned now, or else at the first.
fn pin_form(details: &Details, tools: &[ToolView]) -> Markup {
    let tool_names: Vec<&str> = tools.iter().map(|tool| tool.name.as_str()).collect();
    let first_tool = tool_names.first().copied().unwrap_or_default();
    let selected = details.capability.tool.as_deref().unwrap_or(first_tool);

    let content = html! {
        (hidden_input("unshared", ""))
        (select("Tool", "tool", selected, &Choice::for_each_word(&tool_names)))
        button { "Pin tool" }
    };
    action_form("/capability/pin", &details.capability.id, "line", content)
}
