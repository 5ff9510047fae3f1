//! A [`Capability`] is one tool of one server, as the node that shares it keeps it.

use braid_core::Time;
use braid_log::wire::Hex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::identity::Identity;
use super::offer::{MCP_TOOL_KIND, Manifest, capability_id};
use super::pin::{Discovery, Drift, Pin};
use super::prerequisite::Prerequisite;
use super::server::Server;
use super::signed::{NodeId, Signed, StatementError};
use super::terms::{Mode, Terms};

/// One tool of one server, with its pin and its terms.
#[derive(Clone, Serialize, Deserialize)]
pub struct Capability {
    pub id: String,
    /// The random bytes that its id is derived from.
    nonce: Hex<16>,
    pub name: String,
    /// The name that it was added under. Sharing may rename a capability after its tool, and commands still accept this
    /// name.
    #[serde(rename = "label")]
    pub original_name: String,
    /// The secrets that its server did not have until this capability was added.
    #[serde(rename = "declared")]
    pub declared_secrets: Vec<String>,
    #[serde(rename = "server")]
    pub server_key: String,
    /// The name of its tool. A descriptor (a TOML file that describes a capability) gives this before there is a pin.
    pub tool: Option<String>,
    pub pin: Option<Pin>,
    pub terms: Terms,
    /// `None` until it is first published.
    pub manifest: Option<Signed<Manifest>>,
    /// When its offer lapses. `None` if it was never published, or has been withdrawn.
    pub expires_at: Option<Time>,
}

impl Capability {
    /// A capability with the default terms, and no tool yet. `nonce` must be random.
    pub fn new(node: NodeId, name: String, server_key: String, nonce: [u8; 16]) -> Self {
        Self {
            id: capability_id(node, Hex(nonce)),
            nonce: Hex(nonce),
            original_name: name.clone(),
            name,
            declared_secrets: Vec::new(),
            server_key,
            tool: None,
            pin: None,
            terms: Terms::default(),
            manifest: None,
            expires_at: None,
        }
    }

    /// Whether its owner has it on offer. The offer may still have lapsed, as it does while the daemon is stopped.
    pub fn is_published(&self) -> bool {
        self.expires_at.is_some()
    }

    /// Whether it is published, and its offer has not lapsed.
    pub fn has_live_offer(&self, now: &Time) -> bool {
        self.expires_at.as_ref().is_some_and(|expires_at| expires_at.instant() > now.instant())
    }

    /// Whether it has been published at any time, even if it is now withdrawn.
    pub fn was_ever_published(&self) -> bool {
        self.manifest.is_some()
    }

    /// Whether it was published from a descriptor, which is a TOML file that describes a capability.
    ///
    /// The server is not asked for the tool in that case, so the sign of it is a manifest with no input schema.
    pub fn is_from_descriptor(&self) -> bool {
        self.manifest.as_ref().is_some_and(|manifest| manifest.input_schema.is_none())
    }

    /// Whether this is its name, or the name that it was added under.
    pub fn is_named(&self, name: &str) -> bool {
        self.name == name || self.original_name == name
    }

    /// How an error or a warning names it. Names need not be unique, so the id is there too.
    pub fn name_and_id(&self) -> String {
        format!("{} ({})", self.name, self.id)
    }

    /// The name and id of each capability, joined by commas.
    pub fn names_and_ids(capabilities: &[Self]) -> String {
        let names: Vec<_> = capabilities.iter().map(Self::name_and_id).collect();
        names.join(", ")
    }

    /// A unified diff from its pin to the tool's current definition. `None` if it has no pin, or nothing has changed.
    pub fn diff_from_pin(&self, current: &Pin) -> Option<String> {
        self.pin.as_ref()?.diff(current)
    }

    /// How its tool differs from its pin in a discovery. `None` if it does not, or if either is missing.
    pub fn drift_in(&self, discovery: Option<&Discovery>) -> Option<Drift> {
        self.pin.as_ref()?.drift_in(&discovery?.tools)
    }

    /// Pins the capability to a tool.
    ///
    /// If the capability has a manifest, that is signed again with the pin's description and input schema. A manifest
    /// that came from a descriptor is left as it is.
    pub fn set_pin(&mut self, pin: Pin, identity: &Identity) -> Result<(), StatementError> {
        if self.was_ever_published() && !self.is_from_descriptor() {
            self.sign_manifest(pin.description(), Some(pin.input_schema()), identity)?;
        }
        self.tool = Some(pin.tool().to_owned());
        self.pin = Some(pin);
        Ok(())
    }

    /// Signs a new manifest with the node's key, in place of any that it had.
    ///
    /// `input_schema` is `None` only for a capability from a descriptor. [`Self::is_from_descriptor`] relies on that.
    pub fn sign_manifest(
        &mut self,
        description: &str,
        input_schema: Option<&Value>,
        identity: &Identity,
    ) -> Result<(), StatementError> {
        let manifest = Manifest {
            id: self.id.clone(),
            nonce: self.nonce,
            kind: MCP_TOOL_KIND.to_owned(),
            name: self.name.clone(),
            description: description.to_owned(),
            input_schema: input_schema.cloned(),
        };
        self.manifest = Some(Signed::sign(manifest, &identity.signing_key())?);
        Ok(())
    }

    /// All that has to be set up, for it or for its server, before it can be called.
    pub fn missing_prerequisites(&self, server: &Server) -> Vec<Prerequisite> {
        let mut missing = server.missing_prerequisites();
        match (&self.pin, &self.tool) {
            (Some(_), _) => {}
            (None, Some(_)) => missing.push(Prerequisite::Discovery),
            (None, None) => missing.push(Prerequisite::Pin),
        }
        missing
    }

    /// Whether it and its server are fully set up.
    pub fn is_ready(&self, server: &Server) -> bool {
        self.missing_prerequisites(server).is_empty()
    }

    /// The mode that callers see in the capability's offers.
    ///
    /// A capability from a descriptor is published before it is set up, so it shows `off` until it is ready.
    pub fn offered_mode(&self, server: &Server) -> Mode {
        if self.is_from_descriptor() && !self.is_ready(server) { Mode::Off } else { self.terms.mode }
    }
}
