//! Discovers a server's tools, pins a capability to one of them, and checks that a pin still holds.

use braid_base::advice::advice;
use braid_base::error::{Result, UserError, list_first_few};

use super::views::{Checked, ToolView, Tools};
use crate::model::capability::Capability;
use crate::model::pin::{Discovery, Pin};
use crate::model::prerequisite::Prerequisite;
use crate::model::request::Status;
use crate::model::server::Server;
use crate::ops::capabilities::Details;
use crate::ops::lookup::find_capability_and_server;
use crate::ops::terms::{TermsView, check_total_offered_size};
use crate::ops::warnings::{Warned, Warning};
use crate::services::upstream::list_tools_once;
use crate::store::{Node, Tx};

impl Node {
    /// Asks a capability's server for its tools, and stores the list as the server's latest *discovery*.
    ///
    /// This also pins each capability that was waiting for its tool to be listed, and warns of each offer whose tool is
    /// missing or has changed.
    pub fn discover(&self, id: &str) -> Result<Warned<Tools>> {
        let (capability, server) = self.read(|tx| find_capability_and_server(tx, id))?;
        let tools = self.list_tools(&capability, &server)?;

        self.write_with_warnings(|tx, warnings| {
            // The capability is read again, since it may have gone while its server was being asked.
            let (capability, _) = find_capability_and_server(tx, &capability.id)?;
            let discovery = record_discovery(tx, &capability.server_key, tools)?;
            warn_of_broken_offers(tx, &discovery, warnings)?;
            describe_tools(tx, &capability, &discovery)
        })
    }

    /// The tools of the latest discovery. The server is not asked.
    pub fn discovered_tools(&self, id: &str) -> Result<Tools> {
        self.read(|tx| {
            let (capability, _server) = find_capability_and_server(tx, id)?;
            describe_tools(tx, &capability, &latest_discovery(tx, &capability)?)
        })
    }

    /// Asks the server for its tools, and says whether a call would run now. The listing is not recorded.
    pub fn check_readiness(&self, id: &str) -> Result<Checked> {
        let (capability, server) = self.read(|tx| find_capability_and_server(tx, id))?;

        let mut drift = None;
        let mut fingerprint = None;
        let mut problem = None;
        match self.list_tools(&capability, &server) {
            Ok(listed) => {
                if let Some(pin) = &capability.pin {
                    drift = describe_drift(pin, &listed);
                    fingerprint = Pin::find_unique(&listed, pin.tool()).map(Pin::fingerprint);
                }
            }
            Err(error) => problem = Some(error.message),
        }

        // This is read after the listing, which may have shown that the server wants a sign-in.
        let missing = self.capability_details(&capability.id)?.missing;
        let ready = missing.is_empty() && drift.is_none() && problem.is_none();
        Ok(Checked { capability: capability.id, ready, missing, drift, fingerprint, problem })
    }

    /// What went wrong in a capability's latest call, if that showed its server to be failing or its tool to have
    /// changed since the latest discovery. The server is not asked.
    pub fn trouble_since_discovery(&self, id: &str) -> Result<Option<String>> {
        self.read(|tx| {
            let (capability, _server) = find_capability_and_server(tx, id)?;
            let Some(discovery) = tx.get::<Discovery>(&capability.server_key)? else {
                return Ok(None);
            };
            Ok(match tx.last_contact_with_server(&capability.id, discovery.at.instant())? {
                Some(request) if request.status == Status::PinMismatch => request.reason,
                Some(request) => request.server_failure,
                None => None,
            })
        })
    }

    /// Pins a capability to a tool, as the latest discovery has it.
    pub fn pin_tool(&self, id: &str, tool: &str) -> Result<Warned<Details>> {
        self.write_with_warnings(|tx, warnings| {
            let (mut capability, _server) = find_capability_and_server(tx, id)?;
            let discovery = latest_discovery(tx, &capability)?;
            let pin = shareable_tool(&discovery, tool.trim(), &capability.id)?;
            check_keeps_its_tool(&capability, pin)?;

            if capability.is_published()
                && let Some(diff) = capability.diff_from_pin(pin)
            {
                let message = "this accepts a change to a tool that is on offer".to_owned();
                warnings.push(Warning { message, detail: Some(diff) });
            }

            capability.set_pin(pin.clone(), tx.identity)?;
            tx.put(&capability)?;
            check_total_offered_size(tx)?;
            Details::of(tx, &capability)
        })
    }

    /// Asks the server for its tools, with the owner as the caller.
    ///
    /// Every declared secret must have a value. The owner's consent to send calls to a remote server is not needed.
    fn list_tools(&self, capability: &Capability, server: &Server) -> Result<Vec<Pin>> {
        let missing: Vec<_> = server.missing_secrets().map(|secret| secret.advice(&capability.id)).collect();
        if !missing.is_empty() {
            return Err(UserError::new(format!("the server cannot be reached yet: {}", missing.join("; "))));
        }

        let owner = self.read(|tx| tx.owner())?;
        list_tools_once(self, server, &owner.name).map_err(|error| error.for_owner(&capability.id))
    }
}

/// Stores the tools that a server has just listed, as its latest discovery.
pub fn record_discovery(tx: &Tx<'_>, server_key: &str, tools: Vec<Pin>) -> Result<Discovery> {
    // The listing worked, so a server that has no tokens does not need a sign-in after all.
    tx.edit_server(server_key, Server::forget_unmet_sign_in_demand)?;
    pin_newly_listed_tools(tx, server_key, &tools)?;

    let discovery = Discovery { server_key: server_key.to_owned(), at: tx.now.clone(), tools };
    tx.put(&discovery)?;
    Ok(discovery)
}

/// Warns of each of a server's offers whose tool it no longer lists as it was pinned.
pub fn warn_of_broken_offers(tx: &Tx<'_>, discovery: &Discovery, warnings: &mut Vec<Warning>) -> Result<()> {
    for published in tx.published_capabilities_of(&discovery.server_key)? {
        warnings.extend(broken_offer_warning(&published, &discovery.tools));
    }
    Ok(())
}

/// Pins each capability that has no pin yet and that names a listed tool.
///
/// A capability that was added from a descriptor file is in that state until its tool is first discovered.
fn pin_newly_listed_tools(tx: &Tx<'_>, server_key: &str, listed: &[Pin]) -> Result<()> {
    for mut capability in tx.capabilities_of(server_key)? {
        if capability.pin.is_none()
            && let Some(tool) = &capability.tool
            && let Some(pin) = Pin::find_unique(listed, tool)
        {
            capability.set_pin(pin.clone(), tx.identity)?;
            tx.put(&capability)?;
        }
    }
    Ok(())
}

/// Says why calls to a published capability are refused, if its server no longer lists the tool as it was pinned.
fn broken_offer_warning(capability: &Capability, listed: &[Pin]) -> Option<Warning> {
    let current = Pin::find_unique(listed, capability.tool.as_ref()?);
    let problem = match (&capability.pin, current) {
        (_, None) => "the server does not list its tool".to_owned(),
        (Some(pin), Some(current)) if pin.hash != current.hash => {
            let place = advice(format!("`braid mcp check {}`", capability.id), "the list of the server's tools");
            format!("its tool has changed; {place} shows the difference")
        }
        _ => return None,
    };
    Some(Warning::new(format!("{} is on offer, but calls to it are refused: {problem}", capability.name_and_id())))
}

/// How the listed tool differs from its pin: a diff, or a line that says that it is not listed exactly once.
///
/// `None` if the tool is unchanged.
fn describe_drift(pin: &Pin, listed: &[Pin]) -> Option<String> {
    match Pin::find_unique(listed, pin.tool()) {
        Some(current) => pin.diff(current),
        None => Some(format!("the server now {}\n", lack_of(pin.tool(), listed))),
    }
}

/// Refuses to move a capability to another tool once it has been published, since callers know it by its id.
fn check_keeps_its_tool(capability: &Capability, new_pin: &Pin) -> Result<()> {
    let id = &capability.id;
    match &capability.tool {
        Some(tool) if capability.was_ever_published() && tool != new_pin.tool() => {
            Err(UserError::new(format!("{id} was published for {tool}, and a capability keeps its one tool"))
                .hint(advice(format!("share another with `braid share tools {id} TOOL`"), "tick another to share it")))
        }
        _ => Ok(()),
    }
}

fn latest_discovery(tx: &Tx<'_>, capability: &Capability) -> Result<Discovery> {
    tx.get(&capability.server_key)?.ok_or_else(|| no_discovery(&capability.id))
}

/// The error for a server whose tools have never been discovered.
pub fn no_discovery(capability_id: &str) -> UserError {
    UserError::new(format!("the server's tools are not known yet: {}", Prerequisite::Discovery.remedy(capability_id)))
}

/// As [`find_shareable_tool`], in a discovery that may be out of date.
pub fn shareable_tool<'a>(discovery: &'a Discovery, tool: &str, capability_id: &str) -> Result<&'a Pin> {
    if Pin::find_unique(&discovery.tools, tool).is_none() {
        let remedy = Prerequisite::Discovery.remedy(capability_id);
        return Err(UserError::new(format!("the latest discovery {}: {remedy}", lack_of(tool, &discovery.tools))));
    }
    find_shareable_tool(&discovery.tools, tool)
}

/// Says that a listing does not have a tool exactly once, and what it does have.
fn lack_of(tool: &str, listed: &[Pin]) -> String {
    let how_many = if listed.iter().any(|pin| pin.tool() == tool) { "more than one" } else { "no" };
    format!("has {how_many} tool {tool:?} (it has {})", list_first_few(listed.iter().map(Pin::tool)))
}

/// Finds a tool in a listing, and checks that it can be shared.
///
/// It must be listed exactly once, be within the size limits, and have an input schema that compiles.
pub fn find_shareable_tool<'a>(listed: &'a [Pin], tool: &str) -> Result<&'a Pin> {
    let Some(pin) = Pin::find_unique(listed, tool) else {
        return Err(UserError::new(format!("the server {}", lack_of(tool, listed))));
    };
    // The validator is built only to see that it can be.
    pin.validator()?;
    Ok(pin)
}

/// Which of a server's capabilities stands for a tool. Sharing the tool updates this one.
///
/// If several have the tool, one that is published comes first. After that comes the one with the id `named_id`.
pub fn capability_for_tool<'a>(capabilities: &'a [Capability], tool: &str, named_id: &str) -> Option<&'a Capability> {
    let with_tool = capabilities.iter().filter(|capability| capability.tool.as_deref() == Some(tool));
    // `false` sorts before `true`.
    with_tool.min_by_key(|capability| (!capability.is_published(), capability.id != named_id))
}

/// Builds a view of each discovered tool, with whether it is shared and whether it has changed since it was pinned.
///
/// `requested` is the capability that the user named to pick the server. If several capabilities have one tool, it also
/// breaks the tie between them.
pub fn describe_tools(tx: &Tx<'_>, requested: &Capability, discovery: &Discovery) -> Result<Tools> {
    let capabilities = tx.capabilities_of(&requested.server_key)?;

    let mut tools = Vec::new();
    for listed_tool in &discovery.tools {
        let capability = capability_for_tool(&capabilities, listed_tool.tool(), &requested.id);
        let drift = capability.and_then(|capability| capability.diff_from_pin(listed_tool));
        let shared_as = capability.filter(|capability| capability.is_published());
        let terms = capability.map(|capability| capability.terms.clone()).unwrap_or_default();

        tools.push(ToolView {
            name: listed_tool.tool().to_owned(),
            description: listed_tool.description().to_owned(),
            input_schema: listed_tool.input_schema().clone(),
            shared: shared_as.is_some(),
            capability: shared_as.map(|capability| capability.id.clone()),
            changed: drift.is_some(),
            drift,
            fingerprint: listed_tool.fingerprint(),
            definition: listed_tool.definition.clone(),
            terms: TermsView::of(tx, &terms)?,
            is_withdrawn: shared_as.is_none() && capability.is_some_and(Capability::was_ever_published),
        });
    }
    Ok(Tools { capability: requested.id.clone(), tools })
}
