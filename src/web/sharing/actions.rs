//! What the forms of the sharing pages do.

use braid_base::error::{Result, UserError, counted};
use braid_share::Node;
use braid_share::ops::Warned;
use braid_share::ops::capabilities::{NewCapability, split_command_line};
use braid_share::ops::publish::{ShareTools, TermChanges};
use braid_share::ops::withdraw::Scope;
use braid_system::environment;

use crate::web::form::link;
use crate::web::{Done, Form, WebServer};

pub fn act(ui: &WebServer, path: &str, form: &Form) -> Result<Done> {
    let mut done = match path {
        "/node/init" => make_node(form)?,
        _ => apply(ui, &ui.node()?, path, form)?,
    };
    // As after a command: send the letters that it wrote, and say if they could not go.
    done.warnings.extend(ui.post()?.send_and_receive()?);
    Ok(done)
}

fn make_node(form: &Form) -> Result<Done> {
    Node::init(
        &environment::node_folder()?,
        form.get("name"),
        form.get("relay"),
        environment::variable("BRAID_RELAY_TOKEN"),
    )?;
    Ok(Done::new("The node is made").then("/contacts".to_owned()))
}

fn apply(ui: &WebServer, node: &Node, path: &str, form: &Form) -> Result<Done> {
    let id = form.get("id");
    match path {
        "/capability/add" => connect(ui, node, form),
        "/capability/share" => share(node, form),
        "/capability/withdraw" => withdraw(node, id, Scope::Capability),
        "/capability/withdraw-all" => withdraw(node, id, Scope::Server),
        "/capability/remove" => remove(node, id, Scope::Capability),
        "/capability/remove-all" => remove(node, id, Scope::Server),
        "/capability/secret" => Ok(done("Secret saved", &node.set_secret(id, form.get("name"), form.get("value"))?)),
        "/capability/logout" => Ok(done("Signed out", &node.logout(id)?)),
        "/capability/discover" => Ok(done("Tools discovered", &node.discover(id)?)),
        "/capability/pin" => Ok(done("Pinned", &node.pin_tool(id, form.get("tool"))?)),
        "/capability/terms" => Ok(done("Saved", &node.set_terms(id, &settings(form)?)?)),
        "/capability/login" => login(ui, node, id).map(|()| Done::new("Now follow the link")),
        "/capability/allow" => node.allow_remote(id, true).map(|_| Done::new("Allowed")),
        "/capability/revoke" => node.allow_remote(id, false).map(|_| Done::new("Revoked")),
        "/request/approve" => node.approve(id).map(|_| Done::new("Approved")),
        "/request/deny" => node.deny(id).map(|_| Done::new("Denied")),
        "/contact/add" => node.add_contact(form.get("name"), form.get("card")).map(|_| Done::new("Contact added")),
        "/contact/remove" => node.remove_contact(id).map(|_| Done::new("Contact removed")),
        _ => Err(UserError::not_found("there is no such action")),
    }
}

/// What to tell the person of an operation that may have warned.
fn done<T>(said: impl Into<String>, outcome: &Warned<T>) -> Done {
    let warnings = outcome.warnings.iter().map(|warning| warning.message.clone()).collect();
    Done { warnings, ..Done::new(said) }
}

fn withdraw(node: &Node, id: &str, scope: Scope) -> Result<Done> {
    let outcome = node.withdraw(&[id.to_owned()], scope)?;
    Ok(done("Withdrawn", &outcome))
}

fn remove(node: &Node, id: &str, scope: Scope) -> Result<Done> {
    let outcome = node.remove_capability(id, scope)?;
    Ok(done("Removed", &outcome).then("/capabilities".to_owned()))
}

fn connect(ui: &WebServer, node: &Node, form: &Form) -> Result<Done> {
    let url = form.filled("target").filter(|target| target.contains("://") && !target.contains(' '));
    let command = if url.is_some() { Vec::new() } else { split_command_line(form.get("target"))? };
    let connect = NewCapability {
        name: form.get("name").to_owned(),
        url,
        command,
        secrets: form.list("secrets"),
        folder: &ui.folder,
    };
    let added = node.add_capability(connect)?;
    Ok(done("Connected", &added).then(link("/capability", &added.value.capability.id)))
}

fn settings(form: &Form) -> Result<TermChanges> {
    let given = |name| form.changed(name).filter(|text| !text.trim().is_empty());
    Ok(TermChanges {
        access: given("access").map(|text| text.parse()).transpose()?,
        mode: given("mode").map(|text| text.parse()).transpose()?,
        limit: given("limit").map(|text| text.parse()).transpose()?,
    })
}

fn share(node: &Node, form: &Form) -> Result<Done> {
    let request = ShareTools {
        id: form.get("id").to_owned(),
        tools: form.all("tool"),
        all: false,
        settings: settings(form)?,
        accept_changes: form.find("accept").is_some(),
    };
    let outcome = node.share_tools(&request)?;
    let shared = &outcome.value.shared;
    let done = done(format!("Shared {}", counted(shared.len(), "tool")), &outcome);
    // Republishing replaces the capability whose page this is.
    Ok(match (node.capability_details(&request.id), &shared[..]) {
        (Ok(_), _) => done,
        (Err(_), [only]) => done.then(link("/capability", &only.capability)),
        (Err(_), _) => done.then("/capabilities".to_owned()),
    })
}

fn login(ui: &WebServer, node: &Node, id: &str) -> Result<()> {
    let (login, logins, id) = (node.begin_login(id, Default::default())?, ui.logins.clone(), id.to_owned());
    logins.lock().insert(id.clone(), Ok(login.authorisation_url().to_owned()));
    std::thread::Builder::new().spawn(move || match login.finish() {
        Ok(()) => logins.lock().remove(&id),
        Err(error) => logins.lock().insert(id, Err(error.message)),
    })?;
    Ok(())
}
