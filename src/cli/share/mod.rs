//! The sharing commands. Those that read what others sent catch up first, and those that change something send it after.

pub mod args;
mod render;

use std::io::IsTerminal;
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use braid_base::error::{Context, Result, UserError};
use braid_share::ops::Warned;
use braid_share::ops::capabilities::{self, NewCapability};
use braid_share::ops::servers::LoginOptions;
use braid_share::ops::withdraw::Scope;
use braid_share::{Daemon, Mailer, Node, Status, Timeouts, limits};
use braid_system::environment;
use schemars::JsonSchema;
use serde::Serialize;
use tokio_util::sync::CancellationToken;

use super::input::Input;
use super::output::{diagnose, spinning};
use super::render::{Render, line};
use super::{NOT_YET, Shell, warner};
use args::{Capability, Contact, NodeCommand, Request, Share, Sharing, Upstream};

/// How long `request approve` waits to say how the call ended.
const APPROVAL_WAIT: Duration = Duration::from_secs(10);

#[derive(Serialize, JsonSchema)]
pub struct Running {
    running: bool,
}

pub fn post() -> Result<Mailer> {
    Mailer::new(node()?, warner())
}

fn node() -> Result<Node> {
    Node::open(&environment::node_folder()?)
}

impl Shell {
    pub(super) fn share(&mut self, command: Sharing) -> Result<()> {
        match command {
            Sharing::Node(command) => self.node(command),
            Sharing::Contact(Contact::Add { name, card }) => self.change(|node| node.add_contact(&name, &card)),
            Sharing::Contact(Contact::List) => self.fetch(Node::contacts),
            Sharing::Contact(Contact::Remove { name }) => self.change(|node| node.remove_contact(&name)),
            Sharing::Capability(command) => self.capability(command),
            Sharing::Share(Share::Tools(request)) if request.only_lists() => {
                self.print(&node()?.discovered_tools(&request.id)?)
            }
            Sharing::Share(Share::Tools(request)) => {
                self.change(|node| node.share_tools(&request).map(warn))?;
                note_if_stopped(&node()?);
                Ok(())
            }
            Sharing::Share(Share::Withdraw { ids, all }) => {
                self.change(|node| node.withdraw(&ids, scope(all)).map(warn))
            }
            Sharing::Offers => self.fetch(Node::offers),
            Sharing::Call { capability, args, wait } => self.call(&capability, args, wait),
            Sharing::Request(Request::List) => self.fetch(Node::requests),
            Sharing::Request(Request::Show { id }) => self.fetch(|node| node.request(&id)),
            Sharing::Request(Request::Approve { id }) => self.decide(|node| node.approve(&id)),
            Sharing::Request(Request::Deny { id }) => self.decide(|node| node.deny(&id)),
            Sharing::Audit(limit) => self.fetch(|node| node.audit(limit.get())),
        }
    }

    fn node(&mut self, command: NodeCommand) -> Result<()> {
        match command {
            NodeCommand::Init { name, relay } => {
                let card = Node::init(
                    &environment::node_folder()?,
                    &name,
                    &relay,
                    environment::variable("BRAID_RELAY_TOKEN"),
                )?
                .card()?;
                post()?.send_and_receive()?;
                self.out
                    .result(&card, || format!("made the node {}; `braid node card` prints its card", card.node.name))
            }
            NodeCommand::Card => self.print(&node()?.card()?),
            NodeCommand::List => self.fetch(Node::nodes),
            NodeCommand::Link { card } => self.change(|node| node.link_node(&card)),
            NodeCommand::Join { grant } => {
                let card = changed(|node| node.join_account(&grant).map(warn))?;
                self.out.result(&card, || "joined the account".to_owned())
            }
            NodeCommand::Unlink { node } => self.change(|own| own.unlink_node(&node)),
            NodeCommand::Run { call_timeout, idle_timeout } => {
                let daemon = Daemon::start(node()?, Timeouts { call: call_timeout, idle: idle_timeout }, warner())?;
                self.out.result(&Running { running: true }, || "node running".to_owned())?;
                self.out.flush()?;
                daemon.run()
            }
        }
    }

    fn capability(&mut self, command: Capability) -> Result<()> {
        match command {
            Capability::Add { name, url, secrets, descriptor, command } => {
                let folder = &self.folder()?;
                let url = match url {
                    Some(url) if url == "-" => Some(secret(Path::new("-"))?),
                    url => url,
                };
                let added = changed(|node| match descriptor {
                    Some(file) => {
                        let toml = Input::default().text(&file, limits::MAX_DEFINITION_SIZE)?;
                        node.add_descriptor(&toml, folder).map(warn).context(file.display())
                    }
                    None => {
                        let name = name.unwrap_or_default();
                        node.add_capability(NewCapability { name, url, command, secrets, folder }).map(warn)
                    }
                })?;
                self.out.result(&added, || added.capability.id.clone())
            }
            Capability::List => self.print(&node()?.capabilities()?),
            Capability::Show { id, manifest: false } => self.print(&node()?.capability_details(&id)?),
            Capability::Show { id, manifest: true } => self.print(&node()?.manifest(&id)?),
            Capability::Remove { id, all } => self.change(|node| node.remove_capability(&id, scope(all)).map(warn)),
            Capability::Verify { file } => self.print(
                &capabilities::verify_manifest(&Input::default().text(&file, limits::MAX_PEER_MESSAGE_SIZE)?)
                    .context(file.display())?,
            ),
        }
    }

    pub(super) fn upstream(&mut self, command: Upstream) -> Result<()> {
        let (details, done) = match command {
            Upstream::Discover { id } => {
                return self.change(|node| spinning("discovering", || node.discover(&id)).map(warn));
            }
            Upstream::Check { id } => return self.print(&spinning("checking", || node()?.check_readiness(&id))?),
            Upstream::Pin { id, tool } => {
                (changed(|node| node.pin_tool(&id, &tool).map(warn))?, format!("pinned to {tool}"))
            }
            Upstream::Secret { id, name, remove: true } => {
                (changed(|node| node.remove_secret(&id, &name).map(warn))?, format!("forgot the secret {name}"))
            }
            Upstream::Secret { id, name, .. } => {
                node()?.capability_details(&id)?;
                let value = secret(Path::new("-"))?;
                (changed(|node| node.set_secret(&id, &name, &value).map(warn))?, format!("saved the secret {name}"))
            }
            Upstream::Login { id, no_browser, client_id, client_secret_file, client_metadata_url, scopes, port } => {
                let secret = client_secret_file.as_deref().map(secret).transpose()?;
                let client = LoginOptions { id: client_id, secret, metadata_url: client_metadata_url, scopes, port };
                let signed_in = changed(|node| {
                    let login = node.begin_login(&id, client)?;
                    self.invite(login.authorisation_url())?;
                    if !no_browser {
                        super::browser::open_browser(&login.browser_url());
                    }
                    login.finish()?;
                    node.capability_details(&id)
                });
                (signed_in?, "signed in".to_owned())
            }
            Upstream::Logout { id } => (changed(|node| node.logout(&id).map(warn))?, "signed out".to_owned()),
            Upstream::AllowRemote { id, revoke } => {
                let details = changed(|node| node.allow_remote(&id, !revoke))?;
                let may = if revoke { "no call goes" } else { "calls may go" };
                let done = format!("{may} to {}", details.server.url.as_deref().unwrap_or_default());
                (details, done)
            }
        };
        self.out.result(&details, || line(done))
    }

    fn invite(&mut self, url: &str) -> Result<()> {
        diagnose("note", "sign in at this address, in a browser on this machine");
        if self.out.json {
            // Redaction could spoil it: a challenge may look like a doc id.
            eprintln!("{}", line(url));
        } else {
            self.out.put(&(line(url) + "\n")).and_then(|()| self.out.flush())?;
        }
        Ok(())
    }

    fn call(&mut self, capability: &str, args: String, wait: Option<Duration>) -> Result<()> {
        let json =
            if args == "-" { Input::default().text(Path::new("-"), limits::MAX_PEER_MESSAGE_SIZE)? } else { args };
        let arguments = braid_base::text::parse_exact_json(&json)
            .and_then(|value| Ok(serde_json::from_value(value)?))
            .map_err(|error| {
                UserError::new(format!("--args is not a JSON object: {error}"))
                    .hint(r#"write it like '{"name": "value"}'"#)
            })?;
        let post = post()?;
        post.send_and_receive()?;
        let (id, patience) = post.node.call(capability, arguments)?;
        post.send_and_receive()?;
        let called =
            spinning("waiting", || post.wait_for_outcome(&id, wait.unwrap_or(patience), &CancellationToken::new()))?;
        match called.status {
            Status::Done => {}
            Status::Pending => {
                diagnose("note", &format!("it is pending; `braid request show {id}` will have the result"));
                self.exit = ExitCode::from(NOT_YET);
            }
            status => {
                diagnose("error", &format!("{status}: {}", called.reason.as_deref().unwrap_or_default()));
                self.exit = ExitCode::FAILURE;
            }
        }
        self.print(&called)
    }

    fn decide(&mut self, decide: impl FnOnce(&Node) -> Result<String>) -> Result<()> {
        let post = post()?;
        post.send_and_receive()?;
        let id = decide(&post.node)?;
        let wait = if post.node.is_running() { APPROVAL_WAIT } else { Duration::ZERO };
        if post.wait_for_outcome(&id, wait, &CancellationToken::new())?.status == Status::Pending {
            note_if_stopped(&post.node);
        }
        post.send_and_receive()?;
        let request = post.node.request(&id)?;
        self.out.result(&request, || format!("{id}: {}", request.status_with_stage()))
    }

    fn change<T: Serialize + Render>(&mut self, change: impl FnOnce(&Node) -> Result<T>) -> Result<()> {
        self.print(&changed(change)?)
    }

    fn fetch<T: Serialize + Render>(&mut self, read: impl FnOnce(&Node) -> Result<T>) -> Result<()> {
        let post = post()?;
        post.send_and_receive()?;
        self.print(&read(&post.node)?)
    }
}

fn changed<T>(change: impl FnOnce(&Node) -> Result<T>) -> Result<T> {
    let post = post()?;
    let result = change(&post.node)?;
    post.send_and_receive()?;
    Ok(result)
}

/// Prints an operation's warnings, and gives its result.
fn warn<T>(outcome: Warned<T>) -> T {
    for warning in outcome.warnings {
        diagnose("warning", &warning.message);
        if let Some(detail) = warning.detail {
            super::output::to_stderr(&detail);
        }
    }
    outcome.value
}

fn scope(all: bool) -> Scope {
    if all { Scope::Server } else { Scope::Capability }
}

fn note_if_stopped(node: &Node) {
    if !node.is_running() {
        diagnose("note", "calls are answered, and offers renewed, only while `braid node run` is running");
    }
}

/// From a file, a pipe, or a terminal that does not echo it.
fn secret(path: &Path) -> Result<String> {
    if path == "-" && std::io::stdin().is_terminal() && std::io::stderr().is_terminal() {
        eprint!("secret: ");
        return Ok(console::Term::stderr().read_secure_line()?);
    }
    Ok(Input::default().text(path, limits::MAX_SECRET_SIZE)?.trim().to_owned())
}
