//! What the forms of the sharing pages do.

use crate::config;
use crate::error::{Error, Result, counted};
use crate::share::Node;
use crate::share::ops::capabilities::{Connect, words};
use crate::share::ops::publish::{Settings, ShareTools};
use crate::web::form::link;
use crate::web::{Done, Form, Ui};

pub fn act(ui: &Ui, path: &str, form: &Form) -> Result<Done> {
    if path == "/node/init" {
        Node::init(
            &config::node_folder()?,
            form.get("name"),
            form.get("relay"),
            config::variable("BRAID_RELAY_TOKEN"),
        )?;
        return Ok(Done::new("The node is made").then("/contacts".to_owned()));
    }
    let done = apply(ui, &ui.node()?, path, form)?;
    // Sets going the letters that it wrote.
    ui.node().map(|_| done)
}

fn apply(ui: &Ui, node: &Node, path: &str, form: &Form) -> Result<Done> {
    let id = form.get("id");
    let said = match path {
        "/capability/add" => return connect(ui, node, form),
        "/capability/share" => return share(node, form),
        "/capability/remove" => {
            return node.remove_capability(id).map(|_| Done::new("Removed").then("/capabilities".to_owned()));
        }
        "/capability/secret" => node.set_secret(id, form.get("name"), form.get("value")).map(|_| "Secret saved"),
        "/capability/login" => login(ui, node, id).map(|()| "Now follow the link"),
        "/capability/logout" => node.logout(id).map(|_| "Signed out"),
        "/capability/discover" => node.discover(id).map(|_| "Tools discovered"),
        "/capability/pin" => node.pin(id, form.get("tool"), drop).map(|_| "Pinned"),
        "/capability/allow" => node.allow_remote(id, true).map(|_| "Allowed"),
        "/capability/revoke" => node.allow_remote(id, false).map(|_| "Revoked"),
        "/capability/terms" => node.set_terms(id, &settings(form)?).map(|_| "Saved"),
        "/capability/withdraw" => node.withdraw(&[id.to_owned()]).map(|_| "Withdrawn"),
        "/request/approve" => node.approve(id).map(|_| "Approved"),
        "/request/deny" => node.deny(id).map(|_| "Denied"),
        "/contact/add" => node.add_contact(form.get("name"), form.get("card")).map(|_| "Contact added"),
        "/contact/remove" => node.remove_contact(id).map(|_| "Contact removed"),
        _ => Err(Error::not_found("there is no such action")),
    };
    said.map(Done::new)
}

fn connect(ui: &Ui, node: &Node, form: &Form) -> Result<Done> {
    let url = form.filled("target").filter(|target| target.contains("://") && !target.contains(' '));
    let command = if url.is_some() { Vec::new() } else { words(form.get("target"))? };
    let connect =
        Connect { name: form.get("name").to_owned(), url, command, secrets: form.list("secrets"), folder: &ui.folder };
    let mut warnings = Vec::new();
    let added = node.add_capability(connect, |warning| warnings.push(warning))?;
    Ok(Done { warnings, ..Done::new("Connected").then(link("/capability", &added.capability.id)) })
}

fn settings(form: &Form) -> Result<Settings> {
    let given = |name| form.changed(name).filter(|text| !text.trim().is_empty());
    Ok(Settings {
        access: given("access").map(|text| text.parse()).transpose()?,
        mode: given("mode").map(|text| text.parse()).transpose()?,
        limit: given("limit").map(|text| text.parse()).transpose()?,
    })
}

fn share(node: &Node, form: &Form) -> Result<Done> {
    let (id, accept_changes) = (form.get("id").to_owned(), form.find("accept").is_some());
    let shared = node
        .share(&ShareTools {
            id: id.clone(),
            tools: form.all("tool"),
            all: false,
            settings: settings(form)?,
            accept_changes,
        })?
        .shared;
    let done = Done::new(format!("Shared {}", counted(shared.len(), "tool")));
    // Republishing replaces the capability whose page this is.
    Ok(match (node.capability(&id), &shared[..]) {
        (Ok(_), _) => done,
        (Err(_), [only]) => done.then(link("/capability", &only.capability)),
        (Err(_), _) => done.then("/capabilities".to_owned()),
    })
}

fn login(ui: &Ui, node: &Node, id: &str) -> Result<()> {
    let (login, logins, id) = (node.login(id, Default::default())?, ui.logins.clone(), id.to_owned());
    logins.lock().insert(id.clone(), Ok(login.url().to_owned()));
    std::thread::Builder::new().spawn(move || match login.finish() {
        Ok(()) => logins.lock().remove(&id),
        Err(error) => logins.lock().insert(id, Err(error.message)),
    })?;
    Ok(())
}
