//! Works out who this node's peers are and what each should know, and queues what has changed.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use braid_core::{Instant, Time};
use braid_log::wire::Hex;
use jiff::SignedDuration;
use serde_json::json;

use super::aliases::update_aliases;
use crate::model::capability::Capability;
use crate::model::message::{Body, State};
use crate::model::offer::{Offer, OfferedTool};
use crate::model::people::{KnownAccount, Peer, Person};
use crate::model::signed::{AccountId, NodeId, Signed};
use crate::model::terms::{Audience, Mode};
use crate::services::requests;
use crate::store::{StoreResult, Tx};

/// How long a peer is kept once no roster lists it, so that its requests are still answered `not_offered`.
const UNLISTED_PEER_RETENTION: SignedDuration = SignedDuration::from_hours(24);
/// How many such peers are kept. Without a limit, one contact could list and drop any number of nodes in turn.
const MAX_UNLISTED_PEERS: usize = 64;

/// A capability that is on offer, with what its offers say that depends on its server.
struct Published {
    capability: Capability,
    offered_mode: Mode,
    server_name: String,
}

/// The state for all of one person's nodes, before it is given a version. Its hash shows whether it has changed.
struct UnversionedState {
    state: State,
    hash: Hex<32>,
}

/// Updates the stored peers from the known rosters, and queues a new state for each peer whose last one is out of date.
///
/// A *state* is the message that tells a peer this node's roster, and all that this node offers to that peer. This also
/// drops removed contacts from audiences, and updates the local names of the tools that others offer.
pub fn announce(tx: &Tx<'_>) -> StoreResult<()> {
    let accounts = tx.known_accounts()?;

    let mut capabilities = tx.all::<Capability>()?;
    for capability in &mut capabilities {
        drop_removed_contacts_from_audience(tx, capability, &accounts)?;
    }
    let published = published_among(tx, capabilities)?;

    // All of a person's nodes get the same state, so it is built once for each account. The key `None` is for the peers
    // that belong to neither the owner nor a contact.
    let mut states: BTreeMap<Option<AccountId>, UnversionedState> = BTreeMap::new();
    for mut peer in refresh_peers(tx, &accounts)? {
        let person = peer.person.as_ref();
        let state = match states.entry(person.map(|person| person.account)) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(state_for(tx, person, &published)?),
        };
        queue_state_if_changed(tx, &mut peer, state)?;
        tx.put(&peer)?;
    }

    update_aliases(tx)
}

/// If the capability's audience is a list of accounts, removes those that are no longer known, and saves the
/// capability.
///
/// If the list becomes empty, only the owner may call.
fn drop_removed_contacts_from_audience(
    tx: &Tx<'_>,
    capability: &mut Capability,
    accounts: &[KnownAccount],
) -> StoreResult<()> {
    let Audience::Named(named) = &mut capability.terms.audience else {
        return Ok(());
    };
    named.retain(|account| accounts.iter().any(|known| known.person.account == *account));
    if named.is_empty() {
        capability.terms.audience = Audience::Account;
    }
    tx.put(capability)
}

/// Keeps the capabilities that are on offer, and loads the server of each.
fn published_among(tx: &Tx<'_>, capabilities: Vec<Capability>) -> StoreResult<Vec<Published>> {
    let mut published = Vec::new();
    for capability in capabilities {
        if capability.is_published() {
            let server = tx.server_of(&capability)?;
            let offered_mode = capability.offered_mode(&server);
            published.push(Published { capability, offered_mode, server_name: tx.name_of_server(&server)? });
        }
    }
    Ok(published)
}

/// Returns the peers to keep, with their membership updated but not yet saved.
///
/// A peer that no roster lists is deleted once it has been unlisted for too long, or if there are too many such peers.
fn refresh_peers(tx: &Tx<'_>, accounts: &[KnownAccount]) -> StoreResult<Vec<Peer>> {
    let mut peers = stored_and_listed_peers(tx, accounts)?;
    // Listed peers come first, and those that have been unlisted for longest come last. So when there are too many
    // unlisted peers, the loop deletes the oldest.
    peers.sort_by_key(|peer| Reverse(peer.unlisted_since.as_ref().map_or(Instant::MAX, Time::instant)));

    let mut kept = Vec::new();
    let mut unlisted_count = 0;
    for mut peer in peers {
        let earlier_relay = peer.member.relay.clone();
        peer.update_membership(accounts, &tx.now);
        if peer.member.relay != earlier_relay {
            follow_to_new_relay(tx, &mut peer)?;
        }

        if let Some(unlisted_since) = &peer.unlisted_since {
            unlisted_count += 1;
            let unlisted_for = tx.now.instant() - unlisted_since.instant();
            if unlisted_for > UNLISTED_PEER_RETENTION || unlisted_count > MAX_UNLISTED_PEERS {
                tx.forget_peer(peer.id)?;
                continue;
            }
        }
        kept.push(peer);
    }
    Ok(kept)
}

/// Has all that a peer may have left unread at its old relay sent to its new one.
fn follow_to_new_relay(tx: &Tx<'_>, peer: &mut Peer) -> StoreResult<()> {
    peer.sent_state_hash = None;
    tx.redirect_queued_messages(peer)?;
    requests::resend_recent(tx, peer)
}

/// The stored peers, and a new one for each other node that a roster lists, in order of id.
fn stored_and_listed_peers(tx: &Tx<'_>, accounts: &[KnownAccount]) -> StoreResult<Vec<Peer>> {
    let mut peers: BTreeMap<NodeId, Peer> = BTreeMap::new();
    for peer in tx.all::<Peer>()? {
        peers.insert(peer.id, peer);
    }

    for account in accounts {
        for member in &account.roster.nodes {
            if member.signer != tx.identity.node_id() {
                peers.entry(member.signer).or_insert_with(|| Peer::new(member));
            }
        }
    }
    Ok(peers.into_values().collect())
}

/// Builds the state for one person's nodes: this node's roster, the offers to that person and, for the owner, the
/// contacts.
///
/// `person` is `None` for a peer that belongs to neither the owner nor a contact. Such a peer is told only the roster.
fn state_for(tx: &Tx<'_>, person: Option<&Person>, published: &[Published]) -> StoreResult<UnversionedState> {
    let mut state =
        State { version: 0, roster: tx.own_roster()?, offers: Vec::new(), stopped: false, contacts: Vec::new() };

    if let Some(person) = person {
        if person.is_owner {
            state.contacts = tx.all()?;
        }
        for entry in published {
            if let Some(tool) = sign_offer_to(tx, person, entry)? {
                state.offers.push(json!(tool));
            }
        }
    }

    state.stopped = !state.offers.is_empty() && !tx.has_daemon();

    let hash = blake3::hash(&serde_json::to_vec(&state)?);
    Ok(UnversionedState { state, hash: Hex(hash.into()) })
}

/// Signs a person's own copy of an offer. `None` if the capability is not on offer to them.
fn sign_offer_to(tx: &Tx<'_>, person: &Person, published: &Published) -> StoreResult<Option<OfferedTool>> {
    let Published { capability, offered_mode, server_name } = published;
    if !person.is_in(&capability.terms.audience) {
        return Ok(None);
    }
    let (Some(manifest), Some(expires_at)) = (&capability.manifest, &capability.expires_at) else {
        return Ok(None);
    };

    let offer = Offer {
        capability: capability.id.clone(),
        manifest_signature: manifest.signature,
        audience: person.account,
        mode: *offered_mode,
        limit: capability.terms.limit,
        expires_at: expires_at.clone(),
        server: Some(server_name.clone()),
    };
    let offer = Signed::sign(offer, &tx.identity.signing_key())?;
    Ok(Some(OfferedTool { manifest: manifest.clone(), offer, alias: None }))
}

/// Queues the state unless it is the last one that was queued. The caller must save the peer.
fn queue_state_if_changed(tx: &Tx<'_>, peer: &mut Peer, current: &UnversionedState) -> StoreResult<()> {
    if peer.sent_state_hash == Some(current.hash) {
        return Ok(());
    }
    peer.sent_state_hash = Some(current.hash);
    peer.sent_state_version = tx.version_after(peer.sent_state_version);

    let state = State { version: peer.sent_state_version, ..current.state.clone() };
    tx.queue_message(peer, Body::State(Box::new(state)))
}
