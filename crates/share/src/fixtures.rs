//! Identities and cards with fixed keys, for the tests and the fuzz targets.

use std::path::Path;

use crate::Node;
use crate::model::card::{Card, CardKind};
use crate::model::identity::{Identity, Roster, SecretKeys};
use crate::model::signed::Signed;
use crate::ops::capabilities::NewCapability;

/// A port on loopback where nothing listens.
pub const UNREACHABLE_RELAY: &str = "ws://127.0.0.1:1";

/// An identity whose three secret keys repeat the bytes `seed`, `seed + 1` and `seed + 2`.
///
/// Two identities share no key if their seeds are at least three apart.
pub fn identity(seed: u8) -> Identity {
    let keys = SecretKeys { signing: [seed; 32], exchange: [seed + 1; 32], account: [seed + 2; 32] };
    Identity::new("ann".into(), UNREACHABLE_RELAY.into(), None, keys).unwrap()
}

/// The card of a node that is alone in its account.
pub fn card(identity: &Identity) -> String {
    card_with_roster(identity, identity.sign_solo_roster(1).unwrap())
}

/// The card of a node, with the given roster as the list of its account's nodes.
pub fn card_with_roster(identity: &Identity, roster: Signed<Roster>) -> String {
    Card { node: identity.node_id(), roster }.encode(CardKind::Card).unwrap()
}

/// Adds a capability whose server does nothing, and returns its id.
pub fn add_capability(node: &Node, name: &str, folder: &Path) -> String {
    let new = NewCapability { name: name.into(), url: None, command: vec!["true".into()], secrets: vec![], folder };
    node.add_capability(new).unwrap().value.capability.id
}
