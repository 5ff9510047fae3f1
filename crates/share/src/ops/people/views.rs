//! The results of the operations on nodes and contacts. Every id is in hex.

use braid_base::error::Result;
use schemars::JsonSchema;
use serde::Serialize;

use crate::model::card::{Card, CardKind};
use crate::model::identity::{Identity, Member, Roster};
use crate::model::people::Contact;
use crate::model::signed::Signed;

/// This node, and its card.
#[derive(Serialize, JsonSchema)]
#[schemars(description = "")]
pub struct NodeCard {
    /// The line of text to give to others.
    #[schemars(description = "")]
    pub card: String,
    /// The id of its account.
    #[schemars(description = "")]
    pub account: String,
    /// The node itself.
    #[schemars(description = "")]
    #[serde(flatten)]
    pub node: NodeView,
}

/// One node.
#[derive(Serialize, JsonSchema)]
#[schemars(description = "")]
pub struct NodeView {
    /// Its id.
    #[schemars(description = "")]
    pub node: String,
    /// The name that it gave itself.
    #[schemars(description = "")]
    pub name: String,
    /// The URL of the relay where it reads its messages.
    #[schemars(description = "")]
    pub relay: String,
}

/// A node that has been linked, and its grant.
#[derive(Serialize, JsonSchema)]
#[schemars(description = "")]
pub struct Granted {
    /// The line of text to give to `braid node join` on that node.
    #[schemars(description = "")]
    pub grant: String,
    /// The node that was linked.
    #[schemars(description = "")]
    #[serde(flatten)]
    pub node: NodeView,
}

/// One contact.
#[derive(Serialize, JsonSchema)]
#[schemars(description = "")]
pub struct ContactView {
    /// The name that this node's owner gave them.
    #[schemars(description = "")]
    pub name: String,
    /// The id of their account.
    #[schemars(description = "")]
    pub account: String,
    /// The nodes of their account.
    #[schemars(description = "")]
    pub nodes: Vec<NodeView>,
}

impl NodeCard {
    /// The card of a node in the account that has this roster.
    ///
    /// If the roster has an earlier relay for the node, the card is that of the node alone, to be linked again.
    pub(super) fn of(identity: &Identity, roster: Signed<Roster>) -> Result<Self> {
        let account = roster.signer.to_string();
        let is_up_to_date = roster.member(identity.node_id()).is_some_and(|entry| entry.relay == identity.member.relay);
        let roster = if is_up_to_date { roster } else { identity.sign_solo_roster(1)? };

        let card = Card { node: identity.node_id(), roster }.encode(CardKind::Card)?;
        Ok(Self { card, account, node: NodeView::of(&identity.member) })
    }
}

impl NodeView {
    pub(super) fn of(member: &Signed<Member>) -> Self {
        Self { node: member.signer.to_string(), name: member.name.clone(), relay: member.relay.clone() }
    }
}

impl ContactView {
    pub(super) fn of(contact: Contact) -> Self {
        Self {
            account: contact.account().to_string(),
            nodes: contact.roster.nodes.iter().map(NodeView::of).collect(),
            name: contact.name,
        }
    }
}
