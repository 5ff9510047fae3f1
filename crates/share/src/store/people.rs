//! Queries about the node's owner, their contacts, and those people's nodes.

use braid_system::sqlite::DatabaseError;

use super::error::StoreResult;
use super::records::SINGLETON_KEY;
use super::transaction::Tx;
use crate::model::alias::alias_prefix;
use crate::model::identity::{Identity, Roster};
use crate::model::people::{Contact, KnownAccount, Peer, Person};
use crate::model::signed::{AccountId, NodeId, Signed};

impl Tx<'_> {
    /// The node's identity as it is now. Another process may have changed its relay since this one started.
    pub fn stored_identity(&self) -> StoreResult<Identity> {
        Ok(self.get(SINGLETON_KEY)?.ok_or_else(no_identity)?)
    }

    /// The relay of [`Tx::stored_identity`]. This is quicker, since it checks no signature.
    pub fn own_relay(&self) -> StoreResult<String> {
        let relay = self.sql.one("SELECT json ->> '$.member.relay' FROM records WHERE kind = 'identity'", ())?;
        Ok(relay.ok_or_else(no_identity)?)
    }

    /// The roster of the account that this node now belongs to.
    pub fn own_roster(&self) -> StoreResult<Signed<Roster>> {
        match self.get(SINGLETON_KEY)? {
            Some(roster) => Ok(roster),
            None => Err(DatabaseError::damaged("the node has no account").into()),
        }
    }

    /// The account that this node now belongs to.
    pub fn own_account(&self) -> StoreResult<AccountId> {
        Ok(self.own_roster()?.signer)
    }

    /// The person whose node this is.
    pub fn owner(&self) -> StoreResult<Person> {
        Ok(owner_of(&self.own_roster()?))
    }

    /// The contacts that have not been removed, in order of name.
    pub fn contacts(&self) -> StoreResult<Vec<Contact>> {
        let mut contacts = self.all::<Contact>()?;
        contacts.retain(|contact| !contact.removed);
        contacts.sort_by_key(|contact| contact.name.to_lowercase());
        Ok(contacts)
    }

    /// The owner's account, and then each contact's.
    pub fn known_accounts(&self) -> StoreResult<Vec<KnownAccount>> {
        let own_roster = self.own_roster()?;
        let own_account = own_roster.signer;

        let mut accounts = vec![KnownAccount { person: owner_of(&own_roster), roster: own_roster }];
        for contact in self.contacts()? {
            if contact.account() != own_account {
                let person = Person { account: contact.account(), name: contact.name, is_owner: false };
                accounts.push(KnownAccount { person, roster: contact.roster });
            }
        }
        Ok(accounts)
    }

    /// Whether the owner or a contact, other than `account`, has this name or one too like it.
    ///
    /// Names are compared in the form that starts the names of a person's tools, such as `ann` in `ann__search`.
    pub fn is_name_taken_by_other(&self, name: &str, account: AccountId) -> StoreResult<bool> {
        let prefix = alias_prefix(name);
        for KnownAccount { person, .. } in self.known_accounts()? {
            if person.account != account && alias_prefix(&person.name) == prefix {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whose node this is. `None` if it is not a peer, or belongs to neither the owner nor a contact.
    pub fn person_of_peer(&self, node: NodeId) -> StoreResult<Option<Person>> {
        let peer = self.get::<Peer>(node)?;
        Ok(peer.and_then(|peer| peer.person))
    }
}

fn no_identity() -> DatabaseError {
    DatabaseError::damaged("the node has no identity")
}

fn owner_of(own_roster: &Signed<Roster>) -> Person {
    Person { account: own_roster.signer, name: own_roster.name.clone(), is_owner: true }
}
