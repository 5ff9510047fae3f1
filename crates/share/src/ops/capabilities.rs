//! Adding capabilities, from a server or a descriptor, and looking at them.

use std::path::Path;

use braid_base::error::{Context, Result, UserError};
use braid_core::Time;
use braid_core::limits::NAME;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::publish::{TermChanges, check_offered};
use super::{Warned, Warning};
use crate::capability::{Capability, Manifest};
use crate::server::{Discovery, Need, Server, Target};
use crate::signed::Signed;
use crate::store::Tx;
use crate::terms::Audience;
use crate::{Access, Limit, Mode, Node};

#[derive(Serialize, JsonSchema)]
pub struct CapabilityView {
    pub id: String,
    pub name: String,
    pub tool: Option<String>,
    pub published: bool,
    pub access: Access,
    pub mode: Mode,
    pub limit: Limit,
    pub has_schema: bool,
    /// What others see as its mode, which is `off` for a descriptor that is not ready.
    pub offered_mode: Mode,
    pub ready: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Details {
    #[serde(flatten)]
    pub capability: CapabilityView,
    pub description: String,
    pub pin: Option<String>,
    pub expires_at: Option<Time>,
    pub server: ServerView,
    pub missing: Vec<Missing>,
}

#[derive(Serialize, JsonSchema)]
pub struct ServerView {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<Vec<String>>,
    /// Whether calls may go to it. A command needs no consent.
    pub allowed: bool,
    pub asks_sign_in: bool,
    pub signed_in: bool,
    pub secrets: Vec<SecretView>,
    pub discovered_at: Option<Time>,
}

impl ServerView {
    /// Empty for a URL.
    pub fn command_line(&self) -> String {
        shlex::try_join(self.command.iter().flatten().map(String::as_str)).unwrap_or_default()
    }
}

#[derive(Serialize, JsonSchema)]
pub struct SecretView {
    pub name: String,
    pub set: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Missing {
    pub what: String,
    pub fix: String,
}

impl Missing {
    pub(super) fn of(need: &Need, id: &str) -> Self {
        Self { what: need.lack(), fix: need.mend(id) }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Verified {
    pub valid: bool,
    pub id: String,
    pub name: String,
    pub signer: String,
}

/// A server, as someone names it.
pub struct NewCapability<'a> {
    pub name: String,
    pub url: Option<String>,
    pub command: Vec<String>,
    pub secrets: Vec<String>,
    /// Where a command is to run.
    pub folder: &'a Path,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Descriptor {
    name: String,
    #[serde(default)]
    description: String,
    tool: String,
    url: Option<String>,
    command: Option<Words>,
    #[serde(default)]
    secrets: Vec<String>,
    access: Option<Access>,
    mode: Option<Mode>,
    limit: Option<Limit>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a command line, or an array of its words")]
enum Words {
    Line(String),
    Split(Vec<String>),
}

/// The words of a command line, by a shell's rules for quotes.
pub fn split_command_line(line: &str) -> Result<Vec<String>> {
    shlex::split(line).ok_or_else(|| UserError::new("the command has a quote that is not closed"))
}

pub fn verify_manifest(json: &str) -> Result<Verified> {
    let object: serde_json::Map<_, _> = serde_json::from_str(json).context("it is not a manifest")?;
    let manifest = Signed::<Manifest>::try_from(object)?;
    Ok(Verified {
        valid: true,
        id: manifest.id.clone(),
        name: manifest.name.clone(),
        signer: manifest.signer.to_string(),
    })
}

impl Node {
    pub fn add_capability(&self, connect: NewCapability<'_>) -> Result<Warned<Details>> {
        self.change_with_warnings(|tx, warnings| tx.details(&add(tx, connect, warnings)?))
    }

    /// Publishes what a TOML file describes, at once and so with no schema.
    pub fn add_descriptor(&self, toml: &str, folder: &Path) -> Result<Warned<Details>> {
        let descriptor: Descriptor = toml_edit::de::from_str(toml).map_err(|error| {
            braid_base::text::toml_error(toml, error.span(), error.message()).hint(
                "a descriptor has name, description, tool, url or command, and may have access, mode, limit, secrets",
            )
        })?;
        let Descriptor { name, description, tool, url, command, secrets, access, mode, limit } = descriptor;
        NAME.check_not_blank("the tool's name", &tool)?;
        let command = match command {
            Some(Words::Line(line)) => split_command_line(&line)?,
            Some(Words::Split(words)) => words,
            None => Vec::new(),
        };
        self.change_with_warnings(|tx, warnings| {
            let mut capability = add(tx, NewCapability { name, url, command, secrets, folder }, warnings)?;
            capability.tool = Some(tool.trim().to_owned());
            TermChanges { access, mode, limit }.apply(tx, &mut capability.terms)?;
            capability.describe(&description.replace("\r\n", "\n"), None, tx.me)?;
            capability.offer(&tx.now)?;
            tx.put(&capability)?;
            check_offered(tx)?;
            tx.details(&capability)
        })
    }

    pub fn capabilities(&self) -> Result<Vec<CapabilityView>> {
        self.read(|tx| tx.all()?.iter().map(|capability| tx.view(capability, &tx.server_of(capability)?)).collect())
    }

    pub fn capability_details(&self, id: &str) -> Result<Details> {
        self.read(|tx| tx.details(&tx.capability(id)?))
    }

    pub fn manifest(&self, id: &str) -> Result<Value> {
        let Capability { id, manifest, .. } = self.read(|tx| tx.capability(id))?;
        let unpublished =
            || UserError::new(format!("{id} has never been published")).hint(format!("see `braid share tools {id}`"));
        Ok(serde_json::to_value(manifest.ok_or_else(unpublished)?)?)
    }

    /// The other capabilities of the same server.
    pub fn sibling_capabilities(&self, id: &str) -> Result<Vec<CapabilityView>> {
        self.read(|tx| {
            let (capability, server) = tx.server(id)?;
            let mut siblings = tx.capabilities_of(&capability.server)?;
            siblings.retain(|sibling| sibling.id != capability.id);
            siblings.iter().map(|sibling| tx.view(sibling, &server)).collect()
        })
    }
}

fn add(tx: &Tx<'_>, connect: NewCapability<'_>, warnings: &mut Vec<Warning>) -> Result<Capability> {
    let name = connect.name.trim().to_owned();
    let target = Target::new(connect.url, connect.command, connect.folder.to_owned())?;
    NAME.check_not_blank("a capability's name", &name)?;
    if let Some(namesake) = tx.all::<Capability>()?.iter().find(|other| other.is_named(&name)) {
        warnings.push(format!("{} is also called {name}, so commands will need an id for either", namesake.id).into());
    }
    let mut capability = Capability::new(tx.me.id(), name, target.key(), rand::random());
    let mut server = tx.get(&capability.server)?.unwrap_or_else(|| Server::new(target));
    let known = server.secrets.clone();
    connect.secrets.iter().try_for_each(|secret| server.set_secret(secret.trim(), None))?;
    capability.declared = server.secrets.keys().filter(|name| !known.contains_key(*name)).cloned().collect();
    if !capability.declared.is_empty() && !tx.offers_of(&capability.server)?.is_empty() {
        let secrets = capability.declared.join(", ");
        let id = &capability.id;
        warnings
            .push(format!("this server's shared tools will not run until you give {secrets}, or remove {id}").into());
    }
    tx.put(&server)?;
    tx.put(&capability).map(|()| capability)
}

impl Tx<'_> {
    pub(super) fn view(&self, capability: &Capability, server: &Server) -> Result<CapabilityView> {
        let access = match &capability.terms.audience {
            Audience::Account => Access::Account,
            Audience::Contacts => Access::Contacts,
            Audience::Named(accounts) => {
                let named = self.contacts()?.into_iter().filter(|contact| accounts.contains(&contact.roster.signer));
                Access::Named(named.map(|contact| contact.name).collect())
            }
        };
        Ok(CapabilityView {
            id: capability.id.clone(),
            name: capability.name.clone(),
            tool: capability.tool.clone(),
            published: capability.is_published(),
            access,
            mode: capability.terms.mode,
            limit: capability.terms.limit,
            has_schema: capability.pin.is_some() && !capability.lacks_schema(),
            offered_mode: capability.offered_mode(server),
            ready: capability.needs(server).is_empty(),
        })
    }

    pub(super) fn details(&self, capability: &Capability) -> Result<Details> {
        let server = self.server_of(capability)?;
        let described = capability.manifest.as_ref().map(|manifest| manifest.description.as_str());
        Ok(Details {
            capability: self.view(capability, &server)?,
            description: described
                .or(capability.pin.as_ref().map(|pin| pin.description()))
                .unwrap_or_default()
                .to_owned(),
            pin: capability.pin.as_ref().map(|pin| pin.hash.clone()),
            expires_at: capability.expires_at.clone(),
            missing: capability.needs(&server).iter().map(|need| Missing::of(need, &capability.id)).collect(),
            server: ServerView {
                url: server.url().map(str::to_owned),
                allowed: !server.needs().contains(&Need::Consent),
                asks_sign_in: server.asks_sign_in,
                signed_in: server.sign_in.is_some(),
                secrets: server
                    .secrets
                    .iter()
                    .map(|(name, value)| SecretView { name: name.clone(), set: value.is_some() })
                    .collect(),
                discovered_at: self.get::<Discovery>(&capability.server)?.map(|discovery| discovery.at),
                command: if let Target::Command { words, .. } = server.target { Some(words) } else { None },
            },
        })
    }
}
