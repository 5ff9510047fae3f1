//! Puts a server's tools on offer, either all that were asked for or none, and changes the terms of an offer.

mod arguments;
mod surprises;
mod views;

use braid_base::error::{Result, UserError};

use super::capabilities::Details;
use super::lookup::{find_capability, find_capability_and_server};
use super::servers::{capability_for_tool, no_discovery, shareable_tool};
pub use super::terms::TermChanges;
use super::terms::check_total_offered_size;
use super::warnings::{Warned, Warning};
use crate::model::capability::Capability;
use crate::model::pin::{Discovery, Pin};
use crate::model::prerequisite::Prerequisite;
use crate::model::terms::{Mode, Terms};
use crate::store::{Node, Tx};
pub use arguments::ShareTools;
pub use views::{Effect, Shared, SharedTool};

/// What came of trying to share each tool. If anything is wrong, the transaction fails and undoes it all.
#[derive(Default)]
struct Attempt {
    shared: Vec<SharedTool>,
    /// All that is wrong. It is reported together, so that the owner can put it right in one go.
    problems: Vec<String>,
    /// The diffs of the tools that have changed since they were pinned.
    diffs: String,
    /// Whether any tool is to have a mode other than `off`. Only then does the server have to be ready.
    is_any_callable: bool,
}

impl Node {
    /// Puts tools of one server on offer, each as a capability of its own.
    ///
    /// `arguments.id` picks the server, by naming any one of its capabilities. The tools come from the server's latest
    /// discovery, which is the stored list of its tools. If anything is wrong, nothing is shared, and the error lists
    /// every problem.
    pub fn share_tools(&self, arguments: &ShareTools) -> Result<Warned<Shared>> {
        self.write_with_warnings(|tx, warnings| {
            let (named, server) = find_capability_and_server(tx, &arguments.id)?;
            let earlier_capabilities = tx.capabilities_of(&named.server_key)?;
            let discovery = tx.get::<Discovery>(&named.server_key)?;

            let mut attempt = Attempt::default();
            if discovery.is_none() {
                attempt.problems.push(no_discovery(&named.id).message);
            }
            if named.pin.is_none() {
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

            let shared = attempt.finish(arguments)?;
            check_total_offered_size(tx)?;
            warnings.extend(surprises::after_sharing(tx, &arguments.settings, &shared, &earlier_capabilities)?);
            Ok(Shared { shared })
        })
    }

    /// Changes one capability's terms, and nothing else about it.
    ///
    /// This fails if the capability is on offer and not fully set up, unless its mode is to be `off`.
    pub fn set_terms(&self, id: &str, changes: &TermChanges) -> Result<Warned<Details>> {
        self.write_with_warnings(|tx, warnings| {
            let mut capability = find_capability(tx, id)?;
            capability.terms = changes.applied_to(tx, capability.terms)?;

            let is_callable = capability.is_published() && capability.terms.mode != Mode::Off;
            if is_callable {
                let missing = capability.missing_prerequisites(&tx.server_of(&capability)?);
                if !missing.is_empty() {
                    let problems = advice_for(&missing, &capability.id).join("; ");
                    return Err(UserError::new(format!("nothing was changed: {problems}")));
                }
            }
            tx.put(&capability)?;

            if !capability.is_published() {
                let name = capability.name_and_id();
                let message = format!("{name} is not on offer, so these terms apply only once it is shared");
                warnings.push(Warning::new(message));
            }
            warnings.extend(surprises::offered_twice_warning(tx, &capability)?);
            Details::of(tx, &capability)
        })
    }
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
                self.diffs.push_str(&diff);
            }
            self.shared.push(publish(tx, existing, &named.server_key, pin, terms)?);
        }
        Ok(())
    }

    /// The tools that were shared, or an error that lists every problem.
    ///
    /// A tool whose definition has changed counts as a problem, unless `--accept-changes` was given.
    fn finish(mut self, arguments: &ShareTools) -> Result<Vec<SharedTool>> {
        let unaccepted_diffs = if arguments.accept_changes { "" } else { &self.diffs };
        if !unaccepted_diffs.is_empty() {
            let problem = "a definition has changed since it was pinned: review it, then give --accept-changes";
            self.problems.push(problem.to_owned());
        }

        if self.problems.is_empty() {
            return Ok(self.shared);
        }
        let problems = self.problems.join("; ");
        Err(UserError::new(format!("nothing was shared: {problems}")).with_detail(unaccepted_diffs))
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

    Ok(SharedTool { tool: tool.to_owned(), capability: capability.id, outcome })
}

/// For each missing prerequisite, a clause that says what it is and which command supplies it.
fn advice_for(missing: &[Prerequisite], capability_id: &str) -> Vec<String> {
    missing.iter().map(|prerequisite| prerequisite.advice(capability_id)).collect()
}
