//! The actions of the sharing pages. Each turns a posted form into one operation on the node.
//!
//! The form's `id` names the capability, the request or the contact to act on.

use braid_base::error::{Result, UserError, counted};
use braid_share::Node;
use braid_share::ops::capabilities::{NewCapability, ServerAnswer, split_command_line};
use braid_share::ops::servers::LoginOptions;
use braid_share::ops::withdraw::Scope;
use braid_share::ops::{Warned, Warning};
use braid_system::environment;

use crate::web::action::ActionOutcome;
use crate::web::fields::{Fields, url_with_id};
use crate::web::server::WebServer;

/// Makes this machine a node, and goes to the page that has its card.
pub(in crate::web) fn make_node(_server: &WebServer, form: &Fields) -> Result<ActionOutcome> {
    let folder = environment::node_folder()?;
    Node::init(&folder, form.text("name"), form.text("relay"), environment::relay_token())?;
    Ok(ActionOutcome::new("Node created").then_go_to("/contacts"))
}

/// Moves this node to another relay.
pub(in crate::web) fn change_relay(server: &WebServer, form: &Fields) -> Result<ActionOutcome> {
    let Some(relay) = form.changed("relay") else {
        return Ok(ActionOutcome::no_change());
    };
    let moved = server.node()?.change_relay(&relay, environment::relay_token())?;
    Ok(outcome_with_warnings("Relay changed", &moved.warnings))
}

/// Adds a capability for the MCP server in `target`, which is a URL or a command line, and goes to its page.
///
/// If the form has `discover`, the server is asked for its tools, and is not added if it fails.
pub(in crate::web) fn connect_server(server: &WebServer, form: &Fields) -> Result<ActionOutcome> {
    let node = server.node()?;

    // A target with a space is a command line, even if it has `://`, since one of its arguments may be a URL.
    let url = form.non_blank("target").filter(|target| target.contains("://") && !target.contains(' '));
    let command = if url.is_some() { Vec::new() } else { split_command_line(form.text("target"))? };
    let new = NewCapability {
        name: form.text("name").to_owned(),
        url,
        command,
        secrets: form.comma_separated("secrets"),
        folder: &server.folder,
    };

    let (details, message, warnings) = if form.has("discover") {
        let Warned { value: (details, answer), warnings } = node.add_and_discover(&new)?;
        (details, describe_answer(&answer), warnings)
    } else {
        let Warned { value: details, warnings } = node.add_capability(new)?;
        (details, "Added".to_owned(), warnings)
    };
    Ok(outcome_with_warnings(&message, &warnings).then_go_to(url_with_id("/capability", &details.capability.id)))
}

fn describe_answer(answer: &ServerAnswer) -> String {
    match answer {
        ServerAnswer::Tools(count) => format!("Connected. It has {}", counted(*count, "tool")),
        ServerAnswer::NeedsSecrets => "Added, but not tried yet. Give its secrets, and then discover its tools".into(),
        ServerAnswer::NeedsSignIn => "Added. It asks you to sign in".into(),
    }
}

/// Saves one of the secrets that a capability's server needs.
pub(in crate::web) fn set_secret(server: &WebServer, form: &Fields) -> Result<ActionOutcome> {
    let saved = server.node()?.set_secret(form.text("id"), form.text("name"), form.text("value"))?;
    Ok(outcome_with_warnings("Secret saved", &saved.warnings))
}

/// Starts a sign-in to a remote server. The capability's page then has the link at which to finish it.
pub(in crate::web) fn begin_login(server: &WebServer, form: &Fields) -> Result<ActionOutcome> {
    let capability_id = form.text("id");
    let login = server.node()?.begin_login(capability_id, LoginOptions::default())?;
    server.logins.finish_in_background(capability_id.to_owned(), login)?;
    Ok(ActionOutcome::new("Follow the link to finish signing in"))
}

/// Signs out of a remote server.
pub(in crate::web) fn log_out(server: &WebServer, form: &Fields) -> Result<ActionOutcome> {
    let logged_out = server.node()?.logout(form.text("id"))?;
    Ok(outcome_with_warnings("Signed out", &logged_out.warnings))
}

/// Asks a capability's server which tools it has.
pub(in crate::web) fn discover_tools(server: &WebServer, form: &Fields) -> Result<ActionOutcome> {
    let discovered = server.node()?.discover(form.text("id"))?;
    let message = format!("Discovered {}", counted(discovered.value.tools.len(), "tool"));
    Ok(outcome_with_warnings(&message, &discovered.warnings))
}

/// Ties a capability to one tool, as that tool is now defined.
pub(in crate::web) fn pin_tool(server: &WebServer, form: &Fields) -> Result<ActionOutcome> {
    let node = server.node()?;
    // Pinning a tool that is on offer would accept a change to it, which the form has not shown.
    if form.has("unshared") && node.capability_details(form.text("id"))?.capability.published {
        return Err(UserError::new("nothing was pinned, since this capability has been shared meanwhile"));
    }
    let pinned = node.pin_tool(form.text("id"), form.text("tool"))?;
    Ok(outcome_with_warnings("Pinned", &pinned.warnings))
}

/// Lets calls go to a capability's remote server.
pub(in crate::web) fn give_consent(server: &WebServer, form: &Fields) -> Result<ActionOutcome> {
    server.node()?.give_consent(form.text("id"))?;
    Ok(ActionOutcome::new("Allowed"))
}

/// Stops calls from going to a capability's remote server.
pub(in crate::web) fn revoke_consent(server: &WebServer, form: &Fields) -> Result<ActionOutcome> {
    server.node()?.revoke_consent(form.text("id"))?;
    Ok(ActionOutcome::new("Revoked"))
}

/// Stops offering one capability.
pub(in crate::web) fn withdraw_capability(server: &WebServer, form: &Fields) -> Result<ActionOutcome> {
    withdraw(server, form, Scope::Capability)
}

/// Stops offering every capability of one capability's server.
pub(in crate::web) fn withdraw_server(server: &WebServer, form: &Fields) -> Result<ActionOutcome> {
    withdraw(server, form, Scope::Server)
}

fn withdraw(server: &WebServer, form: &Fields, scope: Scope) -> Result<ActionOutcome> {
    let ids = [form.text("id").to_owned()];
    let withdrawn = server.node()?.withdraw(&ids, scope)?;
    Ok(outcome_with_warnings("Withdrawn", &withdrawn.warnings))
}

/// Removes one capability, and goes to the list of those that are left.
pub(in crate::web) fn remove_capability(server: &WebServer, form: &Fields) -> Result<ActionOutcome> {
    remove(server, form, Scope::Capability)
}

/// Removes every capability of one capability's server, and goes to the list of those that are left.
pub(in crate::web) fn remove_server(server: &WebServer, form: &Fields) -> Result<ActionOutcome> {
    remove(server, form, Scope::Server)
}

fn remove(server: &WebServer, form: &Fields, scope: Scope) -> Result<ActionOutcome> {
    let removed = server.node()?.remove_capability(form.text("id"), scope)?;
    Ok(outcome_with_warnings("Removed", &removed.warnings).then_go_to("/capabilities"))
}

/// Adds the person whose card is in the form.
pub(in crate::web) fn add_contact(server: &WebServer, form: &Fields) -> Result<ActionOutcome> {
    server.node()?.add_contact(form.text("name"), form.text("card"))?;
    Ok(ActionOutcome::new("Contact added. They must add your card too"))
}

/// Removes a contact. The form's `id` is the contact's name.
pub(in crate::web) fn remove_contact(server: &WebServer, form: &Fields) -> Result<ActionOutcome> {
    let node = server.node()?;
    // A name can pass to another person, so the form also says whose account its row showed.
    if let Some(account) = form.non_blank("account")
        && !node.contacts()?.iter().any(|contact| contact.account == account && contact.name == form.text("id"))
    {
        return Err(UserError::new("nobody was removed, since that contact has changed meanwhile"));
    }
    node.remove_contact(form.text("id"))?;
    Ok(ActionOutcome::new("Contact removed"))
}

/// An outcome that has the warnings of an operation on the node.
pub(super) fn outcome_with_warnings(message: &str, warnings: &[Warning]) -> ActionOutcome {
    let warnings = warnings.iter().map(|warning| warning.message.clone()).collect();
    ActionOutcome { warnings, ..ActionOutcome::new(message) }
}
