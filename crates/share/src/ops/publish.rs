//! Sharing a server's tools, all or none.

use std::collections::HashSet;

use braid_base::error::{Result, UserError};
use clap::Args;
use schemars::JsonSchema;
use serde::Serialize;

use super::capabilities::Details;
use super::servers::discovered;
use super::{Warned, Warning};
use crate::capability::{Capability, Pin};
use crate::limits::{MAX_TOOLS_AT_A_TIME, OFFERED};
use crate::server::{Discovery, Need};
use crate::store::Tx;
use crate::terms::{Audience, Terms};
use crate::{Access, Limit, Mode, Node};

/// What is not given stays as it is.
#[derive(Args, Default)]
pub struct TermChanges {
    /// Who may call: account (default), contacts, or contact:NAME,…
    #[arg(long, value_name = "AUDIENCE")]
    pub access: Option<Access>,
    /// ask (default) to approve each call, auto, or off
    #[arg(long)]
    pub mode: Option<Mode>,
    /// Calls by one person: N/hour or N/day; default 100/day
    #[arg(long)]
    pub limit: Option<Limit>,
}

impl TermChanges {
    pub(super) fn apply(&self, tx: &Tx<'_>, terms: &mut Terms) -> Result<()> {
        terms.audience = match &self.access {
            None => terms.audience.clone(),
            Some(Access::Account) => Audience::Account,
            Some(Access::Contacts) => Audience::Contacts,
            Some(Access::Named(names)) => {
                Audience::Named(names.iter().map(|name| Ok(tx.contact(name)?.roster.signer)).collect::<Result<_>>()?)
            }
        };
        (terms.mode, terms.limit) = (self.mode.unwrap_or(terms.mode), self.limit.unwrap_or(terms.limit));
        Ok(())
    }
}

#[derive(Args)]
pub struct ShareTools {
    /// A capability of the server, set up and pinned
    pub id: String,
    /// The tools to share; with none, they are listed
    #[arg(value_name = "TOOL", group = "choice")]
    pub tools: Vec<String>,
    /// Share every tool of the latest discovery
    #[arg(long, group = "choice")]
    pub all: bool,
    #[command(flatten)]
    pub settings: TermChanges,
    /// Share tools whose definitions have changed since they were pinned
    #[arg(long)]
    pub accept_changes: bool,
}

impl ShareTools {
    pub fn only_lists(&self) -> bool {
        let TermChanges { access, mode, limit } = &self.settings;
        self.tools.is_empty()
            && !self.all
            && !self.accept_changes
            && access.is_none()
            && mode.is_none()
            && limit.is_none()
    }

    fn chosen<'a>(&'a self, discovery: &'a Discovery) -> Result<Vec<&'a str>> {
        let all = discovery.tools.iter().map(Pin::tool).filter(|_| self.all);
        let (mut tools, mut seen): (Vec<_>, _) =
            (all.chain(self.tools.iter().map(|tool| tool.trim())).collect(), HashSet::new());
        tools.retain(|tool| seen.insert(*tool));
        match tools.len() {
            0 => {
                Err(UserError::new("there is no tool to share").hint("name some of the server's tools, or give --all"))
            }
            1..=MAX_TOOLS_AT_A_TIME => Ok(tools),
            count => {
                Err(UserError::new(format!("{count} tools are over the limit of {MAX_TOOLS_AT_A_TIME} at a time"))
                    .hint(format!("nothing was shared; name up to {MAX_TOOLS_AT_A_TIME}, then share the rest")))
            }
        }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Shared {
    pub shared: Vec<SharedTool>,
}

#[derive(Serialize, JsonSchema)]
pub struct SharedTool {
    pub tool: String,
    pub capability: String,
    pub outcome: Effect,
}

#[derive(Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    Published,
    Updated,
    Republished,
}

/// The capability that sharing a tool acts on: one that is published, before one that is not; then the one that was named.
pub(super) fn holder<'a>(own: &'a [Capability], tool: &str, named: &str) -> Option<&'a Capability> {
    let holders = own.iter().filter(|capability| capability.tool.as_deref() == Some(tool));
    holders.min_by_key(|capability| (!capability.is_published(), capability.id != named))
}

impl Node {
    pub fn share_tools(&self, request: &ShareTools) -> Result<Warned<Shared>> {
        self.change_with_warnings(|tx, warnings| {
            let (anchor, server) = tx.server(&request.id)?;
            let (id, own) = (&anchor.id, tx.capabilities_of(&anchor.server)?);
            let mut lacking = Vec::from_iter(anchor.pin.is_none().then(|| Need::Pin.told(id)));
            let (mut shared, mut diffs, mut will_run) =
                (Vec::new(), String::new(), request.settings.mode != Some(Mode::Off));
            match tx.discovery(&anchor) {
                Err(error) => lacking.insert(0, error.message),
                Ok(discovery) => {
                    will_run = false;
                    for tool in request.chosen(&discovery)? {
                        let holder = holder(&own, tool, id);
                        let mut terms = holder.map(|holder| holder.terms.clone()).unwrap_or_default();
                        request.settings.apply(tx, &mut terms)?;
                        will_run |= terms.mode != Mode::Off;
                        match discovered(&discovery, tool, id) {
                            Err(error) => lacking.push(error.message),
                            Ok(pin) => {
                                diffs.extend(holder.and_then(|holder| holder.pin.as_ref()?.drift(pin)));
                                shared.push(publish(tx, holder, &anchor.server, pin, terms)?);
                            }
                        }
                    }
                }
            }
            lacking.extend(server.needs().iter().filter(|_| will_run).map(|need| need.told(id)));
            refuse("nothing was shared", lacking, if request.accept_changes { "" } else { &diffs })?;
            check_offered(tx)?;
            warnings.extend(surprises(tx, &request.settings, &shared, &own)?);
            Ok(Shared { shared })
        })
    }

    /// Changes one capability's terms, and nothing else about it.
    pub fn set_terms(&self, id: &str, settings: &TermChanges) -> Result<Warned<Details>> {
        self.change_with_warnings(|tx, warnings| {
            let mut capability = tx.capability(id)?;
            settings.apply(tx, &mut capability.terms)?;
            if capability.is_published() && capability.terms.mode != Mode::Off {
                let needs = capability.needs(&tx.server_of(&capability)?);
                refuse("nothing was changed", needs.iter().map(|need| need.told(&capability.id)).collect(), "")?;
            }
            tx.put(&capability)?;
            if !capability.is_published() {
                let name = capability.name_and_id();
                warnings.push(format!("{name} is not on offer, so these terms apply only once it is shared").into());
            }
            warnings.extend(offered_twice(tx, &capability)?);
            tx.details(&capability)
        })
    }
}

/// Where the tools that were just shared can be called by more people, or fewer, than the command said.
/// `before` has the server's capabilities as they were.
fn surprises(tx: &Tx<'_>, given: &TermChanges, shared: &[SharedTool], before: &[Capability]) -> Result<Vec<Warning>> {
    let mut warnings = Vec::new();
    let mut hidden_from_contacts = Vec::new();
    let mut terms_if_new = Terms::default();
    given.apply(tx, &mut terms_if_new)?;

    for tool in shared {
        let (capability, server) = tx.server(&tool.capability)?;
        warnings.extend(offered_twice(tx, &capability)?);
        if !matches!(tool.outcome, Effect::Published) {
            continue;
        }
        let was_withdrawn = before.iter().any(|old| old.id == capability.id && old.manifest.is_some());
        if was_withdrawn && capability.terms != terms_if_new {
            let view = tx.view(&capability, &server)?;
            let terms = format!("{}, {}, {}", view.access, view.mode, view.limit);
            warnings.push(format!("{} was withdrawn, and is back on its earlier terms: {terms}", tool.tool).into());
        }
        if given.access.is_none() && capability.terms.audience == Audience::Account {
            hidden_from_contacts.push(tool.tool.as_str());
        }
    }

    let has_only_contacts = tx.roster()?.nodes.len() == 1 && !tx.contacts()?.is_empty();
    if has_only_contacts && !hidden_from_contacts.is_empty() {
        let tools = hidden_from_contacts.join(", ");
        warnings.push(format!("only you can call {tools}; to let contacts in, share again with --access").into());
    }
    Ok(warnings)
}

/// A tool can be on offer through several capabilities, and new terms for one do not bind the others.
fn offered_twice(tx: &Tx<'_>, capability: &Capability) -> Result<Option<Warning>> {
    let mut others = tx.offers_of(&capability.server)?;
    others.retain(|other| other.id != capability.id && other.tool == capability.tool);
    if others.is_empty() {
        return Ok(None);
    }
    let others = Capability::list(&others);
    Ok(Some(format!("the same tool is also on offer, on terms that have not changed, as {others}").into()))
}

fn publish(tx: &Tx<'_>, holder: Option<&Capability>, server: &str, pin: &Pin, terms: Terms) -> Result<SharedTool> {
    let new = |name: &str| Capability::new(tx.me.id(), name.to_owned(), server.to_owned(), rand::random());
    let (mut capability, outcome) = match holder.cloned() {
        Some(old) if old.lacks_schema() => {
            tx.delete::<Capability>(&old.id)?;
            (new(&old.name), Effect::Republished)
        }
        Some(own) if own.is_published() => (own, Effect::Updated),
        Some(mut own) => {
            if own.manifest.is_none() {
                pin.tool().clone_into(&mut own.name);
            }
            (own, Effect::Published)
        }
        None => (new(pin.tool()), Effect::Published),
    };
    (capability.terms, capability.tool, capability.pin) = (terms, Some(pin.tool().to_owned()), Some(pin.clone()));
    capability.describe(pin.description(), Some(pin.schema()), tx.me)?;
    capability.offer(&tx.now)?;
    tx.put(&capability)?;
    Ok(SharedTool { tool: pin.tool().to_owned(), capability: capability.id, outcome })
}

/// Fails with all that is wrong, so that one round of mending is enough.
fn refuse(effect: &str, mut lacking: Vec<String>, diffs: &str) -> Result<()> {
    if !diffs.is_empty() {
        lacking.push("a definition has changed since it was pinned: review it, then give --accept-changes".to_owned());
    }
    match lacking.is_empty() {
        true => Ok(()),
        false => Err(UserError::new(format!("{effect}: {}", lacking.join("; "))).with_detail(diffs)),
    }
}

pub(super) fn check_offered(tx: &Tx<'_>) -> Result<()> {
    /// Room for the offer that goes with a manifest.
    const OFFER: usize = 1 << 10;
    let published = tx.all::<Capability>()?.into_iter().filter(Capability::is_published);
    let size = published.map(|capability| serde_json::json!(capability.manifest).to_string().len() + OFFER).sum();
    OFFERED.check("all that this node offers", size).map_err(|error| error.hint("withdraw some capabilities"))
}
