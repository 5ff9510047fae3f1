//! A capability: one tool of one server, with its pin, and the manifest and offer that others see.

use braid_base::error::{Result, UserError};
use braid_core::Time;
use braid_core::limits::NAME;
use braid_log::wire::Hex;
use data_encoding::HEXLOWER;
use jsonschema::Validator;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use similar::TextDiff;

use super::identity::Identity;
use super::limits::{self, MAX_DEFINITION_SIZE};
use super::server::{Need, Server};
use super::signed::{Id, Signed, Statement};
use super::terms::{Limit, Mode, Terms};

const KIND: &str = "tool.mcp";

#[derive(Clone, Serialize, Deserialize)]
pub struct Capability {
    pub id: String,
    nonce: Hex<16>,
    pub name: String,
    /// The name that it was added under, which goes on working once it has taken its tool's.
    pub label: String,
    /// The secrets that adding it brought to its server.
    pub declared: Vec<String>,
    /// The key of its [`Server`].
    pub server: String,
    pub tool: Option<String>,
    pub pin: Option<Pin>,
    pub terms: Terms,
    pub manifest: Option<Signed<Manifest>>,
    /// When its offer lapses. `None` if it was never made, or was withdrawn.
    pub expires_at: Option<Time>,
}

impl Capability {
    pub fn new(node: Id, name: String, server: String, nonce: [u8; 16]) -> Self {
        let (nonce, terms) = (Hex(nonce), Terms::default());
        let id = id_of(node, nonce);
        Self {
            id,
            nonce,
            label: name.clone(),
            declared: Vec::new(),
            name,
            server,
            tool: None,
            pin: None,
            terms,
            manifest: None,
            expires_at: None,
        }
    }

    /// Makes its offer, or renews it.
    pub fn offer(&mut self, now: &Time) -> Result<()> {
        self.expires_at = Some(Time::at(now.instant() + limits::DAY)?);
        Ok(())
    }

    pub fn is_published(&self) -> bool {
        self.expires_at.is_some()
    }

    /// How a message names it. Names need not be unique, so the id is there too.
    pub fn name_and_id(&self) -> String {
        format!("{} ({})", self.name, self.id)
    }

    /// Names every one of them, for a message.
    pub fn list(capabilities: &[Self]) -> String {
        let names: Vec<_> = capabilities.iter().map(Self::name_and_id).collect();
        names.join(", ")
    }

    pub fn is_named(&self, name: &str) -> bool {
        self.name == name || self.label == name
    }

    /// Whether it came from a descriptor, so that its manifest says nothing of arguments.
    pub fn lacks_schema(&self) -> bool {
        self.manifest.as_ref().is_some_and(|manifest| manifest.input_schema.is_none())
    }

    /// Pins it, and keeps a manifest that has a schema true to the pin.
    pub fn pin_to(&mut self, pin: Pin, me: &Identity) -> Result<()> {
        if self.manifest.is_some() && !self.lacks_schema() {
            self.describe(pin.description(), Some(pin.schema()), me)?;
        }
        (self.tool, self.pin) = (Some(pin.tool().to_owned()), Some(pin));
        Ok(())
    }

    pub fn describe(&mut self, description: &str, input_schema: Option<&Value>, me: &Identity) -> Result<()> {
        let manifest = Manifest {
            id: self.id.clone(),
            nonce: self.nonce,
            kind: KIND.to_owned(),
            name: self.name.clone(),
            description: description.to_owned(),
            input_schema: input_schema.cloned(),
        };
        self.manifest = Some(Signed::new(manifest, &me.key())?);
        Ok(())
    }

    /// What stands between it and a call.
    pub fn needs(&self, server: &Server) -> Vec<Need> {
        let mut needs = server.needs();
        needs.extend(self.pin.is_none().then_some(if self.tool.is_some() { Need::Discovery } else { Need::Pin }));
        needs
    }

    /// A descriptor is published before anything is checked, so it is off until it is ready.
    pub fn offered_mode(&self, server: &Server) -> Mode {
        if self.lacks_schema() && !self.needs(server).is_empty() { Mode::Off } else { self.terms.mode }
    }
}

fn id_of(node: Id, nonce: Hex<16>) -> String {
    let hash = blake3::derive_key("braid 1 capability id", &[&node.0[..], &nonce.0].concat());
    format!("cap-{}", HEXLOWER.encode(&hash[..10]))
}

/// A tool's definition, and the hash that a later listing must match.
#[derive(Clone, Serialize, Deserialize)]
pub struct Pin {
    pub hash: String,
    pub definition: Value,
}

impl Pin {
    pub fn of(definition: Value) -> Result<Self> {
        let hash = blake3::hash(&serde_json_canonicalizer::to_vec(&definition)?);
        Ok(Self { hash: format!("blake3-jcs-1:{hash}"), definition })
    }

    /// The tool of this name. One that is listed twice has no one definition.
    pub fn among<'a>(listed: &'a [Self], tool: &str) -> Option<&'a Self> {
        let mut named = listed.iter().filter(|pin| pin.tool() == tool);
        named.next().filter(|_| named.next().is_none())
    }

    pub fn tool(&self) -> &str {
        self.definition["name"].as_str().unwrap_or_default()
    }

    pub fn description(&self) -> &str {
        self.definition["description"].as_str().unwrap_or_default()
    }

    pub fn schema(&self) -> &Value {
        &self.definition["inputSchema"]
    }

    /// Fails for a tool that cannot be shared, since its arguments could not be checked.
    pub fn validator(&self) -> Result<Validator> {
        let tool = self.tool();
        NAME.check_not_blank("a tool's name", tool)?;
        limits::check_json(MAX_DEFINITION_SIZE, &format!("the definition of {tool}"), &self.definition)?;
        jsonschema::validator_for(self.schema())
            .map_err(|why| UserError::new(format!("the input schema of {tool} cannot be used: {why}")))
    }

    /// How the definition has changed, as a unified diff.
    pub fn drift(&self, now: &Self) -> Option<String> {
        let text = |pin: &Self| {
            let mut sorted = pin.definition.clone();
            sorted.sort_all_objects();
            format!("{sorted:#}\n")
        };
        (self.hash != now.hash).then(|| {
            let (old, new, tool) = (text(self), text(now), self.tool());
            let diff = TextDiff::configure().timeout(std::time::Duration::from_secs(1)).diff_lines(&old, &new);
            diff.unified_diff().header(&format!("{tool} as pinned"), &format!("{tool} now")).to_string()
        })
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Manifest {
    pub id: String,
    nonce: Hex<16>,
    kind: String,
    pub name: String,
    pub description: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input_schema: Option<Value>,
}

impl Statement for Manifest {
    const TYPE: &str = "manifest";

    fn check(&self, signer: Id) -> Result<()> {
        if self.id != id_of(signer, self.nonce) || self.kind != KIND {
            return Err(UserError::new(format!("the manifest is not of a {KIND} capability that its signer made")));
        }
        NAME.check_not_blank("a capability's name", &self.name)?;
        MAX_DEFINITION_SIZE.check("a description", self.description.len())?;
        self.input_schema
            .iter()
            .try_for_each(|schema| limits::check_json(MAX_DEFINITION_SIZE, "an input schema", schema))
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Offer {
    pub capability: String,
    /// The manifest's signature.
    pub manifest: Hex<64>,
    /// The one account that this copy is for.
    pub audience: Id,
    pub mode: Mode,
    pub limit: Limit,
    pub expires_at: Time,
}

impl Statement for Offer {
    const TYPE: &str = "offer";

    fn check(&self, _: Id) -> Result<()> {
        Ok(())
    }
}
