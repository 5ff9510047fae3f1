//! Warns when a tool can be called by more people, or by fewer, than the command that shared it would suggest.

use braid_base::advice::advice;
use braid_base::error::Result;

use super::views::{Effect, SharedTool};
use crate::model::capability::Capability;
use crate::model::terms::{Audience, Terms};
use crate::ops::lookup::find_capability;
use crate::ops::terms::{TermChanges, TermsView};
use crate::ops::warnings::Warning;
use crate::store::Tx;

/// The warnings about tools that have just been shared. `earlier` has the server's capabilities as they were before.
///
/// There are three kinds: a tool is also on offer as another capability; a withdrawn tool has come back with its old
/// terms; or no `--access` was given, and so only the owner can call a tool.
pub fn after_sharing(
    tx: &Tx<'_>,
    given_terms: &TermChanges,
    shared: &[SharedTool],
    earlier: &[Capability],
) -> Result<Vec<Warning>> {
    let terms_of_a_new_offer = given_terms.applied_to(tx, Terms::default())?;
    let mut warnings = Vec::new();
    let mut private_by_default = Vec::new();

    for tool in shared {
        let capability = find_capability(tx, &tool.capability)?;
        warnings.extend(offered_twice_warning(tx, &capability)?);
        if tool.outcome != Effect::Published {
            continue;
        }

        let was_withdrawn = earlier.iter().any(|old| old.id == capability.id && old.was_ever_published());
        if was_withdrawn && capability.terms != terms_of_a_new_offer {
            warnings.push(earlier_terms_warning(tx, &tool.tool, &capability.terms)?);
        }
        if given_terms.access.is_none() && capability.terms.audience == Audience::Account {
            private_by_default.push(tool.tool.as_str());
        }
    }

    // By default only the owner's own nodes may call. An owner who has contacts and no other node probably meant the
    // tool for those contacts.
    let has_contacts_and_one_node = tx.own_roster()?.nodes.len() == 1 && !tx.contacts()?.is_empty();
    if has_contacts_and_one_node && !private_by_default.is_empty() {
        let tools = private_by_default.join(", ");
        let how = advice("share again with --access", "change \"Who may call\"");
        warnings.push(Warning::new(format!("only you can call {tools}; to let contacts in, {how}")));
    }
    Ok(warnings)
}

/// Says that a withdrawn tool is on offer again with the terms that it had before, and lists those terms.
fn earlier_terms_warning(tx: &Tx<'_>, tool: &str, terms: &Terms) -> Result<Warning> {
    let TermsView { access, mode, limit, .. } = TermsView::of(tx, terms)?;
    Ok(Warning::new(format!("{tool} was withdrawn, and is back on its earlier terms: {access}, {mode}, {limit}")))
}

/// Names any other capabilities that offer the same tool.
///
/// A tool can have several, such as one from `share tools` and one from `capability add`. Each has its own terms, so
/// tightening one leaves the others as they were.
pub fn offered_twice_warning(tx: &Tx<'_>, capability: &Capability) -> Result<Option<Warning>> {
    let mut others = tx.published_capabilities_of(&capability.server_key)?;
    others.retain(|other| other.id != capability.id && other.tool == capability.tool);
    if others.is_empty() {
        return Ok(None);
    }

    let names = Capability::names_and_ids(&others);
    Ok(Some(Warning::new(format!("the same tool is also on offer, on terms that have not changed, as {names}"))))
}
