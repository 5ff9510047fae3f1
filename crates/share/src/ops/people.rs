//! The node, the other nodes of its account, and its contacts.

use std::path::Path;

use braid_base::error::{Result, UserError};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Warned, pick};
use crate::Node;
use crate::capability::Capability;
use crate::directory::{self, Contact, Peer};
use crate::identity::{Card, Identity, Member, Paper, Roster, check_name};
use crate::limits::PEERS;
use crate::signed::Signed;
use crate::store::Tx;

#[derive(Serialize, JsonSchema)]
pub struct NodeCard {
    pub card: String,
    pub account: String,
    #[serde(flatten)]
    pub node: NodeView,
}

#[derive(Serialize, JsonSchema)]
pub struct NodeView {
    pub node: String,
    pub name: String,
    pub relay: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Granted {
    pub grant: String,
    #[serde(flatten)]
    pub node: NodeView,
}

#[derive(Serialize, JsonSchema)]
pub struct ContactView {
    pub name: String,
    pub account: String,
    pub nodes: Vec<NodeView>,
}

impl From<&Signed<Member>> for NodeView {
    fn from(member: &Signed<Member>) -> Self {
        Self { node: member.signer.to_string(), name: member.name.clone(), relay: member.relay.clone() }
    }
}

impl From<Contact> for ContactView {
    fn from(Contact { name, roster, .. }: Contact) -> Self {
        Self { name, account: roster.signer.to_string(), nodes: roster.nodes.iter().map(NodeView::from).collect() }
    }
}

impl Node {
    pub fn init(folder: &Path, name: &str, relay: &str, relay_token: Option<String>) -> Result<Self> {
        Self::create(
            folder,
            Identity::new(name.trim().to_owned(), relay.trim().to_owned(), relay_token, rand::random())?,
        )
    }

    pub fn card(&self) -> Result<NodeCard> {
        let roster = self.read(|tx| tx.roster())?;
        let account = roster.signer.to_string();
        let card = Paper::Card.write(&Card { node: self.me().id(), roster })?;
        Ok(NodeCard { card, account, node: (&self.me().member).into() })
    }

    pub fn nodes(&self) -> Result<Vec<NodeView>> {
        Ok(self.read(|tx| tx.roster())?.nodes.iter().map(NodeView::from).collect())
    }

    pub fn link_node(&self, card: &str) -> Result<Granted> {
        let (_, member) = Paper::Card.read(card)?;
        self.change(|tx| {
            let mut roster = signing_roster(tx)?;
            if member.signer == tx.me.id() {
                return Err(UserError::new("that is this node's own card").hint("give the card of the node to link"));
            }
            if roster.member(member.signer).is_none() {
                check_room(tx, 1)?;
                roster = tx.me.roster(
                    tx.version_after(roster.version),
                    [&roster.nodes[..], std::slice::from_ref(&member)].concat(),
                )?;
                tx.put(&roster)?;
            }
            Ok(Granted { grant: Paper::Grant.write(&Card { node: member.signer, roster })?, node: (&member).into() })
        })
    }

    pub fn join_account(&self, grant: &str) -> Result<Warned<NodeCard>> {
        let (Card { node, roster }, _) = Paper::Grant.read(grant)?;
        let joined = self.change_with_warnings(|tx, warnings| {
            let own = tx.roster()?;
            if node != tx.me.id() {
                return Err(
                    UserError::new("that grant is for another node").hint("give this node's card to `braid node link`")
                );
            }
            if own.signer == roster.signer {
                return directory::take_roster(tx, roster);
            }
            if own.nodes.len() > 1 {
                return Err(UserError::new("this node is already one of several in an account").hint("unlink first"));
            }
            tx.delete::<Contact>(roster.signer)?;
            let mut offers = tx.all::<Capability>()?;
            offers.retain(Capability::is_published);
            if !offers.is_empty() {
                let offers = Capability::list(&offers);
                let who = "the account's other nodes, and its contacts where the access is `contacts`";
                warnings.push(format!("now also on offer to {who}: {offers}").into());
            }
            tx.put(&roster)
        })?;
        Ok(Warned { value: self.card()?, warnings: joined.warnings })
    }

    pub fn unlink_node(&self, given: &str) -> Result<NodeView> {
        let given = Paper::Card.read(given).map_or(given.to_owned(), |(card, _)| card.node.to_string());
        self.change(|tx| {
            let roster = signing_roster(tx)?;
            let id = |member: &Signed<Member>| member.signer.to_string();
            let (own, mut others): (Vec<_>, Vec<_>) =
                roster.nodes.iter().cloned().partition(|one| one.signer == tx.me.id());
            let gone =
                pick("other node of this account", &given, others.clone(), id, |member, name| member.name == name)?;
            others.retain(|member| member.signer != gone.signer);
            tx.put(&tx.me.roster(tx.version_after(roster.version), [own, others].concat())?)?;
            Ok((&gone).into())
        })
    }

    pub fn add_contact(&self, name: &str, card: &str) -> Result<ContactView> {
        let (name, (Card { roster, .. }, _)) = (name.trim().to_owned(), Paper::Card.read(card)?);
        check_name(&name)?;
        self.change(|tx| {
            let (account, known) = (roster.signer, tx.get::<Contact>(roster.signer)?);
            if account == tx.roster()?.signer {
                return Err(UserError::new("that card is of your own account")
                    .hint("add the card that the other person prints"));
            }
            if let Some(known) = known.as_ref().filter(|known| !known.removed && known.name != name) {
                return Err(UserError::new(format!("that is the card of your contact {}", known.name)));
            }
            if tx.name_is_taken(&name, account)? {
                return Err(UserError::new(format!("the name {name}, or one too like it, is in use"))
                    .hint("choose another, or remove that contact first"));
            }
            check_room(tx, roster.nodes.len())?;
            let changed_at = known.as_ref().map_or(Ok(tx.now.clone()), |known| tx.time_after(&known.changed_at))?;
            // An old card must not bring back a node that has since been unlinked.
            let newest = known.map(|known| known.roster).filter(|known| known.version > roster.version);
            let contact = Contact { name, roster: newest.unwrap_or(roster), removed: false, changed_at };
            tx.put(&contact).map(|()| contact.into())
        })
    }

    pub fn contacts(&self) -> Result<Vec<ContactView>> {
        Ok(self.read(|tx| tx.contacts())?.into_iter().map(ContactView::from).collect())
    }

    pub fn remove_contact(&self, name: &str) -> Result<ContactView> {
        self.change(|tx| {
            let contact = tx.contact(name)?;
            let contact = Contact { removed: true, changed_at: tx.time_after(&contact.changed_at)?, ..contact };
            tx.put(&contact).map(|()| contact.into())
        })
    }
}

impl Tx<'_> {
    pub(super) fn contact(&self, name: &str) -> Result<Contact> {
        let named =
            self.contacts()?.into_iter().find(|contact| contact.name.to_lowercase() == name.trim().to_lowercase());
        named.ok_or_else(|| {
            UserError::not_found(format!("there is no contact {name:?}")).hint("`braid contact list` has them")
        })
    }
}

/// The account's roster, if this node can sign the next.
fn signing_roster(tx: &Tx<'_>) -> Result<Signed<Roster>> {
    let roster = tx.roster()?;
    if roster.signer != tx.me.own_account() {
        return Err(
            UserError::new("only an account's first node has its key").hint(format!("run this on {}", roster.name))
        );
    }
    Ok(roster)
}

fn check_room(tx: &Tx<'_>, more: usize) -> Result<()> {
    match tx.all::<Peer>()?.len() + more > PEERS {
        true => Err(UserError::new(format!("a node can know at most {PEERS} others")).hint("remove a contact")),
        false => Ok(()),
    }
}
