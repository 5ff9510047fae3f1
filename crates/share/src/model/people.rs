//! The people and nodes that a node knows.
//!
//! A [`Person`] is whoever holds an account: the node's owner, or a [`Contact`]. A [`Peer`] is one of their nodes.

use braid_core::Time;
use braid_log::wire::Hex;
use serde::{Deserialize, Serialize};

use super::identity::{Member, Roster};
use super::signed::{AccountId, NodeId, Signed};
use super::terms::Audience;

/// Another person's account, under the name that this node's owner gave it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Contact {
    pub name: String,
    pub roster: Signed<Roster>,
    /// A removed contact is kept, so that the owner's other nodes learn of the removal.
    pub removed: bool,
    /// When it was last added, renamed or removed. Between the owner's nodes, the latest change holds.
    pub changed_at: Time,
}

impl Contact {
    pub fn account(&self) -> AccountId {
        self.roster.signer
    }
}

/// The node's owner, or one of their contacts.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Person {
    pub account: AccountId,
    pub name: String,
    #[serde(rename = "is_own")]
    pub is_owner: bool,
}

impl Person {
    /// Whether an offer to this audience is an offer to them. The owner is in every audience.
    pub fn is_in(&self, audience: &Audience) -> bool {
        match audience {
            Audience::Account => self.is_owner,
            Audience::Contacts => true,
            Audience::Named(accounts) => self.is_owner || accounts.contains(&self.account),
        }
    }
}

/// A person, with the list of their nodes.
pub struct KnownAccount {
    pub person: Person,
    pub roster: Signed<Roster>,
}

/// Another node, with which this one exchanges messages.
#[derive(Serialize, Deserialize)]
pub struct Peer {
    pub id: NodeId,
    pub member: Member,
    /// Whose node it is, if that is the owner or a contact.
    pub person: Option<Person>,
    /// The account that it last said that it belongs to.
    #[serde(rename = "claims")]
    pub claimed_account: Option<AccountId>,
    /// When it was first found to be in no known roster. `None` while a roster lists it.
    #[serde(rename = "left_at")]
    pub unlisted_since: Option<Time>,
    /// The hash of the last state that was queued for it. A state is the message that has a node's roster and offers.
    #[serde(rename = "told")]
    pub sent_state_hash: Option<Hex<32>>,
    /// The version of the last state that was queued for it.
    #[serde(rename = "told_version")]
    pub sent_state_version: i64,
    /// The version of the last state that came from it.
    #[serde(rename = "heard_version")]
    pub received_state_version: i64,
    /// Whether that state said that its daemon is not running.
    #[serde(default)]
    pub is_stopped: bool,
}

impl Peer {
    /// A peer that has only been seen in a roster.
    pub fn new(member: &Signed<Member>) -> Self {
        Self {
            id: member.signer,
            member: Member::clone(member),
            person: None,
            claimed_account: None,
            unlisted_since: None,
            sent_state_hash: None,
            sent_state_version: 0,
            received_state_version: 0,
            is_stopped: false,
        }
    }

    /// Sets `person`, `member` and `unlisted_since` from the rosters that list this peer.
    ///
    /// A roster can list any node without that node's agreement. So once the peer has said which account it belongs to,
    /// only that account's roster can decide whose node it is. Until then, the first roster that lists it decides.
    pub fn update_membership(&mut self, accounts: &[KnownAccount], now: &Time) {
        let listed_by: Vec<&KnownAccount> = accounts.iter().filter(|known| known.roster.lists(self.id)).collect();

        let account = match self.claimed_account {
            Some(claimed) => listed_by.iter().find(|known| known.person.account == claimed),
            None => listed_by.first(),
        };
        self.person = account.map(|known| known.person.clone());
        if let Some(member) = account.and_then(|known| known.roster.member(self.id)) {
            self.member = Member::clone(member);
        }

        if !listed_by.is_empty() {
            self.unlisted_since = None;
        } else if self.unlisted_since.is_none() {
            self.unlisted_since = Some(now.clone());
        }
    }
}
