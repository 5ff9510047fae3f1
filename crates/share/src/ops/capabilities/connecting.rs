//! Adds a capability and takes its next steps at once: discovering its server's tools, and sharing some.
//!
//! The server is asked before anything is stored. All the steps are then one transaction, so a failure adds nothing.

use braid_base::error::{Result, UserError};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Details, NewCapability, add, prepare};
use crate::model::capability::Capability;
use crate::model::pin::Pin;
use crate::model::prerequisite::Prerequisite;
use crate::model::server::Server;
use crate::model::terms::{Mode, Terms};
use crate::ops::lookup::find_capability;
use crate::ops::publish::{Acceptance, Effect, ShareTools, SharedTool, TermChanges, distinct_tools, share};
use crate::ops::servers::{find_shareable_tool, record_discovery, warn_of_broken_offers};
use crate::ops::warnings::{Warned, Warning};
use crate::services::upstream::{UpstreamError, list_tools_once};
use crate::store::{Node, Tx};

const STEP_BY_STEP_HINT: &str = "add it without --share; `braid mcp check` then gives the command for each step";

/// The tools to share as their server is added.
pub struct FirstShare {
    /// Their names.
    pub tools: Vec<String>,
    /// The terms to set on each.
    pub settings: TermChanges,
    /// Which changed definitions to accept, if the server has been added before.
    pub acceptance: Acceptance,
    /// Whether the owner consents to calls being sent to a remote server.
    pub allows_remote: bool,
}

/// A capability that has been added, and the tools that were shared with it.
#[derive(Serialize, JsonSchema)]
#[schemars(description = "")]
pub struct Added {
    /// The capability. If tools were shared, it is that of the first.
    #[schemars(description = "")]
    #[serde(flatten)]
    pub details: Details,
    /// The tools of `--share`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub shared: Vec<SharedTool>,
}

/// What came of asking a new server for its tools, short of a failure.
pub enum ServerAnswer {
    /// It listed this many.
    Tools(usize),
    /// It was not asked, since a secret has no value yet.
    NeedsSecrets,
    /// It wants a sign-in first.
    NeedsSignIn,
}

impl Node {
    /// Adds a capability, and discovers its server's tools if it can. A server that fails is not added.
    pub fn add_and_discover(&self, new: &NewCapability<'_>) -> Result<Warned<(Details, ServerAnswer)>> {
        let (_, server) = self.read(|tx| prepare(tx, new))?;
        let lacks_secret = server.missing_secrets().next().is_some();
        let listing = if lacks_secret { None } else { Some(self.list_new_servers_tools(&server)?) };

        self.write_with_warnings(|tx, warnings| {
            let capability = add(tx, new, warnings)?;
            let answer = match listing {
                None => ServerAnswer::NeedsSecrets,
                Some(Listing::NeedsSignIn) => {
                    tx.edit_server(&capability.server_key, |server| server.asks_sign_in = true)?;
                    ServerAnswer::NeedsSignIn
                }
                Some(Listing::Tools(tools)) => {
                    let discovery = record_discovery(tx, &capability.server_key, tools)?;
                    warn_of_broken_offers(tx, &discovery, warnings)?;
                    ServerAnswer::Tools(discovery.tools.len())
                }
            };
            Ok((Details::of(tx, &capability)?, answer))
        })
    }

    /// Adds a capability, discovers its server's tools, and shares those that are named.
    pub fn add_and_share(&self, new: &NewCapability<'_>, request: FirstShare) -> Result<Warned<Added>> {
        let tool_names = distinct_tools(request.tools.iter().map(String::as_str))?;
        let (_, server) = self.read(|tx| prepare(tx, new))?;
        check_ready(&server, &request)?;
        let Listing::Tools(listed) = self.list_new_servers_tools(&server)? else {
            return Err(nothing_added("the server wants a sign-in").hint(STEP_BY_STEP_HINT));
        };

        for name in tool_names {
            find_shareable_tool(&listed, name).map_err(|error| nothing_added(&error.message))?;
        }

        self.write_with_warnings(|tx, warnings| {
            let mut warnings_of_adding = Vec::new();
            let capability = add(tx, new, &mut warnings_of_adding)?;
            if request.allows_remote {
                tx.edit_server(&capability.server_key, |server| server.has_consent = true)?;
            }
            let discovery = record_discovery(tx, &capability.server_key, listed)?;

            let FirstShare { tools, settings, acceptance, .. } = request;
            let id = capability.id.clone();
            let arguments = ShareTools { id, tools, settings, acceptance, pins_as_needed: true, ..Default::default() };
            let shared = share(tx, &arguments, warnings)?;
            check_updated_offers(tx, &arguments.settings, &shared, warnings)?;
            warn_of_broken_offers(tx, &discovery, warnings)?;

            if shared.iter().any(|tool| tool.capability == capability.id) {
                warnings.append(&mut warnings_of_adding);
            } else {
                // Every tool had a capability already, as when the command is run twice.
                tx.delete::<Capability>(&capability.id)?;
            }
            let first_shared = find_capability(tx, &shared[0].capability)?;
            Ok(Added { details: Details::of(tx, &first_shared)?, shared })
        })
    }

    fn list_new_servers_tools(&self, server: &Server) -> Result<Listing> {
        let owner = self.read(|tx| tx.owner())?;
        match list_tools_once(self, server, &owner.name) {
            Ok(tools) => Ok(Listing::Tools(tools)),
            Err(UpstreamError::SignInRequired(_)) => Ok(Listing::NeedsSignIn),
            Err(error) => Err(nothing_added(&error.to_string()).hint("check its command or URL, and try again")),
        }
    }
}

/// How a server answered a request for its tools.
enum Listing {
    Tools(Vec<Pin>),
    NeedsSignIn,
}

/// Warns of each tool that was on offer already, and refuses if it would keep a term that a new offer would not have.
/// Someone who gives `--mode auto` and no `--access` means that for themselves alone.
fn check_updated_offers(
    tx: &Tx<'_>,
    given_terms: &TermChanges,
    shared: &[SharedTool],
    warnings: &mut Vec<Warning>,
) -> Result<()> {
    let terms_of_a_new_offer = given_terms.applied_to(tx, Terms::default())?;
    for SharedTool { tool, capability: id, .. } in shared.iter().filter(|tool| tool.outcome == Effect::Updated) {
        if find_capability(tx, id)?.terms != terms_of_a_new_offer {
            return Err(nothing_added(&format!("{tool} is on offer already, on other terms"))
                .hint(format!("change them with `braid share tools {id} {tool}`")));
        }
        warnings.push(Warning::new(format!("{tool} was on offer already as {id}, which has been updated")));
    }
    Ok(())
}

/// Applies sharing's rule for readiness before the server is started. Sharing's own refusal would give commands for a
/// capability that was then never added.
fn check_ready(server: &Server, request: &FirstShare) -> Result<()> {
    let needs_consent = !request.allows_remote && request.settings.mode != Some(Mode::Off);
    let mut missing = server.missing_prerequisites();
    missing.retain(|prerequisite| *prerequisite != Prerequisite::Consent || needs_consent);
    if missing.is_empty() {
        return Ok(());
    }

    let descriptions: Vec<String> = missing.iter().map(Prerequisite::description).collect();
    let hint = if missing == [Prerequisite::Consent] { "give --allow-remote" } else { STEP_BY_STEP_HINT };
    Err(nothing_added(&format!("it needs {}", descriptions.join(" and "))).hint(hint))
}

fn nothing_added(reason: &str) -> UserError {
    UserError::new(format!("nothing was added: {reason}"))
}
