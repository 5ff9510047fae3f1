//! Keeps an alias on each tool that the owner's other nodes or their contacts offer.

use std::collections::HashSet;

use crate::model::alias::choose_alias;
use crate::model::offer::OfferedTool;
use crate::model::people::Peer;
use crate::store::{StoreResult, Tx};

/// Updates the offers that this node has received, after a change to its peers.
///
/// An alias is a tool's name in `braid mcp --shared`, such as `ann__search`. An offer from the owner or a contact gets
/// one if it has none, and an offer from anyone else loses its alias. An offer whose node is no longer a peer is
/// deleted.
pub fn update_aliases(tx: &Tx<'_>) -> StoreResult<()> {
    let tools = tx.all::<OfferedTool>()?;
    let mut taken: HashSet<String> = tools.iter().filter_map(|tool| tool.alias.clone()).collect();

    for mut tool in tools {
        let Some(peer) = tx.get::<Peer>(tool.node())? else {
            tx.delete::<OfferedTool>(&tool.manifest.id)?;
            continue;
        };

        match peer.person {
            Some(person) if tool.alias.is_none() => {
                tool.alias = choose_alias(&person.name, &tool.manifest, &taken);
                taken.extend(tool.alias.clone());
                tx.put(&tool)?;
            }
            None if tool.alias.is_some() => {
                tool.alias = None;
                tx.put(&tool)?;
            }
            _ => {}
        }
    }
    Ok(())
}
