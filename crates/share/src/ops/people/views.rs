//! The results of the operations on nodes and contacts. Every id is in hex.

use schemars::JsonSchema;
use serde::Serialize;

use crate::model::identity::Member;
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
