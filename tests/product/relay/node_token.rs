//! Which relays get a node's token.

use std::io::{BufRead, BufReader};
use std::net::TcpListener;

use crate::support::{Process, Project, Relay, ReservedPort, TIMEOUT, wait_for};

const TOKEN: &str = "for-adas-relay-only";

/// Makes a node at a relay that demands [`TOKEN`].
fn node_with_token(relay: &Relay) -> Project {
    let ada = Project::empty();
    let mut init = ada.braid(&["node", "init", "--name", "ada", "--relay", &relay.url()]);
    let output = init.env("BRAID_RELAY_TOKEN", TOKEN).output().unwrap();

    let stderr = String::from_utf8(output.stderr).unwrap();
    assert!(stderr.lines().all(|line| line.starts_with("note: made the node")), "her relay lets her in: {stderr}");
    ada
}

#[test]
fn a_node_sends_its_token_to_its_own_relay_and_not_to_one_that_a_card_names() {
    let adas_relay = Relay::start_with_token(TOKEN);
    let ada = node_with_token(&adas_relay);

    // Bob's relay starts to listen only once he is done with it, so whoever connects is Ada.
    let bobs_port = ReservedPort::new();
    let bob = Project::empty();
    bob.init_node("bob", &bobs_port.relay_url());
    let bobs_relay = TcpListener::bind(bobs_port.address()).unwrap();
    let bobs_card = bob.run(&["node", "card"]);

    let _adding = Process::spawn(ada.braid(&["contact", "add", "bob", &bobs_card]).env("BRAID_RELAY_TOKEN", TOKEN));

    let request = read_first_request(&bobs_relay);
    assert!(request.contains("braid.1"), "{request}");
    assert!(!request.contains(TOKEN), "{request}");
}

#[test]
fn the_token_that_was_saved_for_one_relay_does_not_follow_the_node_to_another() {
    let old_relay = Relay::start_with_token(TOKEN);
    let ada = node_with_token(&old_relay);
    let new_port = ReservedPort::new();
    let new_relay = TcpListener::bind(new_port.address()).unwrap();

    let _moving = Process::spawn(&mut ada.braid(&["node", "relay", &new_port.relay_url()]));

    let request = read_first_request(&new_relay);
    assert!(request.contains("braid.1"), "{request}");
    assert!(!request.contains(TOKEN), "{request}");
}

/// The request line and headers that the first client to connect sends.
fn read_first_request(listener: &TcpListener) -> String {
    listener.set_nonblocking(true).unwrap();
    let (stream, _) = wait_for("a client connects", || listener.accept().ok());
    stream.set_nonblocking(false).unwrap();
    stream.set_read_timeout(Some(TIMEOUT)).unwrap();

    let lines = BufReader::new(stream).lines().map(Result::unwrap);
    lines.take_while(|line| !line.is_empty()).collect()
}
