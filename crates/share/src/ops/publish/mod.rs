//! Puts a server's tools on offer, either all that were asked for or none, and changes the terms of an offer.

mod arguments;
mod surprises;
mod tightening;
mod views;

use std::mem;

use braid_base::advice::advice;
use braid_base::error::{FailureKind, Result, UserError};

use super::capabilities::Details;
use super::lookup::{find_capability, find_capability_and_server};
use super::servers::{capability_for_tool, describe_tools, no_discovery, shareable_tool};
use super::terms::check_total_offered_size;
pub use super::terms::{TermChanges, TermsView};
use super::warnings::{Warned, Warning};
use crate::model::capability::Capability;
use crate::model::pin::{Discovery, Pin};
use crate::model::prerequisite::Prerequisite;
use crate::model::terms::{Mode, Terms};
use crate::store::{Node, Tx};
pub(super) use arguments::distinct_tools;
pub use arguments::{Acceptance, ShareTools};
pub use views::{Effect, Shared, SharedTool};

/// How a refusal starts.
const NOTHING_SHARED: &str = "nothing was shared: ";

/// What came of trying to share each tool. If anything is wrong, the transaction fails and undoes it all.
#[derive(Default)]
struct Attempt {
    shared: Vec<SharedTool>,
    /// All that is wrong. It is reported together, so that the owner can put it right in one go.
    problems: Vec<String>,
    /// The diffs of the tools that have changed since they were pinned, less those that were accepted by fingerprint.
    diffs: String,
    /// The fingerprints of all the tools that have changed.
    fingerprints: Vec<String>,
    /// Whether any tool is to have a mode other than `off`. Only then does the server have to be ready.
    is_any_callable: bool,
}

impl Node {
    /// Puts tools of one server on offer, each as a capability of its own.
    ///
    /// `arguments.id` picks the server, by naming any one of its capabilities. The tools come from the server's latest
    /// discovery, which is the stored list of its tools. If anything is wrong, nothing is shared, and the error lists
    /// every problem. Terms that are only being tightened are the exception: they change whatever else is wrong.
    pub fn share_tools(&self, arguments: &ShareTools) -> Result<Warned<Shared>> {
        let refusal = match self.write_with_warnings(|tx, warnings| share(tx, arguments, warnings)) {
            Ok(Warned { value: shared, warnings }) => {
                return Ok(Warned { value: Shared { shared, is_only_tightened: false }, warnings });
            }
            Err(error) if error.kind != FailureKind::Refused || arguments.acceptance.is_given() => return Err(error),
            Err(refusal) => refusal,
        };

        self.write_with_warnings(|tx, warnings| {
            let Some(shared) = tightening::tighten(tx, arguments)? else {
                return Err(refusal);
            };
            let reason = refusal.message.trim_start_matches(NOTHING_SHARED);
            let message = format!("only the terms were changed, since {reason}");
            warnings.push(Warning { message, detail: refusal.detail });
            for tool in &shared {
                warnings.extend(surprises::offered_twice_warning(tx, &find_capability(tx, &tool.capability)?)?);
            }
            Ok(Shared { shared, is_only_tightened: true })
        })
    }

    /// Changes one capability's terms, and nothing else about it.
    ///
    /// This fails if the capability is on offer and not fully set up, unless its terms are to be tighter or its mode `off`.
    pub fn set_terms(&self, id: &str, changes: &TermChanges) -> Result<Warned<Details>> {
        self.write_with_warnings(|tx, warnings| {
            let mut capability = find_capability(tx, id)?;
            let terms = changes.applied_to(tx, capability.terms.clone())?;
            let is_tightened = terms.are_tighter_than(&capability.terms);
            capability.terms = terms;

            let is_callable = capability.is_published() && capability.terms.mode != Mode::Off;
            if is_callable && !is_tightened {
                let missing = capability.missing_prerequisites(&tx.server_of(&capability)?);
                if !missing.is_empty() {
                    let problems = advice_for(&missing, &capability.id).join("; ");
                    return Err(UserError::new(format!("nothing was changed: {problems}")));
                }
            }
            tx.put(&capability)?;

            if is_callable && let Some(drift) = tx.known_drift(&capability)? {
                warnings.push(Warning::new(format!("calls are still refused, since its tool {}", drift.in_words())));
            }
            warnings.extend(surprises::offered_twice_warning(tx, &capability)?);
            Details::of(tx, &capability)
        })
    }
}

/// Publishes the chosen tools. It fails unless every one of them can be shared.
pub(super) fn share(tx: &Tx<'_>, arguments: &ShareTools, warnings: &mut Vec<Warning>) -> Result<Vec<SharedTool>> {
    let (named, server) = find_capability_and_server(tx, &arguments.id)?;
    let discovery = tx.get::<Discovery>(&named.server_key)?;
    let is_to_be_pinned = arguments.pins_as_needed && named.tool.is_none();
    if let Some(discovery) = &discovery {
        check_as_shown(tx, arguments, &named, discovery)?;
        if is_to_be_pinned {
            give_first_free_tool(tx, &named, &arguments.chosen_tools(discovery)?)?;
        }
    }
    let earlier_capabilities = tx.capabilities_of(&named.server_key)?;

    let mut attempt = Attempt::default();
    if discovery.is_none() {
        attempt.problems.push(no_discovery(&named.id).message);
    }
    if named.pin.is_none() && !is_to_be_pinned {
        attempt.problems.push(Prerequisite::Pin.advice(&named.id));
    }
    match &discovery {
        Some(discovery) => attempt.share_each(tx, arguments, &named, &earlier_capabilities, discovery)?,
        // No tool can be shared. The mode still decides whether to report what the server lacks as well.
        None => attempt.is_any_callable = arguments.settings.mode != Some(Mode::Off),
    }
    if attempt.is_any_callable {
        attempt.problems.extend(advice_for(&server.missing_prerequisites(), &named.id));
    }

    let shared = attempt.finish(&arguments.acceptance, warnings)?;
    check_total_offered_size(tx)?;
    warnings.extend(surprises::after_sharing(tx, &arguments.settings, &shared, &earlier_capabilities)?);
    Ok(shared)
}

/// Makes a capability that has no tool stand for the first of `tools` that has no capability. Publishing then pins it.
fn give_first_free_tool(tx: &Tx<'_>, capability: &Capability, tools: &[&str]) -> Result<()> {
    let capabilities = tx.capabilities_of(&capability.server_key)?;
    if let Some(tool) = tools.iter().find(|tool| capability_for_tool(&capabilities, tool, &capability.id).is_none()) {
        let mut capability = capability.clone();
        capability.tool = Some((*tool).to_owned());
        // The owner has been shown this tool with the terms of a new offer.
        capability.terms = Terms::default();
        tx.put(&capability)?;
    }
    Ok(())
}

/// Refuses if a chosen tool's definition or terms are no longer those that a page showed.
fn check_as_shown(tx: &Tx<'_>, arguments: &ShareTools, named: &Capability, discovery: &Discovery) -> Result<()> {
    let Some(shown_versions) = &arguments.shown_versions else {
        return Ok(());
    };
    for tool in describe_tools(tx, named, discovery)?.tools {
        if arguments.tools.contains(&tool.name) && !shown_versions.contains(&tool.version()) {
            let message = format!("{NOTHING_SHARED}{} has changed since the page showed it", tool.name);
            return Err(UserError::new(message).hint("look at it again, and tick it again"));
        }
    }
    Ok(())
}

impl Attempt {
    /// Publishes each chosen tool that can be shared, and notes a problem for each that cannot.
    ///
    /// `named` is the capability by which the server was named, and `capabilities` are all of that server's.
    fn share_each(
        &mut self,
        tx: &Tx<'_>,
        arguments: &ShareTools,
        named: &Capability,
        capabilities: &[Capability],
        discovery: &Discovery,
    ) -> Result<()> {
        for tool in arguments.chosen_tools(discovery)? {
            let existing = capability_for_tool(capabilities, tool, &named.id);
            let old_terms = existing.map(|capability| capability.terms.clone()).unwrap_or_default();
            let terms = arguments.settings.applied_to(tx, old_terms)?;
            self.is_any_callable |= terms.mode != Mode::Off;

            let pin = match shareable_tool(discovery, tool, &named.id) {
                Ok(pin) => pin,
                Err(error) => {
                    self.problems.push(error.message);
                    continue;
                }
            };
            if let Some(diff) = existing.and_then(|capability| capability.diff_from_pin(pin)) {
                self.fingerprints.push(pin.fingerprint());
                if !arguments.acceptance.names(pin) {
                    self.diffs.push_str(&diff);
                }
            }
            self.shared.push(publish(tx, existing, &named.server_key, pin, terms)?);
        }
        Ok(())
    }

    /// The tools that were shared, or an error that lists every problem.
    ///
    /// A tool whose definition has changed counts as a problem, unless the change is accepted.
    fn finish(mut self, acceptance: &Acceptance, warnings: &mut Vec<Warning>) -> Result<Vec<SharedTool>> {
        if acceptance.is_blanket() && !self.diffs.is_empty() {
            let message = "this accepts these changes to the tools' definitions".to_owned();
            warnings.push(Warning { message, detail: Some(mem::take(&mut self.diffs)) });
        }
        if !self.diffs.is_empty() {
            let flag = format!("give --accept-changes={}", self.fingerprints.join(","));
            let accept = advice(flag, "tick \"Accept this change\"");
            self.problems.push(format!("a definition has changed since it was pinned: review it, then {accept}"));
        }

        if self.problems.is_empty() {
            return Ok(self.shared);
        }
        let problems = self.problems.join("; ");
        Err(UserError::new(format!("{NOTHING_SHARED}{problems}")).with_detail(&self.diffs))
    }
}

/// Puts one tool on offer. `existing` is the capability that already stands for it, if there is one.
fn publish(
    tx: &Tx<'_>,
    existing: Option<&Capability>,
    server_key: &str,
    pin: &Pin,
    terms: Terms,
) -> Result<SharedTool> {
    let tool = pin.tool();
    let new_capability =
        |name: &str| Capability::new(tx.identity.node_id(), name.to_owned(), server_key.to_owned(), rand::random());

    let (mut capability, outcome) = match existing {
        None => (new_capability(tool), Effect::Published),
        // A capability that was published from a descriptor file has no input schema in its manifest. It is replaced by
        // a new capability, which has a new id.
        Some(old) if old.is_from_descriptor() => {
            tx.delete::<Capability>(&old.id)?;
            (new_capability(&old.name), Effect::Republished)
        }
        Some(old) if old.is_published() => (old.clone(), Effect::Updated),
        // The capability was withdrawn, or was never published. On its first publication it takes its tool's name.
        Some(old) => {
            let mut capability = old.clone();
            if !capability.was_ever_published() {
                capability.name = tool.to_owned();
            }
            (capability, Effect::Published)
        }
    };

    capability.terms = terms;
    capability.tool = Some(tool.to_owned());
    capability.pin = Some(pin.clone());
    capability.sign_manifest(pin.description(), Some(pin.input_schema()), tx.identity)?;
    capability.expires_at = Some(tx.expiry_of_new_offer()?);
    tx.put(&capability)?;

    let terms = TermsView::of(tx, &capability.terms)?;
    Ok(SharedTool { tool: tool.to_owned(), capability: capability.id, outcome, terms })
}

/// For each missing prerequisite, a clause that says what it is and which command supplies it.
fn advice_for(missing: &[Prerequisite], capability_id: &str) -> Vec<String> {
    missing.iter().map(|prerequisite| prerequisite.advice(capability_id)).collect()
}
