//! Takes in what a peer says of its account, its contacts and its offers.

use std::collections::BTreeMap;

use jiff::SignedDuration;
use serde_json::Value;

use super::outgoing::announce;
use crate::model::identity::Roster;
use crate::model::limits::OFFER_LIFETIME;
use crate::model::message::State;
use crate::model::name::check_name;
use crate::model::offer::OfferedTool;
use crate::model::people::{Contact, Peer};
use crate::model::signed::{AccountId, NodeId, Signed};
use crate::store::{StoreResult, Tx};

/// How much longer than [`OFFER_LIFETIME`] an offer may run, since the sender's clock may be ahead.
const CLOCK_SKEW_ALLOWANCE: SignedDuration = SignedDuration::from_hours(1);

/// Applies a peer's state: its roster, its offers and, if it is one of the owner's nodes, its contacts.
///
/// `account` is the account that the peer says that it belongs to. The state is ignored if it is no newer than the
/// peer's last one, or if its roster is another account's.
pub fn apply_peer_state(tx: &Tx<'_>, mut peer: Peer, account: AccountId, state: State) -> StoreResult<()> {
    if state.version <= peer.received_state_version || state.roster.signer != account {
        return Ok(());
    }

    let own_roster = tx.own_roster()?;
    let is_owners_node = account == own_roster.signer && own_roster.lists(peer.id);
    if is_owners_node {
        for contact in state.contacts {
            merge_contact(tx, contact)?;
        }
    }
    adopt_roster_if_newer(tx, state.roster)?;
    replace_offers(tx, peer.id, state.offers)?;

    peer.received_state_version = state.version;
    peer.is_stopped = state.stopped;
    peer.claimed_account = Some(account);
    tx.put(&peer)?;
    // New rosters and contacts may change who the peers are, and what this node has to tell them.
    announce(tx)
}

/// Stores a roster if it is of the owner's account or a contact's, and is newer than the stored one.
pub fn adopt_roster_if_newer(tx: &Tx<'_>, roster: Signed<Roster>) -> StoreResult<()> {
    let own_roster = tx.own_roster()?;
    if roster.signer == own_roster.signer && roster.version > own_roster.version {
        if roster.lists(tx.identity.node_id()) {
            return tx.put(&roster);
        }
        // This node has been unlinked, so it goes back to its original account.
        let solo_roster = tx.stored_identity()?.sign_solo_roster(tx.version_after(own_roster.version))?;
        return tx.put(&solo_roster);
    }

    match tx.get::<Contact>(roster.signer)? {
        Some(contact) if roster.version > contact.roster.version => tx.put(&Contact { roster, ..contact }),
        _ => Ok(()),
    }
}

/// Merges a contact from another of the owner's nodes into the stored one.
///
/// The name and the `removed` flag come from whichever copy was changed later. The roster with the higher version is
/// kept, whichever copy has it. If the received name is not valid, only the received roster is considered.
fn merge_contact(tx: &Tx<'_>, mut received: Contact) -> StoreResult<()> {
    let account = received.account();
    let stored = tx.get::<Contact>(account)?;

    let is_later = stored.as_ref().is_none_or(|stored| received.changed_at.instant() > stored.changed_at.instant());
    if !is_later || check_name(&received.name).is_err() {
        return adopt_roster_if_newer(tx, received.roster);
    }

    // Two of the owner's nodes may each have given the same name to a different person.
    if !received.removed && tx.is_name_taken_by_other(&received.name, account)? {
        received.name = name_with_account_digits(&received.name, account);
        received.changed_at = tx.time_after(&received.changed_at);
    }
    tx.put(&received)?;

    // The contact that was just replaced may have had the newer roster.
    if let Some(replaced) = stored {
        adopt_roster_if_newer(tx, replaced.roster)?;
    }
    Ok(())
}

/// Makes a name distinct, as in `ann-3fa9c1`. A long name is cut so that the result is still a valid name.
fn name_with_account_digits(name: &str, account: AccountId) -> String {
    const MAX_KEPT_BYTES: usize = 50;
    const ACCOUNT_DIGITS: usize = 6;

    let kept = &name[..name.floor_char_boundary(MAX_KEPT_BYTES)];
    let digits = &account.to_string()[..ACCOUNT_DIGITS];
    format!("{kept}-{digits}")
}

/// Replaces all that a peer offered with the valid ones of `offers`. A tool that is still offered keeps its alias,
/// which is the name that this node gave it for MCP hosts.
fn replace_offers(tx: &Tx<'_>, sender: NodeId, offers: Vec<Value>) -> StoreResult<()> {
    let mut old_aliases = BTreeMap::new();
    for old in tx.all::<OfferedTool>()? {
        if old.node() != sender {
            continue;
        }
        tx.delete::<OfferedTool>(&old.manifest.id)?;
        if let Some(alias) = old.alias {
            old_aliases.insert(old.manifest.id.clone(), alias);
        }
    }

    let latest_expiry = tx.now.instant() + OFFER_LIFETIME + CLOCK_SKEW_ALLOWANCE;
    for json in offers {
        let Ok(mut tool) = serde_json::from_value::<OfferedTool>(json) else {
            continue;
        };
        let expires_in_time = tool.offer.expires_at.instant() <= latest_expiry;
        if tool.is_signed_by(sender) && tool.offer_matches_manifest() && expires_in_time {
            // This also discards any alias that the sender put there.
            tool.alias = old_aliases.remove(&tool.manifest.id);
            tx.put(&tool)?;
        }
    }
    Ok(())
}
