//! Makes the node, links other nodes to its account, and keeps its contacts.

mod views;

use std::path::Path;

use braid_base::advice::advice;
use braid_base::error::{Result, UserError};

use super::lookup::{find_among, find_contact, no_such};
use super::warnings::{Warned, Warning};
use crate::model::capability::Capability;
use crate::model::card::{Card, CardKind, DecodedCard};
use crate::model::identity::{Identity, Member, Roster, SecretKeys};
use crate::model::limits::MAX_PEERS;
use crate::model::name::check_name;
use crate::model::people::{Contact, Peer};
use crate::model::signed::Signed;
use crate::services::directory;
use crate::store::{Node, Tx};
pub use views::{ContactView, Granted, NodeCard, NodeView};

impl Node {
    /// Makes a node in `folder`, with new keys and an account of its own.
    pub fn init(folder: &Path, name: &str, relay: &str, relay_token: Option<String>) -> Result<Self> {
        let keys = SecretKeys { signing: rand::random(), exchange: rand::random(), account: rand::random() };
        let identity = Identity::new(name.trim().to_owned(), relay.trim().to_owned(), relay_token, keys)?;
        Self::create(folder, identity)
    }

    /// The card that introduces this node to others.
    pub fn card(&self) -> Result<NodeCard> {
        self.read(|tx| NodeCard::of(&tx.stored_identity()?, tx.own_roster()?))
    }

    /// Gives the node another relay, and returns the card that names it.
    ///
    /// Peers learn a node's relay from its account's roster, which only the account's first node can sign. So for a
    /// linked node, the card is one to give to [`Node::link_node`] there.
    pub fn change_relay(&self, relay: &str, relay_token: Option<String>) -> Result<Warned<NodeCard>> {
        self.write_with_warnings(|tx, warnings| {
            if tx.has_daemon() {
                return Err(
                    UserError::new("this node is running").hint("stop `braid node run`, and start it again after")
                );
            }
            let identity = tx.stored_identity()?.with_relay(relay.trim().to_owned(), relay_token)?;
            tx.put(&identity)?;

            let roster = tx.own_roster()?;
            if roster.signer != identity.original_account() {
                let card = advice("this card", "the card on this page");
                let step = format!("give {card} to `braid node link` on {}", roster.name);
                warnings.push(Warning::new(format!("nothing reaches this node until you {step}")));
                return NodeCard::of(&identity, roster);
            }
            NodeCard::of(&identity, save_roster_with(tx, roster, &identity.member)?)
        })
    }

    /// Every node of the account, this one included.
    pub fn nodes(&self) -> Result<Vec<NodeView>> {
        let roster = self.read(|tx| tx.own_roster())?;
        Ok(roster.nodes.iter().map(NodeView::of).collect())
    }

    /// Adds the node of this card to the account, or takes in its new relay, and returns a grant.
    ///
    /// The grant is a line of text that holds the new roster. The linked node passes it to [`Node::join_account`].
    pub fn link_node(&self, card: &str) -> Result<Granted> {
        let member = Card::decode(card, CardKind::Card)?.member;

        self.write_and_announce(|tx| {
            let roster = roster_that_this_node_signs(tx)?;
            if member.signer == tx.identity.node_id() {
                return Err(UserError::new("that is this node's own card").hint("give the card of the node to link"));
            }

            if !roster.lists(member.signer) {
                check_room_for_peers(tx, 1)?;
            }
            let roster = save_roster_with(tx, roster, &member)?;

            let grant = Card { node: member.signer, roster };
            Ok(Granted { grant: grant.encode(CardKind::Grant)?, node: NodeView::of(&member) })
        })
    }

    /// Moves this node to the account that made the grant, and returns its new card.
    pub fn join_account(&self, grant: &str) -> Result<Warned<NodeCard>> {
        let grant = Card::decode(grant, CardKind::Grant)?;
        let joined = self.write_with_warnings(|tx, warnings| join(tx, grant, warnings))?;
        Ok(Warned { value: self.card()?, warnings: joined.warnings })
    }

    /// Takes another node out of the account. It is given by its name, its id or its card.
    pub fn unlink_node(&self, given: &str) -> Result<NodeView> {
        let name_or_id = match Card::decode(given, CardKind::Card) {
            Ok(card) => card.member.signer.to_string(),
            Err(_) => given.to_owned(),
        };

        self.write_and_announce(|tx| {
            let roster = roster_that_this_node_signs(tx)?;
            let mut others = roster.nodes.clone();
            others.retain(|member| member.signer != tx.identity.node_id());
            let Some(unlinked) = find_among(others, &name_or_id)? else {
                return Err(no_such("other node of this account", &name_or_id));
            };

            let mut remaining = roster.nodes.clone();
            remaining.retain(|member| member.signer != unlinked.signer);
            save_next_roster(tx, &roster, remaining)?;
            Ok(NodeView::of(&unlinked))
        })
    }

    /// Adds the account of this card as a contact. For one that is already a contact, this takes in a newer roster.
    pub fn add_contact(&self, name: &str, card: &str) -> Result<ContactView> {
        let name = name.trim();
        let roster = Card::decode(card, CardKind::Card)?.roster;
        check_name(name)?;

        self.write_and_announce(|tx| {
            let stored = tx.get::<Contact>(roster.signer)?;
            check_can_add_contact(tx, name, &roster, stored.as_ref())?;

            let mut contact = Contact { name: name.to_owned(), roster, removed: false, changed_at: tx.now.clone() };
            if let Some(stored) = stored {
                contact.changed_at = tx.time_after(&stored.changed_at);
                // An old card must not bring back a node that has since been unlinked.
                if stored.roster.version > contact.roster.version {
                    contact.roster = stored.roster;
                }
            }
            tx.put(&contact)?;
            Ok(ContactView::of(contact))
        })
    }

    /// The contacts, in order of name.
    pub fn contacts(&self) -> Result<Vec<ContactView>> {
        let contacts = self.read(|tx| tx.contacts())?;
        Ok(contacts.into_iter().map(ContactView::of).collect())
    }

    /// Removes a contact, which ends their access to every capability.
    pub fn remove_contact(&self, name: &str) -> Result<ContactView> {
        self.write_and_announce(|tx| {
            let mut contact = find_contact(tx, name)?;
            contact.removed = true;
            contact.changed_at = tx.time_after(&contact.changed_at);
            tx.put(&contact)?;
            Ok(ContactView::of(contact))
        })
    }
}

/// Moves this node to the account that made the grant, by storing the grant's roster as the node's own.
///
/// If the node is in that account already, the roster is stored only if it is newer.
fn join(tx: &Tx<'_>, grant: DecodedCard, warnings: &mut Vec<Warning>) -> Result<()> {
    let own_roster = tx.own_roster()?;
    if grant.member.signer != tx.identity.node_id() {
        return Err(UserError::new("that grant is for another node").hint("give this node's card to `braid node link`"));
    }

    let has_joined_already = own_roster.signer == grant.roster.signer;
    if has_joined_already {
        return Ok(directory::adopt_roster_if_newer(tx, grant.roster)?);
    }
    if own_roster.nodes.len() > 1 {
        return Err(UserError::new("this node is already one of several in an account").hint("unlink first"));
    }

    let published = tx.published_capabilities()?;
    if !published.is_empty() {
        let names = Capability::names_and_ids(&published);
        let new_callers = "the account's other nodes, and its contacts where the access is `contacts`";
        warnings.push(Warning::new(format!("now also on offer to {new_callers}: {names}")));
    }

    // The account that is being joined may have been a contact. It cannot be both a contact and the node's own account.
    tx.delete::<Contact>(grant.roster.signer)?;
    Ok(tx.put(&grant.roster)?)
}

/// The account's roster. This fails unless this node has the account's key, and so can sign the next roster.
fn roster_that_this_node_signs(tx: &Tx<'_>) -> Result<Signed<Roster>> {
    let roster = tx.own_roster()?;
    if roster.signer != tx.identity.original_account() {
        let hint = format!("run this on {}", roster.name);
        return Err(UserError::new("only an account's first node can link or unlink nodes").hint(hint));
    }
    Ok(roster)
}

/// Returns a roster that has this entry, in place of any other for its node. If `current` lacks it, the next is stored.
fn save_roster_with(tx: &Tx<'_>, current: Signed<Roster>, member: &Signed<Member>) -> Result<Signed<Roster>> {
    let mut nodes = current.nodes.clone();
    match nodes.iter_mut().find(|listed| listed.signer == member.signer) {
        Some(listed) if listed.signature == member.signature => return Ok(current),
        Some(listed) => *listed = member.clone(),
        None => nodes.push(member.clone()),
    }
    save_next_roster(tx, &current, nodes)
}

/// Signs and stores the roster that follows `current`.
fn save_next_roster(tx: &Tx<'_>, current: &Roster, nodes: Vec<Signed<Member>>) -> Result<Signed<Roster>> {
    let next = tx.identity.sign_roster(tx.version_after(current.version), nodes)?;
    tx.put(&next)?;
    Ok(next)
}

/// Checks that this account may become a contact under this name. `stored` is its earlier record, if it has one.
fn check_can_add_contact(tx: &Tx<'_>, name: &str, roster: &Signed<Roster>, stored: Option<&Contact>) -> Result<()> {
    if roster.signer == tx.own_account()? {
        return Err(
            UserError::new("that card belongs to your own account").hint("add the card that the other person prints")
        );
    }
    if let Some(stored) = stored
        && !stored.removed
        && stored.name != name
    {
        return Err(UserError::new(format!("that is the card of your contact {}", stored.name)));
    }
    if tx.is_name_taken_by_other(name, roster.signer)? {
        return Err(UserError::new(format!("the name {name}, or one that looks too like it, is in use"))
            .hint("choose another, or remove that contact first"));
    }

    // A contact's card may be added again, and their known nodes take no more room.
    let peers = tx.all::<Peer>()?;
    let new_nodes = roster.nodes.iter().filter(|node| !peers.iter().any(|peer| peer.id == node.signer));
    check_room_for_peers(tx, new_nodes.count())
}

/// Fails if `new_peers` more nodes would take this node over its limit on peers.
fn check_room_for_peers(tx: &Tx<'_>, new_peers: usize) -> Result<()> {
    let known_peers = tx.all::<Peer>()?.len();
    if known_peers + new_peers > MAX_PEERS {
        return Err(UserError::new(format!("a node can know at most {MAX_PEERS} others")).hint("remove a contact"));
    }
    Ok(())
}
