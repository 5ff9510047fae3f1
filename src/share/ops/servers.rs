//! Setting a server up: secrets, sign-in, consent, discovery and pins.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::capabilities::{Details, Missing};
use super::publish::check_offered;
use crate::error::{Error, Result, some_of};
use crate::share::Node;
use crate::share::capability::{Capability, Pin};
use crate::share::server::{Discovery, Need, Server};
use crate::share::store::Tx;
use crate::share::upstream::{self, Upstream};
pub use crate::share::upstream::{Client, Login};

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
    pub fn set_secret(&self, id: &str, name: &str, value: &str) -> Result<Details> {
        self.edit_server(id, |server| {
            // What looked like a demand for a sign-in may have been for this.
            server.asks_sign_in = server.sign_in.is_some();
            server.set_secret(name.trim(), Some(value.trim().to_owned()))
        })
    }

    pub fn remove_secret(&self, id: &str, name: &str) -> Result<Details> {
        let unknown =
            || Error::not_found("the server has no secret of that name").hint("`braid capability show` lists them");
        self.edit_server(id, |server| server.secrets.remove(name.trim()).map(drop).ok_or_else(unknown))
    }

    pub fn allow_remote(&self, id: &str, is_allowed: bool) -> Result<Details> {
        self.edit_server(id, |server| {
            server.is_allowed = is_allowed;
            server
                .url()
                .map(drop)
                .ok_or_else(|| Error::new("this server is a command on this machine, and needs no consent"))
        })
    }

    fn edit_server(&self, id: &str, edit: impl FnOnce(&mut Server) -> Result<()>) -> Result<Details> {
        self.change(|tx| {
            let (capability, mut server) = tx.server(id)?;
            edit(&mut server)?;
            tx.put(&server)?;
            tx.details(&capability)
        })
    }

    pub fn login(&self, id: &str, client: Client) -> Result<Login> {
        let ((_, server), owner) = self.read(|tx| Ok((tx.server(id)?, tx.owner()?)))?;
        Login::begin(self, server, &owner.name, client)
    }

    pub fn logout(&self, id: &str) -> Result<Details> {
        let (capability, server) = self.read(|tx| tx.server(id))?;
        if server.sign_in.is_some() {
            upstream::replace_sign_in(self, &capability.server, None)?;
        }
        self.capability(id)
    }

    /// Lists the server's tools and records them. A descriptor's tool is pinned when it is first seen.
    pub fn discover(&self, id: &str) -> Result<Tools> {
        let (capability, server) = self.read(|tx| tx.server(id))?;
        let tools = self.list_tools(&capability, &server)?;
        self.change(|tx| {
            let mut server = tx.server(&capability.id)?.1;
            server.asks_sign_in = server.sign_in.is_some();
            tx.put(&server)?;
            for mut own in tx.capabilities_of(&capability.server)?.into_iter().filter(|own| own.pin.is_none()) {
                if let Some(pin) = own.tool.as_ref().and_then(|tool| Pin::among(&tools, tool)) {
                    own.pin_to(pin.clone(), tx.me)?;
                    tx.put(&own)?;
                }
            }
            tx.put(&Discovery { server: capability.server.clone(), at: tx.now.clone(), tools })?;
            tx.tools(&capability)
        })
    }

    /// The tools of the latest discovery.
    pub fn tools(&self, id: &str) -> Result<Tools> {
        self.read(|tx| tx.tools(&tx.server(id)?.0))
    }

    /// Asks the server, and records nothing.
    pub fn check(&self, id: &str) -> Result<Checked> {
        let (capability, server) = self.read(|tx| tx.server(id))?;
        let listed = self.list_tools(&capability, &server);
        let drift = capability.pin.as_ref().zip(listed.as_ref().ok()).and_then(|(pin, listed)| {
            let gone = || Some(format!("the server no longer lists {} exactly once\n", pin.tool()));
            Pin::among(listed, pin.tool()).map_or_else(gone, |now| pin.drift(now))
        });
        let (missing, problem) = (self.capability(&capability.id)?.missing, listed.err().map(|error| error.message));
        let ready = missing.is_empty() && drift.is_none() && problem.is_none();
        Ok(Checked { capability: capability.id, ready, missing, drift, problem })
    }

    /// `accepting` is shown the diff, if this takes in a change to a tool that is on offer.
    pub fn pin(&self, id: &str, tool: &str, accepting: impl FnOnce(String)) -> Result<Details> {
        self.change(|tx| {
            let (mut capability, _) = tx.server(id)?;
            let id = capability.id.clone();
            let pin = discovered(&tx.discovery(&capability)?, tool.trim(), &id)?.clone();
            if let Some(own) =
                capability.tool.as_ref().filter(|own| capability.manifest.is_some() && *own != pin.tool())
            {
                return Err(Error::new(format!("{id} was published for {own}, and a capability keeps its one tool"))
                    .hint(format!("share another with `braid share tools {id} TOOL`")));
            }
            let drift = capability.pin.as_ref().filter(|_| capability.is_published()).and_then(|old| old.drift(&pin));
            drift.map(accepting);
            capability.pin_to(pin, tx.me)?;
            tx.put(&capability)?;
            check_offered(tx)?;
            tx.details(&capability)
        })
    }

    fn list_tools(&self, capability: &Capability, server: &Server) -> Result<Vec<Pin>> {
        let missing: Vec<_> = server.missing_secrets().map(|need| need.told(&capability.id)).collect();
        if !missing.is_empty() {
            return Err(Error::new(format!("the server cannot be reached yet: {}", missing.join("; "))));
        }
        let owner = self.read(|tx| tx.owner())?;
        Upstream::list_once(self, server, &owner.name).map_err(|fault| fault.explained(&capability.id))
    }
}

/// A tool of the latest discovery, if it can be shared.
pub(super) fn discovered<'a>(discovery: &'a Discovery, tool: &str, id: &str) -> Result<&'a Pin> {
    let pin = Pin::among(&discovery.tools, tool).ok_or_else(|| {
        let listed = some_of(discovery.tools.iter().map(Pin::tool));
        let lacks = if discovery.tools.iter().any(|pin| pin.tool() == tool) { "has more than one" } else { "has no" };
        Error::new(format!(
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

    pub(super) fn discovery(&self, capability: &Capability) -> Result<Discovery> {
        let mend = Need::Discovery.mend(&capability.id);
        self.get(&capability.server)?
            .ok_or_else(|| Error::new(format!("the server's tools are not known yet: run `{mend}`")))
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
