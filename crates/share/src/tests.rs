//! What needs fixed keys, or a day to pass. All else is in `features/`.

mod letters;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use braid_core::{Instant, Time};
use braid_log::wire::Hex;
use serde_json::{Value, json};

use super::capability::{Capability, Offer, Pin};
use super::identity::{Card, Identity, Paper};
use super::letter::PeerMessage;
use super::ops::capabilities::NewCapability;
use super::ops::withdraw::Scope;
use super::request::{Request, Stage};
use super::server::{Server, Target};
use super::signed::Signed;
use super::upstream::Redactor;
use super::*;

fn identity(seed: u8) -> Identity {
    Identity::new("ann".into(), "ws://127.0.0.1:1".into(), None, [[seed; 32], [seed + 1; 32], [seed + 2; 32]]).unwrap()
}

fn pin() -> Pin {
    Pin::of(json!({"name": "echo", "description": "Says it back, ½ as loud", "inputSchema": {"type": "object"}}))
        .unwrap()
}

#[test]
fn sharing_vectors() {
    let (me, other) = (identity(1), identity(4));
    let roster = me.roster(1, vec![me.member.clone()]).unwrap();
    let mut capability = Capability::new(me.id(), "echo".into(), String::new(), [7; 16]);
    capability.describe(pin().description(), Some(pin().schema()), &me).unwrap();
    let manifest = capability.manifest.unwrap();
    let offer = Offer {
        capability: capability.id,
        manifest: manifest.signature,
        audience: other.own_account(),
        mode: Mode::Ask,
        limit: Limit::default(),
        expires_at: Time::at(limits::DAY).unwrap(),
    };
    let [to, from] = me.logs_with(other.id(), other.member.key).unwrap();
    assert_eq!(other.logs_with(me.id(), me.member.key).unwrap().map(|keys| keys.address), [from.address, to.address]);
    let letter = json!({"format": 1, "account": roster.signer, "kind": "answer", "id": "req-00", "status": "denied"});
    let signed = PeerMessage::sign(letter.to_string().as_bytes(), to.address, &me.key());
    assert!(
        PeerMessage::open(&signed, to.address, me.id()).is_ok()
            && PeerMessage::open(&signed, from.address, me.id()).is_err()
    );
    let vectors = json!({
        "secrets": "32 bytes each. Ed25519, X25519 and account: 01, 02 and 03; the reader's: 04, 05 and 06",
        "roster": roster,
        "card": Paper::Card.write(&Card { node: me.id(), roster: roster.clone() }).unwrap(),
        "pin": pin(),
        "manifest": manifest,
        "offer": Signed::new(offer, &me.key()).unwrap(),
        "reader": other.member,
        "log": to.address,
        "letter": letter.to_string(),
        "letter_signature": Hex(*signed.first_chunk::<64>().unwrap()),
    });
    insta::with_settings!({snapshot_path => "../../snapshots", prepend_module_to_snapshot => false, omit_expression => true}, {
        insta::assert_snapshot!(format!("{vectors:#}"));
    });
}

/// A node with one capability on offer to itself, twice an hour.
fn offering(folder: &Path) -> (Node, String) {
    let node = Node::create(&folder.join("node"), identity(1)).unwrap();
    let connect =
        NewCapability { name: "echo".into(), url: None, command: vec!["true".into()], secrets: vec![], folder };
    let id = node.add_capability(connect).unwrap().value.capability.id;
    edit(&node, &id, |capability, now| {
        (capability.pin, capability.terms.limit) = (Some(pin()), "2/hour".parse().unwrap());
        capability.offer(now).unwrap();
    });
    (node, id)
}

fn edit(node: &Node, id: &str, edit: impl FnOnce(&mut Capability, &Time)) {
    let change = |tx: &store::Tx<'_>| {
        let mut capability = tx.get(id)?.unwrap();
        edit(&mut capability, &tx.now);
        tx.put(&capability)
    };
    node.write(change).unwrap();
}

fn call(node: &Node, id: &str) -> (String, Status) {
    let request = node.call(id, Default::default()).unwrap().0;
    (request.clone(), node.request(&request).unwrap().status)
}

fn age(node: &Node, id: &str, minutes: i64) {
    let earlier = |time: &Time| Time::at(time.instant() - Instant::from_mins(minutes)).unwrap();
    let aged = |old: Request| Request { at: earlier(&old.at), ran_at: old.ran_at.as_ref().map(earlier), ..old };
    node.write(|tx| tx.save_request(&aged(tx.request(id)?.unwrap()))).unwrap();
}

fn run(node: &Node, id: &str) -> bool {
    node.write(|tx| gate::advance(tx, id, &Value::Object(Default::default()), &[pin()])).unwrap()
}

#[test]
fn an_offer_lapses_after_a_day_and_a_starting_node_renews_it() {
    let folder = tempfile::tempdir().unwrap();
    let (node, id) = offering(folder.path());
    edit(&node, &id, |capability, now| capability.offer(&Time::at(now.instant() - limits::DAY).unwrap()).unwrap());
    assert_eq!(call(&node, &id).1, Status::NotOffered);
    let timeouts = Timeouts { call: Duration::ZERO, idle: Duration::ZERO };
    drop(Daemon::start(node.clone(), timeouts, Arc::new(drop)).unwrap());
    assert_eq!(call(&node, &id).1, Status::Pending);
}

#[test]
fn a_request_expires_after_a_day_even_if_it_was_approved() {
    let folder = tempfile::tempdir().unwrap();
    let (node, id) = offering(folder.path());
    let (waiting, approved) = (call(&node, &id).0, call(&node, &id).0);
    node.approve(&approved).unwrap();
    for request in [&waiting, &approved] {
        age(&node, request, 24 * 60 - 1);
        assert_eq!(node.request(request).unwrap().status, Status::Pending);
        age(&node, request, 2);
        assert_eq!(node.request(request).unwrap().status, Status::Expired);
        assert!(node.approve(request).is_err() && !run(&node, request));
    }
}

#[test]
fn a_call_counts_for_as_long_as_it_waits_and_for_one_window_after_it_ran() {
    let folder = tempfile::tempdir().unwrap();
    let (node, id) = offering(folder.path());
    let (waiting, ran) = (call(&node, &id).0, call(&node, &id).0);
    assert!(!run(&node, &waiting));
    assert_eq!(node.request(&waiting).unwrap().stage, Some(Stage::AwaitingApproval));
    node.approve(&ran).unwrap();
    assert!(run(&node, &ran) && !run(&node, &ran));
    age(&node, &waiting, 600);
    age(&node, &ran, 59);
    assert_eq!(call(&node, &id).1, Status::LimitReached);
    age(&node, &ran, 2);
    assert_eq!([call(&node, &id).1, call(&node, &id).1], [Status::Pending, Status::LimitReached]);
}

#[test]
fn a_tool_that_is_listed_twice_is_not_called() {
    let folder = tempfile::tempdir().unwrap();
    let (node, id) = offering(folder.path());
    let (request, twin) = (call(&node, &id).0, Pin::of(json!({"name": "echo"})).unwrap());
    assert!(!node.write(|tx| gate::advance(tx, &request, &json!({}), &[pin(), twin])).unwrap());
    assert_eq!(node.request(&request).unwrap().status, Status::PinMismatch);
}

#[test]
fn a_contact_who_lists_ever_new_nodes_takes_no_more_room() {
    let folder = tempfile::tempdir().unwrap();
    let (node, contact) = (offering(folder.path()).0, identity(4));
    for version in 1..=5 {
        node.add_contact("bob", &card_at(version, &contact, 31)).unwrap();
    }
    assert_eq!(node.read(|tx| tx.all::<directory::Peer>()).unwrap().len(), 32 + 64);
}

fn card_of(me: &Identity, others: usize) -> String {
    card_at(1, me, others)
}

fn card_at(version: i64, me: &Identity, others: usize) -> String {
    let stranger = |_| Identity::new("n".into(), "ws://127.0.0.1:1".into(), None, rand::random()).unwrap().member;
    let roster = me.roster(version, (0..others).map(stranger).chain([me.member.clone()]).collect()).unwrap();
    Paper::Card.write(&Card { node: me.id(), roster }).unwrap()
}

#[test]
fn an_account_has_32_nodes_and_a_node_knows_500_others() {
    let folder = tempfile::tempdir().unwrap();
    let node = offering(folder.path()).0;
    (0..31).for_each(|at| _ = node.link_node(&card_of(&identity(10 + at * 3), 0)).unwrap());
    assert!(node.link_node(&card_of(&identity(4), 0)).is_err_and(|error| error.message.contains("32 nodes")));
    let add = |at: u8, nodes: usize| node.add_contact(&format!("c{at}"), &card_of(&identity(120 + at * 3), nodes - 1));
    (0..14).for_each(|at| _ = add(at, 32).unwrap());
    assert!(add(14, 22).is_err_and(|error| error.message.contains("500")));
    add(14, 21).unwrap();
}

#[test]
fn all_that_is_offered_fits_in_6_mib() {
    let folder = tempfile::tempdir().unwrap();
    let node = Node::create(&folder.path().join("node"), identity(1)).unwrap();
    let publish = |size: usize| {
        let toml = format!("name = 'n'\ntool = 't'\ncommand = 'true'\ndescription = '{}'", "a".repeat(size));
        node.add_descriptor(&toml, folder.path()).map(|added| added.value)
    };
    let first = publish(0).unwrap().capability.id;
    // Each has a kibibyte set aside for its offer.
    let overhead = node.manifest(&first).unwrap().to_string().len() + 1024;
    assert!(node.remove_capability(&first, Scope::Capability).unwrap().warnings.is_empty());
    let each = (128 << 10) - overhead;
    (0..47).for_each(|_| _ = publish(each).unwrap());
    assert!(publish(each + 1).is_err_and(|error| error.message.contains("6 MiB")));
    publish(each).unwrap();
}

#[test]
fn a_secret_is_redacted_however_json_spells_it_and_so_is_a_key_in_the_url() {
    let url = "https://tools.example/mcp?mode=readonly-tools&sort_key=tools&api_key=key%2Bin-the-url".to_owned();
    let mut server = Server::new(Target::Url(url));
    server.secrets.insert("KEY".to_owned(), Some("a\"b/é".to_owned()));
    let mut redactor = Redactor::default();
    redactor.learn(&server);

    for spelling in [r#"a"b/é"#, r#"a\"b/é"#, r#"a\"b/\u00e9"#, r#"a\"b\/\u00e9"#, "key%2Bin-the-url", "key+in-the-url"]
    {
        assert_eq!(redactor.text(&format!("readonly-tools {spelling}")), "readonly-tools [redacted]");
    }
}

#[test]
fn a_node_whose_folder_was_replaced_is_not_used() {
    let parent = tempfile::tempdir().unwrap();
    let (node, _) = offering(parent.path());
    std::fs::rename(parent.path().join("node"), parent.path().join("aside")).unwrap();
    offering(parent.path());

    let error = node.read(|tx| tx.open_requests().map(drop)).unwrap_err();
    assert!(error.message.contains("removed or replaced"), "{error}");
}
