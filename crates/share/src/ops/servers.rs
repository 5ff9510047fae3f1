//! Setting a server up: secrets, sign-in, consent, discovery and pins.

use braid_base::error::{Result, UserError, list_first_few};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::capabilities::{Details, Missing};
use super::publish::check_offered;
use super::{Warned, Warning};
use crate::Node;
use crate::capability::{Capability, Pin};
use crate::server::{Discovery, Need, Server};
use crate::store::Tx;
use crate::upstream::Upstream;
pub use crate::upstream::{Login, LoginOptions};

#[derive(Serialize, JsonSchema)]
pub struct Tools {
    pub capability: String,
    pub tools: Vec<ToolView>,
}

#[derive(Serialize, JsonSchema)]
pub struct ToolView {
    pub name: String,
    pub description: String,
    pub input_schema: Value,
    pub shared: bool,
    /// The capability that shares it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub capability: Option<String>,
    /// Whether it differs from its pin, and how.
    pub changed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub drift: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Checked {
    pub capability: String,
    /// Whether a call would run now.
    pub ready: bool,
    pub missing: Vec<Missing>,
    /// How the tool has changed since it was pinned.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub drift: Option<String>,
    /// Why the server's tools could not be listed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
}

impl Node {
    pub fn set_secret(&self, id: &str, name: &str, value: &str) -> Result<Warned<Details>> {
        self.change_with_warnings(|tx, warnings| {
            let (capability, mut server) = tx.server(id)?;
            let declared = server.secrets.len();
            // What looked like a demand for a sign-in may have been for this.
            server.asks_sign_in = server.sign_in.is_some();
            server.set_secret(name.trim(), Some(value.trim().to_owned()))?;
            tx.put(&server)?;
            // A new name, while a declared one has no value, is probably that one mistyped.
            if server.secrets.len() > declared {
                for need in server.missing_secrets() {
                    let need = need.told(&capability.id);
                    warnings.push(format!("the server had no secret of that name, and {need}").into());
                }
            }
            tx.details(&capability)
        })
    }

    pub fn remove_secret(&self, id: &str, name: &str) -> Result<Warned<Details>> {
        self.change_with_warnings(|tx, warnings| {
            let (capability, mut server) = tx.server(id)?;
            if server.secrets.remove(name.trim()).is_none() {
                return Err(UserError::not_found("the server has no secret of that name")
                    .hint("`braid capability show` lists them"));
            }
            tx.put(&server)?;
            let offers = tx.offers_of(&capability.server)?;
            if !offers.is_empty() {
                let offers = Capability::list(&offers);
                warnings.push(format!("still on offer, and from now on called without that secret: {offers}").into());
            }
            tx.details(&capability)
        })
    }

    /// Lets calls go to a capability's remote server.
    pub fn give_consent(&self, id: &str) -> Result<Details> {
        self.allow_remote(id, true)
    }

    /// Stops calls from going to a capability's remote server.
    pub fn revoke_consent(&self, id: &str) -> Result<Details> {
        self.allow_remote(id, false)
    }

    // SHIM: use Node::give_consent or Node::revoke_consent instead
    pub fn allow_remote(&self, id: &str, is_allowed: bool) -> Result<Details> {
        self.change(|tx| {
            let (capability, mut server) = tx.server(id)?;
            if server.url().is_none() {
                return Err(UserError::new("this server is a command on this machine, and needs no consent"));
            }
            server.is_allowed = is_allowed;
            tx.put(&server)?;
            tx.details(&capability)
        })
    }

    pub fn begin_login(&self, id: &str, client: LoginOptions) -> Result<Login> {
        let ((_, server), owner) = self.read(|tx| Ok((tx.server(id)?, tx.owner()?)))?;
        Login::begin(self, server, &owner.name, client)
    }

    pub fn logout(&self, id: &str) -> Result<Warned<Details>> {
        self.change_with_warnings(|tx, warnings| {
            let (capability, server) = tx.server(id)?;
            if server.sign_in.is_some() {
                tx.set_sign_in(&capability.server, None)?;
            } else {
                warnings.push("the server had no sign-in, so nothing has changed".to_owned().into());
            }
            tx.details(&capability)
        })
    }

    /// Lists the server's tools and records them. A descriptor's tool is pinned when it is first seen.
    pub fn discover(&self, id: &str) -> Result<Warned<Tools>> {
        let (capability, server) = self.read(|tx| tx.server(id))?;
        let tools = self.list_tools(&capability, &server)?;
        self.change_with_warnings(|tx, warnings| {
            let mut server = tx.server(&capability.id)?.1;
            server.asks_sign_in = server.sign_in.is_some();
            tx.put(&server)?;
            for mut own in tx.capabilities_of(&capability.server)?.into_iter().filter(|own| own.pin.is_none()) {
                if let Some(pin) = own.tool.as_ref().and_then(|tool| Pin::among(&tools, tool)) {
                    own.pin_to(pin.clone(), tx.me)?;
                    tx.put(&own)?;
                }
            }
            for offer in tx.offers_of(&capability.server)? {
                warnings.extend(broken_offer(&offer, &tools));
            }
            tx.put(&Discovery { server: capability.server.clone(), at: tx.now.clone(), tools })?;
            tx.tools(&capability)
        })
    }

    /// The tools of the latest discovery.
    pub fn discovered_tools(&self, id: &str) -> Result<Tools> {
        self.read(|tx| tx.tools(&tx.server(id)?.0))
    }

    /// Asks the server, and records nothing.
    pub fn check_readiness(&self, id: &str) -> Result<Checked> {
        let (capability, server) = self.read(|tx| tx.server(id))?;
        let listed = self.list_tools(&capability, &server);
        let drift = capability.pin.as_ref().zip(listed.as_ref().ok()).and_then(|(pin, listed)| {
            let gone = || Some(format!("the server no longer lists {} exactly once\n", pin.tool()));
            Pin::among(listed, pin.tool()).map_or_else(gone, |now| pin.drift(now))
        });
        let (missing, problem) =
            (self.capability_details(&capability.id)?.missing, listed.err().map(|error| error.message));
        let ready = missing.is_empty() && drift.is_none() && problem.is_none();
        Ok(Checked { capability: capability.id, ready, missing, drift, problem })
    }

    pub fn pin_tool(&self, id: &str, tool: &str) -> Result<Warned<Details>> {
        self.change_with_warnings(|tx, warnings| {
            let (mut capability, _) = tx.server(id)?;
            let id = capability.id.clone();
            let pin = discovered(&tx.discovery(&capability)?, tool.trim(), &id)?.clone();
            if let Some(own) =
                capability.tool.as_ref().filter(|own| capability.manifest.is_some() && *own != pin.tool())
            {
                return Err(UserError::new(format!(
                    "{id} was published for {own}, and a capability keeps its one tool"
                ))
                .hint(format!("share another with `braid share tools {id} TOOL`")));
            }
            let drift = capability.pin.as_ref().filter(|_| capability.is_published()).and_then(|old| old.drift(&pin));
            if drift.is_some() {
                let message = "this accepts a change to a tool that is on offer".to_owned();
                warnings.push(Warning { message, detail: drift });
            }
            capability.pin_to(pin, tx.me)?;
            tx.put(&capability)?;
            check_offered(tx)?;
            tx.details(&capability)
        })
    }

    fn list_tools(&self, capability: &Capability, server: &Server) -> Result<Vec<Pin>> {
        let missing: Vec<_> = server.missing_secrets().map(|need| need.told(&capability.id)).collect();
        if !missing.is_empty() {
            return Err(UserError::new(format!("the server cannot be reached yet: {}", missing.join("; "))));
        }
        let owner = self.read(|tx| tx.owner())?;
        Upstream::list_once(self, server, &owner.name).map_err(|fault| fault.explained(&capability.id))
    }
}

/// Says why calls to an offer are refused, if its server no longer lists the tool as it was pinned.
fn broken_offer(offer: &Capability, listed: &[Pin]) -> Option<Warning> {
    let now = Pin::among(listed, offer.tool.as_ref()?);
    let problem = match (&offer.pin, now) {
        (_, None) => "the server does not list its tool",
        (Some(pin), Some(now)) if pin.hash != now.hash => "its tool has changed; `braid share tools` shows how",
        _ => return None,
    };
    Some(format!("{} is on offer, but calls to it are refused: {problem}", offer.name_and_id()).into())
}

/// A tool of the latest discovery, if it can be shared.
pub(super) fn discovered<'a>(discovery: &'a Discovery, tool: &str, id: &str) -> Result<&'a Pin> {
    let pin = Pin::among(&discovery.tools, tool).ok_or_else(|| {
        let listed = list_first_few(discovery.tools.iter().map(Pin::tool));
        let lacks = if discovery.tools.iter().any(|pin| pin.tool() == tool) { "has more than one" } else { "has no" };
        UserError::new(format!(
            "the latest discovery {lacks} tool {tool:?} (it has {listed}): run `{}`",
            Need::Discovery.mend(id)
        ))
    })?;
    pin.validator().map(|_| pin)
}

impl Tx<'_> {
    pub(super) fn capabilities_of(&self, server: &str) -> Result<Vec<Capability>> {
        Ok(self.all::<Capability>()?.into_iter().filter(|capability| capability.server == server).collect())
    }

    /// Those of a server's capabilities that are on offer.
    pub(super) fn offers_of(&self, server: &str) -> Result<Vec<Capability>> {
        let mut capabilities = self.capabilities_of(server)?;
        capabilities.retain(Capability::is_published);
        Ok(capabilities)
    }

    pub(super) fn discovery(&self, capability: &Capability) -> Result<Discovery> {
        let mend = Need::Discovery.mend(&capability.id);
        self.get(&capability.server)?
            .ok_or_else(|| UserError::new(format!("the server's tools are not known yet: run `{mend}`")))
    }

    fn tools(&self, capability: &Capability) -> Result<Tools> {
        let own = self.capabilities_of(&capability.server)?;
        let view = |now: &Pin| {
            let holder = super::publish::holder(&own, now.tool(), &capability.id);
            let drift = holder.and_then(|holder| holder.pin.as_ref()?.drift(now));
            let sharer = holder.filter(|holder| holder.is_published());
            ToolView {
                name: now.tool().to_owned(),
                description: now.description().to_owned(),
                input_schema: now.schema().clone(),
                shared: sharer.is_some(),
                capability: sharer.map(|sharer| sharer.id.clone()),
                changed: drift.is_some(),
                drift,
            }
        };
        Ok(Tools {
            capability: capability.id.clone(),
            tools: self.discovery(capability)?.tools.iter().map(view).collect(),
        })
    }
}
