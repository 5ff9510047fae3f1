//! The people and nodes that a node knows, what it tells each, and what each has told it.
//!
//! Nothing is sent by hand. After any change, [`announce`] works out what each peer should now
//! know, and posts that where it differs from what was last posted.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use braid_base::error::Result;
use braid_core::{Instant, Time};
use braid_log::wire::Hex;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::alias::{name_tools, stem};
use super::capability::{Capability, Manifest, Offer};
use super::identity::{Member, Roster, check_name};
use super::letter::{Body, State};
use super::limits::DAY;
use super::server::Server;
use super::signed::{Id, Signed};
use super::store::Tx;
use super::terms::Audience;

/// Of the nodes that have left, only the latest are still answered. One contact could list any number in turn.
const MOST_LINGERING: usize = 64;

/// A removed contact is kept, so that the account's other nodes hear of the removal.
#[derive(Clone, Serialize, Deserialize)]
pub struct Contact {
    pub name: String,
    pub roster: Signed<Roster>,
    pub removed: bool,
    pub changed_at: Time,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Person {
    pub account: Id,
    pub name: String,
    pub is_own: bool,
}

impl Person {
    pub fn is_in(&self, audience: &Audience) -> bool {
        match audience {
            Audience::Account => self.is_own,
            Audience::Contacts => true,
            Audience::Named(accounts) => self.is_own || accounts.contains(&self.account),
        }
    }
}

/// Another node, whose log this one reads.
#[derive(Serialize, Deserialize)]
pub struct Peer {
    pub id: Id,
    pub member: Member,
    /// Whose it is, if that is someone we know. A roster may list any node, so the node must agree.
    pub person: Option<Person>,
    claims: Option<Id>,
    /// Since when no roster has listed it.
    left_at: Option<Time>,
    /// The hash and version of the last state posted to it, and the version of the last from it.
    pub told: Option<Hex<32>>,
    told_version: i64,
    heard_version: i64,
}

/// An offer from another node.
#[derive(Serialize, Deserialize)]
pub struct Offered {
    pub manifest: Signed<Manifest>,
    pub offer: Signed<Offer>,
    /// Its name as an MCP tool, which it keeps for as long as it is offered.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub alias: Option<String>,
}

impl Tx<'_> {
    pub fn contacts(&self) -> Result<Vec<Contact>> {
        let mut contacts = self.all::<Contact>()?;
        contacts.retain(|contact| !contact.removed);
        contacts.sort_by_key(|contact| contact.name.to_lowercase());
        Ok(contacts)
    }

    pub fn owner(&self) -> Result<Person> {
        let roster = self.roster()?;
        Ok(Person { account: roster.signer, name: roster.name.clone(), is_own: true })
    }

    /// The account's owner, then each contact.
    pub fn people(&self) -> Result<Vec<(Person, Signed<Roster>)>> {
        let owner = (self.owner()?, self.roster()?);
        let contacts = self.contacts()?.into_iter().filter(|contact| contact.roster.signer != owner.0.account);
        let person = |Contact { name, roster, .. }| (Person { account: roster.signer, name, is_own: false }, roster);
        let contacts: Vec<_> = contacts.map(person).collect();
        Ok([owner].into_iter().chain(contacts).collect())
    }

    /// Whether someone else has this name, or one that would give their tools the same names.
    pub fn name_is_taken(&self, name: &str, by_another_than: Id) -> Result<bool> {
        Ok(self
            .people()?
            .iter()
            .any(|(person, _)| person.account != by_another_than && stem(&person.name) == stem(name)))
    }

    /// Whose offer it is, if it is still good.
    pub fn offerer(&self, offered: &Offered) -> Result<Option<Person>> {
        let Offer { expires_at, audience, .. } = &*offered.offer;
        let is_live = expires_at.instant() > self.now.instant() && *audience == self.roster()?.signer;
        Ok(self.get::<Peer>(offered.offer.signer)?.and_then(|peer| peer.person).filter(|_| is_live))
    }
}

pub fn announce(tx: &Tx<'_>) -> Result<()> {
    let people = tx.people()?;
    let capabilities = on_offer(tx, &people)?;
    let mut peers: BTreeMap<_, _> = tx.all::<Peer>()?.into_iter().map(|peer| (peer.id, peer)).collect();
    for member in people.iter().flat_map(|(_, roster)| &roster.nodes).filter(|member| member.signer != tx.me.id()) {
        let (id, member, (person, claims, left_at, told)) = (member.signer, (**member).clone(), Default::default());
        peers.entry(id).or_insert(Peer {
            id,
            member,
            person,
            claims,
            left_at,
            told,
            told_version: 0,
            heard_version: 0,
        });
    }
    let (mut peers, mut lingering, mut states) = (Vec::from_iter(peers.into_values()), 0, BTreeMap::new());
    peers.sort_by_key(|peer| std::cmp::Reverse(peer.left_at.as_ref().map_or(Instant::MAX, Time::instant)));
    for mut peer in peers {
        let listing: Vec<_> = people.iter().filter(|(_, roster)| roster.member(peer.id).is_some()).collect();
        let agreed = listing.iter().find(|(person, _)| peer.claims.is_none_or(|account| account == person.account));
        peer.person = agreed.map(|(person, _)| person.clone());
        peer.left_at = listing.is_empty().then(|| peer.left_at.take().unwrap_or_else(|| tx.now.clone()));
        lingering += usize::from(peer.left_at.is_some());
        if peer
            .left_at
            .as_ref()
            .is_some_and(|left_at| tx.now.instant() - left_at.instant() > DAY || lingering > MOST_LINGERING)
        {
            tx.forget_peer(peer.id)?;
            continue;
        }
        // All of a person's nodes are told the same.
        let (state, hash) = match states.entry(peer.person.as_ref().map(|person| person.account)) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let state = state_for(tx, peer.person.as_ref(), &capabilities)?;
                let hash = Hex(blake3::hash(&serde_json::to_vec(&state)?).into());
                new.insert((state, hash))
            }
        };
        if peer.told.replace(*hash) != Some(*hash) {
            peer.told_version = tx.version_after(peer.told_version);
            tx.post(&peer, Body::State(State { version: peer.told_version, ..state.clone() }.into()))?;
        }
        tx.put(&peer)?;
    }
    name_tools(tx)
}

/// The published capabilities. On the way, removed contacts leave every audience that named them.
fn on_offer(tx: &Tx<'_>, people: &[(Person, Signed<Roster>)]) -> Result<Vec<(Capability, Server)>> {
    let mut offered = Vec::new();
    for mut capability in tx.all::<Capability>()? {
        if let Audience::Named(accounts) = &mut capability.terms.audience {
            accounts.retain(|account| people.iter().any(|(person, _)| person.account == *account));
            if accounts.is_empty() {
                capability.terms.audience = Audience::Account;
            }
            tx.put(&capability)?;
        }
        if capability.is_published() {
            let server = tx.server_of(&capability)?;
            offered.push((capability, server));
        }
    }
    Ok(offered)
}

fn state_for(tx: &Tx<'_>, person: Option<&Person>, capabilities: &[(Capability, Server)]) -> Result<State> {
    let mut state = State { version: 0, roster: tx.roster()?, offers: Vec::new(), contacts: Vec::new() };
    let Some(person) = person else { return Ok(state) };
    if person.is_own {
        state.contacts = tx.all()?;
    }
    for (capability, server) in capabilities.iter().filter(|(capability, _)| person.is_in(&capability.terms.audience)) {
        let Some((manifest, expires_at)) = capability.manifest.clone().zip(capability.expires_at.clone()) else {
            continue;
        };
        let offer = Offer {
            capability: capability.id.clone(),
            manifest: manifest.signature,
            audience: person.account,
            mode: capability.offered_mode(server),
            limit: capability.terms.limit,
            expires_at,
        };
        state.offers.push(json!(Offered { manifest, offer: Signed::new(offer, &tx.me.key())?, alias: None }));
    }
    Ok(state)
}

/// Takes in what a peer says of its account and its offers.
pub fn hear(tx: &Tx<'_>, mut peer: Peer, account: Id, state: State) -> Result<()> {
    if state.version <= peer.heard_version || state.roster.signer != account {
        return Ok(());
    }
    let own = tx.roster()?;
    if own.signer == account && own.member(peer.id).is_some() {
        state.contacts.into_iter().try_for_each(|contact| merge_contact(tx, contact))?;
    }
    take_roster(tx, state.roster)?;
    take_offers(tx, peer.id, state.offers)?;
    (peer.heard_version, peer.claims) = (state.version, Some(account));
    tx.put(&peer)?;
    announce(tx)
}

/// Keeps a roster if it is a newer one of an account that we know.
pub fn take_roster(tx: &Tx<'_>, roster: Signed<Roster>) -> Result<()> {
    let own = tx.roster()?;
    if roster.signer == own.signer && roster.version > own.version {
        // A node that was unlinked is an account of its own again.
        let alone = || tx.me.roster(tx.version_after(own.version), vec![tx.me.member.clone()]);
        return tx.put(&if roster.member(tx.me.id()).is_some() { roster } else { alone()? });
    }
    match tx.get::<Contact>(roster.signer)? {
        Some(contact) if roster.version > contact.roster.version => tx.put(&Contact { roster, ..contact }),
        _ => Ok(()),
    }
}

fn merge_contact(tx: &Tx<'_>, mut heard: Contact) -> Result<()> {
    let (account, known) = (heard.roster.signer, tx.get::<Contact>(heard.roster.signer)?);
    let is_newer = known.as_ref().is_none_or(|known| heard.changed_at.instant() > known.changed_at.instant());
    if !is_newer || check_name(&heard.name).is_err() {
        return take_roster(tx, heard.roster);
    }
    // Two nodes may each have given the name to someone.
    if !heard.removed && tx.name_is_taken(&heard.name, account)? {
        heard.name = format!("{}-{:.6}", &heard.name[..heard.name.floor_char_boundary(50)], account.to_string());
        heard.changed_at = tx.time_after(&heard.changed_at)?;
    }
    tx.put(&heard)?;
    known.map_or(Ok(()), |known| take_roster(tx, known.roster))
}

fn take_offers(tx: &Tx<'_>, sender: Id, offers: Vec<Value>) -> Result<()> {
    let mut aliases = BTreeMap::new();
    for old in tx.all::<Offered>()?.into_iter().filter(|old| old.offer.signer == sender) {
        tx.delete::<Offered>(&old.manifest.id)?;
        aliases.insert(old.manifest.id.clone(), old.alias);
    }
    let latest = tx.now.instant() + DAY + Instant::from_hours(1);
    for Offered { manifest, offer, .. } in offers.into_iter().filter_map(|offer| serde_json::from_value(offer).ok()) {
        let is_whole = offer.capability == manifest.id && offer.manifest == manifest.signature;
        if is_whole && [manifest.signer, offer.signer] == [sender; 2] && offer.expires_at.instant() <= latest {
            tx.put(&Offered { alias: aliases.remove(&manifest.id).flatten(), manifest, offer })?;
        }
    }
    Ok(())
}
