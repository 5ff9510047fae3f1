//! How a capability and its server are shown to their owner. No view holds the value of a secret.

use braid_base::error::Result;
use braid_core::Time;
use braid_system::platform;
use schemars::JsonSchema;
use serde::Serialize;

use crate::model::capability::Capability;
use crate::model::pin::{Discovery, Drift};
use crate::model::prerequisite::Prerequisite;
use crate::model::server::{Server, Target};
use crate::model::terms::Mode;
use crate::ops::terms::TermsView;
use crate::store::Tx;

/// A capability, as a list shows it.
#[derive(Serialize, JsonSchema)]
#[schemars(description = "")]
pub struct CapabilityView {
    /// Its id, which starts with `cap-`.
    #[schemars(description = "")]
    pub id: String,
    /// Its name, which need not be unique.
    #[schemars(description = "")]
    pub name: String,
    /// The name of its tool, once it has one.
    #[schemars(description = "")]
    pub tool: Option<String>,
    /// The name under which its server was first added, which callers see.
    #[schemars(description = "")]
    pub server_name: String,
    /// Whether it is on offer.
    #[schemars(description = "")]
    pub published: bool,
    /// Its terms, which are in force while it is on offer.
    #[schemars(description = "")]
    #[serde(flatten)]
    pub terms: TermsView,
    /// Whether it has an input schema to show to callers.
    #[schemars(description = "")]
    pub has_schema: bool,
    /// What others see as its mode, which is `off` for a descriptor that is not ready.
    pub offered_mode: Mode,
    /// Whether it and its server are fully set up.
    #[schemars(description = "")]
    pub ready: bool,
    /// How its tool differs from its pin in the latest discovery, if it does. Calls are then refused.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub drift: Option<Drift>,
}

/// A capability in full.
#[derive(Serialize, JsonSchema)]
#[schemars(description = "")]
pub struct Details {
    /// What a list shows of it.
    #[schemars(description = "")]
    #[serde(flatten)]
    pub capability: CapabilityView,
    /// The description in its manifest, or else in its pin.
    #[schemars(description = "")]
    pub description: String,
    /// The hash of its pin.
    #[schemars(description = "")]
    pub pin: Option<String>,
    /// When its offer lapses.
    #[schemars(description = "")]
    pub expires_at: Option<Time>,
    /// Its server.
    #[schemars(description = "")]
    pub server: ServerView,
    /// What still has to be set up.
    #[schemars(description = "")]
    pub missing: Vec<Missing>,
}

/// A capability's server.
#[derive(Serialize, JsonSchema)]
#[schemars(description = "")]
pub struct ServerView {
    /// Its URL, if it is remote.
    #[schemars(description = "")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// Its program and arguments, if it is local.
    #[schemars(description = "")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<Vec<String>>,
    /// Whether calls may go to it. A command needs no consent.
    pub allowed: bool,
    /// Whether it is known to want a sign-in.
    #[schemars(description = "")]
    pub asks_sign_in: bool,
    /// Whether the node has tokens for it.
    #[schemars(description = "")]
    pub signed_in: bool,
    /// Its secrets, in order of name.
    #[schemars(description = "")]
    pub secrets: Vec<SecretView>,
    /// When its tools were last discovered.
    #[schemars(description = "")]
    pub discovered_at: Option<Time>,
}

/// One of a server's secrets.
#[derive(Serialize, JsonSchema)]
#[schemars(description = "")]
pub struct SecretView {
    /// The name of its header or environment variable.
    #[schemars(description = "")]
    pub name: String,
    /// Whether it has a value.
    #[schemars(description = "")]
    pub set: bool,
}

/// Something that has to be set up before a capability can be called.
#[derive(Serialize, JsonSchema)]
#[schemars(description = "")]
pub struct Missing {
    /// What it is.
    #[schemars(description = "")]
    pub what: String,
    /// The command that supplies it.
    #[schemars(description = "")]
    pub fix: String,
}

/// A manifest whose signature holds.
#[derive(Serialize, JsonSchema)]
#[schemars(description = "")]
pub struct Verified {
    /// Always true, since any other manifest is an error.
    #[schemars(description = "")]
    pub valid: bool,
    /// The capability's id.
    #[schemars(description = "")]
    pub id: String,
    /// The capability's name.
    #[schemars(description = "")]
    pub name: String,
    /// The id of the node that signed it.
    #[schemars(description = "")]
    pub signer: String,
}

impl CapabilityView {
    /// `discovery` is the server's latest. It can be large, so a list reads it once for all of that server's views.
    pub(crate) fn of(
        tx: &Tx<'_>,
        capability: &Capability,
        server: &Server,
        discovery: Option<&Discovery>,
    ) -> Result<Self> {
        Ok(Self {
            id: capability.id.clone(),
            name: capability.name.clone(),
            tool: capability.tool.clone(),
            server_name: tx.name_of_server(server)?,
            published: capability.is_published(),
            terms: TermsView::of(tx, &capability.terms)?,
            has_schema: capability.pin.is_some() && !capability.is_from_descriptor(),
            offered_mode: capability.offered_mode(server),
            ready: capability.is_ready(server),
            drift: capability.drift_in(discovery),
        })
    }
}

impl Details {
    pub(crate) fn of(tx: &Tx<'_>, capability: &Capability) -> Result<Self> {
        let server = tx.server_of(capability)?;
        let discovery = tx.get::<Discovery>(&capability.server_key)?;
        let prerequisites = capability.missing_prerequisites(&server);

        let description = match (&capability.manifest, &capability.pin) {
            (Some(manifest), _) => &manifest.description,
            (None, Some(pin)) => pin.description(),
            (None, None) => "",
        };
        Ok(Self {
            capability: CapabilityView::of(tx, capability, &server, discovery.as_ref())?,
            description: description.to_owned(),
            pin: capability.pin.as_ref().map(|pin| pin.hash.clone()),
            expires_at: capability.expires_at.clone(),
            server: ServerView::of(&server, discovery),
            missing: prerequisites.iter().map(|prerequisite| Missing::of(prerequisite, &capability.id)).collect(),
        })
    }
}

impl ServerView {
    fn of(server: &Server, discovery: Option<Discovery>) -> Self {
        let command = match &server.target {
            Target::Command { words, .. } => Some(words.clone()),
            Target::Url(_) => None,
        };
        let secrets =
            server.secrets.iter().map(|(name, value)| SecretView { name: name.clone(), set: value.is_some() });

        Self {
            url: server.url().map(str::to_owned),
            command,
            allowed: !server.lacks_consent(),
            asks_sign_in: server.asks_sign_in,
            signed_in: server.sign_in.is_some(),
            secrets: secrets.collect(),
            discovered_at: discovery.map(|discovery| discovery.at),
        }
    }

    /// Its command, quoted as for a shell. This is empty for a remote server.
    pub fn command_line(&self) -> String {
        let words = self.command.as_deref().unwrap_or_default();
        platform::join_command_line(words).unwrap_or_default()
    }
}

impl Missing {
    fn of(prerequisite: &Prerequisite, capability_id: &str) -> Self {
        Self { what: prerequisite.description(), fix: prerequisite.command(capability_id) }
    }
}
