//! The actions of the sharing pages. Each turns a posted form into one operation on the node.
//!
//! The form's `id` names the capability, the request or the contact to act on.

use braid_base::error::{Result, counted};
use braid_share::Node;
use braid_share::ops::Warning;
use braid_share::ops::capabilities::{NewCapability, split_command_line};
use braid_share::ops::publish::{ShareTools, TermChanges};
use braid_share::ops::servers::LoginOptions;
use braid_share::ops::withdraw::Scope;
use braid_system::environment;

use crate::web::action::ActionOutcome;
use crate::web::fields::{Fields, parse_optional, url_with_id};
use crate::web::server::WebServer;

/// Makes this machine a node, and goes to the page that has its card.
pub(in crate::web) fn make_node(_server: &WebServer, form: &Fields) -> Result<ActionOutcome> {
    let folder = environment::node_folder()?;
    let relay_token = environment::variable("BRAID_RELAY_TOKEN");
    Node::init(&folder, form.text("name"), form.text("relay"), relay_token)?;
    Ok(ActionOutcome::new("Node created").then_go_to("/contacts"))
}

/// Adds a capability for the MCP server in `target`, which is a URL or a command line, and goes to its page.
pub(in crate::web) fn connect_server(server: &WebServer, form: &Fields) -> Result<ActionOutcome> {
    let node = server.node()?;

    // A target with a space is a command line, even if it has `://`, since one of its arguments may be a URL.
    let url = form.non_blank("target").filter(|target| target.contains("://") && !target.contains(' '));
    let command = if url.is_some() { Vec::new() } else { split_command_line(form.text("target"))? };
    let added = node.add_capability(NewCapability {
        name: form.text("name").to_owned(),
        url,
        command,
        secrets: form.comma_separated("secrets"),
        folder: &server.folder,
    })?;

    let capability_page = url_with_id("/capability", &added.value.capability.id);
    Ok(outcome_with_warnings("Connected", &added.warnings).then_go_to(capability_page))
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
    Ok(outcome_with_warnings("Tools discovered", &discovered.warnings))
}

/// Ties a capability to one tool, as that tool is now defined.
pub(in crate::web) fn pin_tool(server: &WebServer, form: &Fields) -> Result<ActionOutcome> {
    let pinned = server.node()?.pin_tool(form.text("id"), form.text("tool"))?;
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

/// Changes who may call a capability, in which mode, and how often.
pub(in crate::web) fn set_terms(server: &WebServer, form: &Fields) -> Result<ActionOutcome> {
    let saved = server.node()?.set_terms(form.text("id"), &changed_terms(form)?)?;
    Ok(outcome_with_warnings("Saved", &saved.warnings))
}

/// Shares the tools that are ticked.
pub(in crate::web) fn share_tools(server: &WebServer, form: &Fields) -> Result<ActionOutcome> {
    let node = server.node()?;
    let request = ShareTools {
        id: form.text("id").to_owned(),
        tools: form.repeated("tool"),
        all: false,
        settings: changed_terms(form)?,
        accept_changes: form.is_checked("accept"),
    };
    let result = node.share_tools(&request)?;
    let shared_tools = &result.value.shared;

    let message = format!("Shared {}", counted(shared_tools.len(), "tool"));
    let outcome = outcome_with_warnings(&message, &result.warnings);

    // Republishing replaces a capability with a new one, so the page that has the form may be gone.
    let page_still_exists = node.capability_details(&request.id).is_ok();
    if page_still_exists {
        return Ok(outcome);
    }
    match &shared_tools[..] {
        [replacement] => Ok(outcome.then_go_to(url_with_id("/capability", &replacement.capability))),
        _ => Ok(outcome.then_go_to("/capabilities")),
    }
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

/// Lets a call that awaits approval run.
pub(in crate::web) fn approve_request(server: &WebServer, form: &Fields) -> Result<ActionOutcome> {
    server.node()?.approve(form.text("id"))?;
    Ok(ActionOutcome::new("Approved"))
}

/// Refuses a call that awaits approval.
pub(in crate::web) fn deny_request(server: &WebServer, form: &Fields) -> Result<ActionOutcome> {
    server.node()?.deny(form.text("id"))?;
    Ok(ActionOutcome::new("Denied"))
}

/// Adds the person whose card is in the form.
pub(in crate::web) fn add_contact(server: &WebServer, form: &Fields) -> Result<ActionOutcome> {
    server.node()?.add_contact(form.text("name"), form.text("card"))?;
    Ok(ActionOutcome::new("Contact added"))
}

/// Removes a contact. The form's `id` is the contact's name.
pub(in crate::web) fn remove_contact(server: &WebServer, form: &Fields) -> Result<ActionOutcome> {
    server.node()?.remove_contact(form.text("id"))?;
    Ok(ActionOutcome::new("Contact removed"))
}

/// The terms of sharing that the person changed in the form. A term that is unchanged or blank is `None`, which leaves
/// it as it is.
fn changed_terms(form: &Fields) -> Result<TermChanges> {
    let changed = |name| form.changed(name).filter(|text| !text.trim().is_empty());
    Ok(TermChanges {
        access: parse_optional(changed("access"))?,
        mode: parse_optional(changed("mode"))?,
        limit: parse_optional(changed("limit"))?,
    })
}

fn outcome_with_warnings(message: &str, warnings: &[Warning]) -> ActionOutcome {
    let warnings = warnings.iter().map(|warning| warning.message.clone()).collect();
    ActionOutcome { warnings, ..ActionOutcome::new(message) }
}
