//! The limits on how many nodes a node knows, and on how much it offers.

use super::support::OfferingNode;
use crate::Node;
use crate::fixtures::{UNREACHABLE_RELAY, card, card_with_roster, identity};
use crate::model::identity::{Identity, SecretKeys};
use crate::model::people::Peer;
use crate::ops::withdraw::Scope;

/// The card of an account that has `node_count` nodes. All but the card's own node are new and random.
fn card_of_large_account(owner: &Identity, roster_version: i64, node_count: usize) -> String {
    let mut nodes = Vec::new();
    for _ in 1..node_count {
        let keys = SecretKeys { signing: rand::random(), exchange: rand::random(), account: rand::random() };
        nodes.push(Identity::new("n".into(), UNREACHABLE_RELAY.into(), None, keys).unwrap().member);
    }
    nodes.push(owner.member.clone());
    card_with_roster(owner, owner.sign_roster(roster_version, nodes).unwrap())
}

#[test]
fn a_contact_who_lists_ever_new_nodes_takes_no_more_room() {
    let offering = OfferingNode::new();
    let bob = identity(4);

    for version in 1..=5 {
        offering.node.add_contact("bob", &card_of_large_account(&bob, version, 32)).unwrap();
    }

    let peers = offering.node.read(|tx| tx.all::<Peer>()).unwrap();
    let listed = 32;
    let unlisted_but_kept = 64;
    assert_eq!(peers.len(), listed + unlisted_but_kept);
}

#[test]
fn an_account_has_32_nodes_and_a_node_knows_500_others() {
    let offering = OfferingNode::new();
    let node = &offering.node;

    // The account has one node already. Seeds are three apart, so that no two identities share a key.
    for number in 0..31 {
        node.link_node(&card(&identity(10 + number * 3))).unwrap();
    }
    let one_node_too_many = node.link_node(&card(&identity(4)));
    assert!(one_node_too_many.is_err_and(|error| error.message.contains("32 nodes")));

    let add_contact = |number: u8, node_count: usize| {
        let card = card_of_large_account(&identity(120 + number * 3), 1, node_count);
        node.add_contact(&format!("c{number}"), &card)
    };
    for number in 0..14 {
        add_contact(number, 32).unwrap();
    }
    // The node now knows 31 + 14 × 32 = 479 others.
    assert!(add_contact(14, 22).is_err_and(|error| error.message.contains("500")));
    let last_card = card_of_large_account(&identity(120 + 14 * 3), 1, 21);
    node.add_contact("c14", &last_card).unwrap();

    // The node is now at its limit, but a card that brings no new node is still accepted.
    node.add_contact("c14", &last_card).unwrap();
}

#[test]
fn all_that_is_offered_fits_in_6_mib() {
    let folder = tempfile::tempdir().unwrap();
    let node = Node::create(&folder.path().join("node"), identity(1)).unwrap();
    let publish = |description_size: usize| {
        let description = "a".repeat(description_size);
        let toml = format!("name = 'n'\ntool = 't'\ncommand = 'true'\ndescription = '{description}'");
        node.add_descriptor(&toml, folder.path()).map(|added| added.value)
    };

    // Measure what a capability takes besides its description. A kibibyte of that is set aside for its offer.
    let empty = publish(0).unwrap().capability.id;
    let overhead = node.manifest(&empty).unwrap().to_string().len() + 1024;
    let removed = node.remove_capability(&empty, Scope::Capability).unwrap();
    assert!(removed.warnings.is_empty());

    // Exactly 48 capabilities of 128 KiB fit.
    let description_size = (128 << 10) - overhead;
    for _ in 0..47 {
        publish(description_size).unwrap();
    }
    assert!(publish(description_size + 1).is_err_and(|error| error.message.contains("6 MiB")));
    publish(description_size).unwrap();
}
