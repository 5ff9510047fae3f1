//! Tightens the terms of tools that are on offer, when they cannot be published again.
//!
//! A tool may have changed or gone, or its server may lack a secret. None of that may keep the owner from letting fewer
//! calls in.

use braid_base::error::Result;

use super::arguments::ShareTools;
use super::views::{Effect, SharedTool};
use crate::ops::lookup::find_capability;
use crate::ops::servers::capability_for_tool;
use crate::ops::terms::TermsView;
use crate::store::Tx;

/// Sets the given terms on the named tools, and changes nothing else about them.
///
/// `None`, with nothing changed, unless every tool is on offer, some tool's terms become tighter, and none's wider.
pub(super) fn tighten(tx: &Tx<'_>, arguments: &ShareTools) -> Result<Option<Vec<SharedTool>>> {
    let named = find_capability(tx, &arguments.id)?;
    let published = tx.published_capabilities_of(&named.server_key)?;

    let mut chosen = if arguments.all { published.clone() } else { Vec::new() };
    for tool in &arguments.tools {
        match capability_for_tool(&published, tool.trim(), &named.id) {
            Some(capability) => chosen.push(capability.clone()),
            None => return Ok(None),
        }
    }

    let mut is_any_tighter = false;
    for capability in &mut chosen {
        let terms = arguments.settings.applied_to(tx, capability.terms.clone())?;
        if terms.are_tighter_than(&capability.terms) {
            is_any_tighter = true;
        } else if terms != capability.terms {
            return Ok(None);
        }
        capability.terms = terms;
    }
    if !is_any_tighter {
        return Ok(None);
    }

    let mut tightened = Vec::new();
    for capability in chosen {
        tx.put(&capability)?;
        tightened.push(SharedTool {
            terms: TermsView::of(tx, &capability.terms)?,
            tool: capability.tool.unwrap_or(capability.name),
            capability: capability.id,
            outcome: Effect::Updated,
        });
    }
    Ok(Some(tightened))
}
