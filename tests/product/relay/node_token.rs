//! Which relays get a node's token.

use std::io::{BufRead, BufReader};
use std::net::TcpListener;

use super::rig::{Database, PATIENCE, Port, Process, Relay, eventually};
use crate::support::Project;

#[test]
fn a_node_sends_its_token_to_its_own_relay_and_not_to_one_that_a_card_names() {
    const TOKEN: &str = "for-adas-relay-only";
    let database = Database::sqlite();
    let own_relay = Relay::spawn(Relay::command("127.0.0.1:0", &database.location()).env("BRAID_RELAY_TOKEN", TOKEN));
    let ada = Project::empty();
    let mut init = ada.braid(&["node", "init", "--name", "ada", "--relay", &own_relay.url()]);
    assert_eq!(init.env("BRAID_RELAY_TOKEN", TOKEN).output().unwrap().stderr, b"", "her relay lets her in");

    // Nothing listens there yet, so whoever connects later is Ada.
    let port = Port::reserve();
    let address = port.address();
    let bob = Project::empty();
    bob.ok(&["node", "init", "--name", "bob", "--relay", &format!("ws://{address}")]);
    let bobs_relay = TcpListener::bind(address).unwrap();
    bobs_relay.set_nonblocking(true).unwrap();

    let mut add = ada.braid(&["contact", "add", "bob", &bob.ok(&["node", "card"])]);
    let _adding = Process::spawn(add.env("BRAID_RELAY_TOKEN", TOKEN));
    let mut connection = None;
    eventually("Ada connects to Bob's relay", || {
        connection = bobs_relay.accept().ok();
        connection.is_some()
    });
    let (stream, _) = connection.unwrap();
    stream.set_nonblocking(false).unwrap();
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    let lines = BufReader::new(stream).lines().map(Result::unwrap);
    let request: String = lines.take_while(|line| !line.is_empty()).collect();
    assert!(request.contains("braid.1") && !request.contains(TOKEN), "{request}");
}
