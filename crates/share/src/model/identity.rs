//! A node's keys ([`Identity`]), what it says of itself ([`Member`]), and the list of an account's nodes ([`Roster`]).

use braid_core::limits::TITLE;
use braid_log::LogKeys;
use braid_log::transport::RelayUrl;
use braid_log::wire::{self, Hex};
use ed25519_dalek::SigningKey;
use serde::{Deserialize, Serialize};
use x25519_dalek::{PublicKey, StaticSecret};

use super::limits::{LimitError, MAX_NODES_IN_ACCOUNT};
use super::name::check_name;
use super::signed::{AccountId, NodeId, Signed, SignerId, Statement, StatementError};

/// What a node says of itself. The node signs it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Member {
    pub name: String,
    /// Its public X25519 key.
    #[serde(rename = "key")]
    pub exchange_key: Hex<32>,
    /// The URL of the relay where it reads its messages.
    pub relay: String,
}

impl Statement for Member {
    const TYPE: &str = "member";

    fn check(&self, _signer: SignerId) -> Result<(), StatementError> {
        check_name(&self.name)?;
        TITLE.check("the relay's URL", self.relay.len()).map_err(LimitError::wrong_size)?;
        RelayUrl::parse(&self.relay)?;
        Ok(())
    }
}

/// The nodes of an account. The account signs it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Roster {
    /// The name of the account's owner.
    pub name: String,
    /// Of two rosters of one account, the one with the higher version holds.
    pub version: i64,
    pub nodes: Vec<Signed<Member>>,
}

impl Statement for Roster {
    const TYPE: &str = "roster";

    fn check(&self, _signer: SignerId) -> Result<(), StatementError> {
        if self.nodes.len() > MAX_NODES_IN_ACCOUNT {
            return Err(StatementError::TooManyNodes);
        }
        Ok(check_name(&self.name)?)
    }
}

impl Roster {
    /// The entry for a node, if it has one.
    pub fn member(&self, node: NodeId) -> Option<&Signed<Member>> {
        self.nodes.iter().find(|member| member.signer == node)
    }

    /// Whether the node is one of the account's.
    pub fn lists(&self, node: NodeId) -> bool {
        self.member(node).is_some()
    }
}

/// The three secret keys that a node is made from.
pub struct SecretKeys {
    /// The node's Ed25519 key.
    pub signing: [u8; 32],
    /// The node's X25519 key.
    pub exchange: [u8; 32],
    /// The Ed25519 key of the node's original account.
    pub account: [u8; 32],
}

/// A node's secrets, which never change, and its relay.
#[derive(Clone, Serialize, Deserialize)]
pub struct Identity {
    signing: Hex<32>,
    exchange: Hex<32>,
    /// The key of the account that the node was made with. It is not used while the node is linked to another account.
    account: Hex<32>,
    pub member: Signed<Member>,
    /// The token for the node's own relay.
    pub relay_token: Option<String>,
}

/// The keys of the two logs between this node and a peer.
pub struct LogPair {
    /// The log that this node writes, which is on the peer's relay.
    pub outbound: LogKeys,
    /// The log that the peer writes, which is on this node's relay.
    pub inbound: LogKeys,
}

impl Identity {
    /// Makes a node's identity. This fails if the name or the relay's URL is not valid.
    pub fn new(
        name: String,
        relay: String,
        relay_token: Option<String>,
        keys: SecretKeys,
    ) -> Result<Self, StatementError> {
        let exchange_key = PublicKey::from(&StaticSecret::from(keys.exchange));
        let member = Member { name, exchange_key: Hex(exchange_key.to_bytes()), relay };

        Ok(Self {
            signing: Hex(keys.signing),
            exchange: Hex(keys.exchange),
            account: Hex(keys.account),
            member: Signed::sign(member, &SigningKey::from_bytes(&keys.signing))?,
            relay_token,
        })
    }

    /// The same node at another relay. This fails if the URL is not valid.
    pub fn with_relay(&self, relay: String, relay_token: Option<String>) -> Result<Self, StatementError> {
        let member = Member { relay, ..Member::clone(&self.member) };
        Ok(Self { member: Signed::sign(member, &self.signing_key())?, relay_token, ..self.clone() })
    }

    pub fn node_id(&self) -> NodeId {
        self.member.signer
    }

    /// The key that signs the node's manifests, offers and messages.
    pub fn signing_key(&self) -> SigningKey {
        SigningKey::from_bytes(&self.signing.0)
    }

    /// The account that the node was made with, which is the only one whose rosters it can sign.
    pub fn original_account(&self) -> AccountId {
        wire::address_of(&self.account_key())
    }

    /// Signs a roster of the node's original account.
    pub fn sign_roster(&self, version: i64, nodes: Vec<Signed<Member>>) -> Result<Signed<Roster>, StatementError> {
        let roster = Roster { name: self.member.name.clone(), version, nodes };
        Signed::sign(roster, &self.account_key())
    }

    /// Signs a roster of the node's original account that lists this node alone.
    pub fn sign_solo_roster(&self, version: i64) -> Result<Signed<Roster>, StatementError> {
        self.sign_roster(version, vec![self.member.clone()])
    }

    fn account_key(&self) -> SigningKey {
        SigningKey::from_bytes(&self.account.0)
    }

    /// Derives the keys of the logs to and from a peer, by an X25519 exchange. The peer derives the same keys.
    ///
    /// `None` if the peer's public key is a weak one, with which anyone could work out the shared secret.
    pub fn logs_with(&self, peer: NodeId, peer_exchange_key: Hex<32>) -> Option<LogPair> {
        let own_secret = StaticSecret::from(self.exchange.0);
        let shared_secret = own_secret.diffie_hellman(&PublicKey::from(peer_exchange_key.0));
        if !shared_secret.was_contributory() {
            return None;
        }

        let shared_secret = shared_secret.to_bytes();
        Some(LogPair {
            outbound: derive_log_keys(shared_secret, self.node_id(), peer),
            inbound: derive_log_keys(shared_secret, peer, self.node_id()),
        })
    }
}

/// The keys of the log that `sender` writes and `reader` reads. Swapping the two nodes gives a different log.
fn derive_log_keys(shared_secret: [u8; 32], sender: NodeId, reader: NodeId) -> LogKeys {
    let key_material = [shared_secret, sender.0, reader.0].concat();
    LogKeys::from_secret(&blake3::derive_key("braid 1 pair", &key_material))
}
