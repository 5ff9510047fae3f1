//! A client that breaks a rule or passes a limit is refused, and the others go on.

use std::fs::File;
use std::io::{Read, Write};
use std::net::TcpStream;

use assert_cmd::assert::OutputAssertExt;
use rustix::process::Signal;
use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::frame::Frame as WebSocketFrame;
use tokio_tungstenite::tungstenite::protocol::frame::coding::{Data, OpCode};

use crate::support::{
    Database, Frame, Log, Relay, RelayClient, Replica, SUBPROTOCOL, TIMEOUT, assert_mentions, entry_id,
    stderr_of_refusal, wait_until,
};

/// A well-behaved client, which has one entry in a log and stays connected while others misbehave.
struct Bystander {
    client: RelayClient,
    log: Log,
}

impl Bystander {
    fn connect(relay: &Relay) -> Self {
        let log = Log::random();
        let mut client = relay.connect_and_open(&log);
        client.append(&log, 1, b"before");
        Self { client, log }
    }

    /// Checks that the bystander's connection still works, that its log has only its own entries, and that the relay
    /// has printed no error.
    fn assert_undisturbed(&mut self, relay: &Relay) {
        assert_eq!(self.client.append(&self.log, 2, b"after"), 2);
        assert_eq!(relay.read_log(&self.log), [self.client.next_entry(), self.client.next_entry()]);
        assert_eq!(relay.process.stderr(), "");
    }
}

/// The HTTP status with which the relay refuses a connection that has these headers, or `None` if it accepts.
fn refusal_status(relay: &Relay, headers: &[(&str, &str)]) -> Option<u16> {
    RelayClient::connect(&relay.address, headers).err()
}

/// A piece of a WebSocket message that has more to come.
fn unfinished_fragment(bytes: Vec<u8>, kind: Data) -> Message {
    Message::Frame(WebSocketFrame::message(bytes, OpCode::Data(kind), false))
}

/// The piece that ends a fragmented WebSocket message.
fn final_fragment(bytes: Vec<u8>) -> Message {
    Message::Frame(WebSocketFrame::message(bytes, OpCode::Data(Data::Continue), true))
}

/// Messages that are no valid request. Most are an append to `log` with one thing wrong.
fn malformed_messages(log: &Log) -> Vec<Message> {
    let append = json!({"type": "append", "log": log.address(), "id": entry_id(0xab)});
    let append_with = |key: &str, value: Value| {
        let mut header = append.clone();
        header[key] = value;
        Frame::encode(&header, b"body")
    };
    let header_with_no_newline = append.to_string().into_bytes();
    let deeply_nested_header = format!("{{\"type\":\"append\",\"deep\":{}\n", "[".repeat(4000)).into_bytes();
    let frames = [
        Vec::new(),
        b"\n".to_vec(),
        b"\xff\xfe\n".to_vec(),
        b"[]\n".to_vec(),
        b"{}\n".to_vec(),
        header_with_no_newline,
        deeply_nested_header,
        append_with("padding", json!("x".repeat(4 << 10))),
        append_with("type", json!("hello")),
        append_with("id", json!(null)),
        append_with("id", json!("ab")),
        append_with("id", json!(entry_id(0xab).to_uppercase())),
        append_with("head", json!("1")),
        append_with("head", json!(1e30)),
        append_with("effect", json!("erase")),
    ];

    let mut messages = Vec::from(frames.map(Message::binary));
    messages.push(Message::text(format!("{append}\n")));
    messages
}

#[test]
fn a_malformed_frame_ends_its_connection() {
    let relay = Relay::start();
    let mut bystander = Bystander::connect(&relay);

    for message in malformed_messages(&bystander.log) {
        let mut client = relay.connect_and_open(&bystander.log);
        client.socket.send(message).unwrap();
        client.assert_disconnected_with("malformed");
    }

    bystander.assert_undisturbed(&relay);
}

#[test]
fn bytes_that_are_not_http_or_websocket_end_their_connection() {
    let relay = Relay::start();
    let mut bystander = Bystander::connect(&relay);

    let mut client = relay.connect();
    client.socket.get_mut().write_all(&[0x7f; 64]).unwrap();
    while let Some(frame) = client.next_frame() {
        frame.assert_has(json!({"type": "refused"}));
    }

    let mut stream = TcpStream::connect(&relay.address).unwrap();
    stream.set_read_timeout(Some(TIMEOUT)).unwrap();
    stream.write_all(b"\x16\x03\x01 not HTTP\r\n\r\n").unwrap();
    stream.read_to_end(&mut Vec::new()).unwrap();

    assert!((400..500).contains(&relay.get("/").status()));
    bystander.assert_undisturbed(&relay);
}

#[test]
fn unknown_keys_and_pings_between_fragments_are_allowed() {
    let relay = Relay::start();
    let log = Log::random();
    let mut client = relay.connect_and_open(&log);
    let header = json!({"type": "append", "log": log.address(), "id": entry_id(1), "from_the_future": [{}]});

    client.socket.send(unfinished_fragment(Frame::encode(&header, b"two "), Data::Binary)).unwrap();
    client.socket.send(Message::Ping("there?".into())).unwrap();
    assert_eq!(client.socket.read().unwrap(), Message::Pong("there?".into()));
    client.socket.send(final_fragment(b"halves".to_vec())).unwrap();

    client.next_reply().unwrap().assert_has(json!({"type": "appended", "seq": 1}));
    assert_eq!(client.next_entry().body, b"two halves");
}

#[test]
fn an_oversized_frame_ends_its_connection() {
    let relay = Relay::start_with_flags(&["--max-entry-bytes", "1000"]);
    let mut bystander = Bystander::connect(&relay);

    // An entry of exactly the limit is accepted.
    let other_log = Log::random();
    let mut client = relay.connect_and_open(&other_log);
    assert_eq!(client.hello["max_entry_bytes"], 1000);
    client.append(&other_log, 1, &[0; 1000]);

    // One byte more is refused.
    let mut client = relay.connect_and_open(&bystander.log);
    client.send_append(&bystander.log, 9, &[0; 1001], json!({}));
    client.assert_disconnected_with("too_large");

    // A frame that says it has a terabyte is refused before any of it comes.
    let binary_with_64_bit_length = [0x82, 0xff];
    let length = (1_u64 << 40).to_be_bytes();
    let mask = [0; 4];
    let mut client = relay.connect();
    client.socket.get_mut().write_all(&[&binary_with_64_bit_length[..], &length, &mask].concat()).unwrap();
    client.assert_disconnected_with("too_large");

    // So is a message that passes the limit in small fragments, and has no end.
    let mut client = relay.connect();
    client.socket.send(unfinished_fragment(vec![0; 3000], Data::Binary)).unwrap();
    client.socket.send(unfinished_fragment(vec![0; 3000], Data::Continue)).unwrap();
    client.assert_disconnected_with("too_large");

    bystander.assert_undisturbed(&relay);
}

#[test]
fn an_address_is_not_enough_to_read_append_or_trim() {
    let relay = Relay::start();
    let mut bystander = Bystander::connect(&relay);
    let address = bystander.log.address();
    let own_log = Log::random();

    // An open whose proof was made for another connection.
    let replayed = relay.connect().open_request(&bystander.log);
    assert_unauthorised(relay.connect_and_open(&own_log), &replayed);

    // An open whose proof was made with the key of another log.
    let client = relay.connect_and_open(&own_log);
    let mut wrong_key = client.open_request(&own_log);
    wrong_key["log"] = json!(address);
    assert_unauthorised(client, &wrong_key);

    // An open whose public key and signature nonce are both Ed25519's identity point. A lax signature check would
    // accept this proof for any challenge.
    let client = relay.connect_and_open(&own_log);
    let mut weak_key = client.open_request(&own_log);
    weak_key["log"] = json!(format!("{:0<64}", "01"));
    weak_key["proof"] = json!(format!("{:0<128}", "01"));
    assert_unauthorised(client, &weak_key);

    // Changes to a log that the client never opened.
    let append = json!({"type": "append", "log": address, "id": entry_id(9), "effect": "seal"});
    assert_unauthorised(relay.connect_and_open(&own_log), &append);
    let trim = json!({"type": "trim", "log": address, "through": 1});
    assert_unauthorised(relay.connect_and_open(&own_log), &trim);

    bystander.assert_undisturbed(&relay);
}

/// Sends `request`, and checks that the relay refuses it and hangs up, with no entry sent first.
#[track_caller]
fn assert_unauthorised(mut client: RelayClient, request: &Value) {
    client.send(request, b"");
    client.next_frame().unwrap().assert_has(json!({"type": "refused", "code": "unauthorised"}));
    assert_eq!(client.next_frame(), None);
}

#[test]
fn a_connection_may_open_only_so_many_logs() {
    const MAX_OPEN_LOGS: usize = 1024;
    let relay = Relay::start();
    let mut bystander = Bystander::connect(&relay);
    let mut client = relay.connect_and_open(&bystander.log);
    for _ in 1..MAX_OPEN_LOGS {
        client.open(&Log::random()).assert_has(json!({"type": "opened"}));
    }

    // A log that is open already does not count again.
    client.open(&bystander.log).assert_has(json!({"type": "opened"}));
    client.send(&client.open_request(&Log::random()), b"");

    client.assert_disconnected_with("too_many_logs");
    bystander.assert_undisturbed(&relay);
}

#[test]
fn another_subprotocol_is_refused() {
    let relay = Relay::start();
    let mut bystander = Bystander::connect(&relay);

    assert_eq!(refusal_status(&relay, &[]), Some(400));
    assert_eq!(refusal_status(&relay, &[("Sec-WebSocket-Protocol", "braid.2")]), Some(400));
    assert_eq!(refusal_status(&relay, &[("Sec-WebSocket-Protocol", "braid.2, braid.1")]), None);

    bystander.assert_undisturbed(&relay);
}

#[test]
fn a_relay_with_a_token_serves_only_those_who_have_it() {
    let relay = Relay::start_with_token("sesame");

    assert_eq!(refusal_status(&relay, &[SUBPROTOCOL]), Some(401));
    for wrong in ["Bearer", "Bearer sesam", "Bearer sesame2", "Bearer SESAME", "sesame"] {
        assert_eq!(refusal_status(&relay, &[SUBPROTOCOL, ("Authorization", wrong)]), Some(401), "{wrong}");
    }
    assert_eq!(refusal_status(&relay, &[SUBPROTOCOL, ("Authorization", "Bearer sesame")]), None);

    // Monitoring needs no token.
    assert_eq!(relay.get("/healthz").status(), 200);
    assert_eq!(relay.get("/metrics").status(), 200);
}

#[test]
fn a_replica_takes_the_relays_token_from_the_environment_or_its_config() {
    let relay = Relay::start_with_token("sesame");
    let replica = Replica::init(&relay.url());

    let message = stderr_of_refusal(replica.braid(&["sync"]).env("BRAID_RELAY_TOKEN", "wrong"));
    assert_mentions(&message, &["BRAID_RELAY_TOKEN"]);
    assert_eq!(relay.metric("appends_total"), 0);

    replica.braid(&["sync"]).env("BRAID_RELAY_TOKEN", "sesame").assert().success();

    let mut config = File::options().append(true).open(replica.project.folder().join(".braid.toml")).unwrap();
    writeln!(config, "relay_token = \"sesame\"").unwrap();
    replica.run_confirmed(&["create", "let in"]);
}

#[test]
fn a_full_relay_refuses_clients_until_one_leaves() {
    let relay = Relay::start_with_flags(&["--max-connections", "2"]);
    let mut bystander = Bystander::connect(&relay);
    let second_client = relay.connect();

    assert_eq!(refusal_status(&relay, &[SUBPROTOCOL]), Some(503));
    assert_eq!(relay.get("/healthz").status(), 200);

    drop(second_client);
    wait_until("its place is free", || relay.metric("connections") == 1);
    // This check reads the log with a new client, so it also shows that the free place can be taken.
    bystander.assert_undisturbed(&relay);
}

#[test]
fn a_silent_client_is_dropped_and_one_that_pings_is_not() {
    let relay = Relay::start_with_flags(&["--idle-timeout", "3"]);
    let log = Log::random();
    let mut pinging_client = relay.connect_and_open(&log);
    let mut socket_with_no_request = TcpStream::connect(&relay.address).unwrap();
    let mut silent_client = relay.connect();

    wait_until("the silent client is dropped", || {
        pinging_client.socket.send(Message::Ping("".into())).unwrap();
        relay.metric("connections") < 2
    });

    pinging_client.append(&log, 1, b"still here");
    assert_eq!(silent_client.next_frame(), None);
    // This read times out and fails unless the relay has closed the socket.
    socket_with_no_request.set_read_timeout(Some(TIMEOUT)).unwrap();
    socket_with_no_request.read_to_end(&mut Vec::new()).unwrap();
}

#[test]
fn a_client_that_stops_reading_holds_nobody_up_and_is_dropped() {
    // At 1 MiB each, these are more than the sockets' own buffers take.
    const ENTRIES: usize = 24;
    let database = Database::sqlite();
    let log = Log::random();

    // Neither a writer nor the relay's shutdown waits for the stalled client.
    let mut relay = Relay::start_on(&database, &[]);
    let _stalled_client = relay.connect_and_open(&log);
    let mut writer = relay.connect_and_open(&log);
    for id in 0..ENTRIES {
        writer.append(&log, id as u64, &vec![0; 1 << 20]);
        writer.next_entry();
    }
    assert_eq!(relay.metric("connections"), 2);
    assert!(relay.process.stop(Signal::TERM).success());

    // A stalled client is dropped after the idle timeout, even though it pings.
    let relay = Relay::start_on(&database, &["--idle-timeout", "3"]);
    let mut stalled_client = relay.connect_and_open(&log);
    wait_until("the stalled client is dropped", || {
        let _ = stalled_client.socket.send(Message::Ping("".into()));
        relay.metric("connections") == 0
    });
    let frames_received = std::iter::from_fn(|| stalled_client.next_frame()).count();
    assert!(frames_received < ENTRIES);
    assert_eq!(relay.read_log(&log).len(), ENTRIES);
}
