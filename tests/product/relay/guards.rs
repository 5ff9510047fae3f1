//! A client that breaks a rule or passes a limit is refused, and the others go on.

use std::io::{Read, Write};
use std::net::TcpStream;

use rustix::process::Signal;
use serde_json::json;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::frame::Frame as Fragment;
use tokio_tungstenite::tungstenite::protocol::frame::coding::{Data, OpCode};

use super::rig::{Client, Database, Frame, Log, PATIENCE, Relay, Replica, entry_id, eventually};
use crate::support::{assert_mentions, refusal};

const SUBPROTOCOL: &str = "Sec-WebSocket-Protocol";

/// Runs `abuse` beside a client of the same log, and checks that it left no mark on either.
fn beside_a_bystander(flags: &[&str], abuse: impl FnOnce(&Relay, &Log)) {
    let database = Database::sqlite();
    let (relay, log) = (Relay::start(&database.location(), flags), Log::random());
    let mut bystander = relay.open(&log);
    bystander.append(&log, 1, b"before");
    abuse(&relay, &log);
    assert_eq!(bystander.append(&log, 2, b"after"), 2);
    assert_eq!(relay.connect().read(&log), [bystander.entry(), bystander.entry()]);
    assert_eq!(relay.process.stderr(), "");
}

#[test]
fn a_malformed_frame_ends_its_connection() {
    beside_a_bystander(&[], |relay, log| {
        let append = json!({"type": "append", "log": log.address(), "id": entry_id(0xab)});
        let with = |key: &str, value| {
            let mut header = append.clone();
            header[key] = value;
            Frame::encode(&header, b"body")
        };
        let frames = [
            Vec::new(),
            b"\n".to_vec(),
            b"\xff\xfe\n".to_vec(),
            b"[]\n".to_vec(),
            b"{}\n".to_vec(),
            append.to_string().into_bytes(),
            format!("{{\"type\":\"append\",\"deep\":{}\n", "[".repeat(4000)).into_bytes(),
            with("padding", json!("x".repeat(4 << 10))),
            with("type", json!("hello")),
            with("id", json!(null)),
            with("id", json!("ab")),
            with("id", json!(entry_id(0xab).to_uppercase())),
            with("head", json!("1")),
            with("head", json!(1e30)),
            with("effect", json!("erase")),
        ];
        for message in frames.map(Message::binary).into_iter().chain([Message::text(format!("{append}\n"))]) {
            let mut client = relay.open(log);
            client.socket.send(message).unwrap();
            client.is_ended_with("malformed");
        }
    });
}

#[test]
fn bytes_that_are_not_http_or_websocket_end_their_connection() {
    beside_a_bystander(&[], |relay, _| {
        let mut client = relay.connect();
        client.socket.get_mut().write_all(&[0x7f; 64]).unwrap();
        while let Some(frame) = client.receive() {
            frame.has(json!({"type": "refused"}));
        }

        let mut stream = TcpStream::connect(&relay.address).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream.write_all(b"\x16\x03\x01 not HTTP\r\n\r\n").unwrap();
        stream.read_to_end(&mut Vec::new()).unwrap();
        assert!((400..500).contains(&relay.get("/").0));
    });
}

#[test]
fn unknown_keys_and_pings_between_fragments_are_allowed() {
    let database = Database::sqlite();
    let (relay, log) = (Relay::start(&database.location(), &[]), Log::random());
    let mut client = relay.open(&log);
    let header = json!({"type": "append", "log": log.address(), "id": entry_id(1), "from_the_future": [{}]});
    let fragment = |bytes, kind, is_last| Message::Frame(Fragment::message(bytes, OpCode::Data(kind), is_last));
    client.socket.send(fragment(Frame::encode(&header, b"two "), Data::Binary, false)).unwrap();
    client.socket.send(Message::Ping("there?".into())).unwrap();
    assert_eq!(client.socket.read().unwrap(), Message::Pong("there?".into()));
    client.socket.send(fragment(b"halves".to_vec(), Data::Continue, true)).unwrap();
    client.reply().unwrap().has(json!({"type": "appended", "seq": 1}));
    assert_eq!(client.entry().body, b"two halves");
}

#[test]
fn an_oversized_frame_ends_its_connection() {
    beside_a_bystander(&["--max-entry-bytes", "1000"], |relay, log| {
        let other = Log::random();
        let mut client = relay.open(&other);
        assert_eq!(client.hello["max_entry_bytes"], 1000);
        client.append(&other, 1, &[0; 1000]);

        let mut client = relay.open(log);
        client.offer(log, 9, &[0; 1001], json!({}));
        client.is_ended_with("too_large");

        // A frame that says it has a terabyte is refused before any of it comes.
        let mut client = relay.connect();
        client
            .socket
            .get_mut()
            .write_all(&[&[0x82, 0xff][..], &(1_u64 << 40).to_be_bytes(), &[0; 4]].concat())
            .unwrap();
        client.is_ended_with("too_large");

        // So is a message that passes the limit in small fragments, and has no end.
        let mut client = relay.connect();
        for kind in [Data::Binary, Data::Continue] {
            client.socket.send(Message::Frame(Fragment::message(vec![0; 3000], OpCode::Data(kind), false))).unwrap();
        }
        client.is_ended_with("too_large");
    });
}

#[test]
fn an_address_is_not_enough_to_read_append_or_trim() {
    beside_a_bystander(&[], |relay, log| {
        let own = Log::random();
        let requests: [&dyn Fn(&Client) -> _; 5] = [
            &|_| relay.connect().opening(log),
            &|client| {
                let mut request = client.opening(&own);
                request["log"] = log.address().into();
                request
            },
            // The curve's identity as key and as nonce: a lax check takes this proof for any challenge.
            &|client| {
                let mut request = client.opening(&own);
                (request["log"], request["proof"]) =
                    (format!("{:0<64}", "01").into(), format!("{:0<128}", "01").into());
                request
            },
            &|_| json!({"type": "append", "log": log.address(), "id": entry_id(9), "effect": "seal"}),
            &|_| json!({"type": "trim", "log": log.address(), "through": 1}),
        ];
        for request in requests {
            let mut client = relay.open(&own);
            client.send(&request(&client), b"");
            client.receive().unwrap().has(json!({"type": "refused", "code": "unauthorised"}));
            assert_eq!(client.receive(), None);
        }
    });
}

#[test]
fn a_connection_may_open_only_so_many_logs() {
    beside_a_bystander(&[], |relay, log| {
        let mut client = relay.open(log);
        (1..1024).for_each(|_| _ = client.open(&Log::random()).has(json!({"type": "opened"})));
        client.open(log).has(json!({"type": "opened"}));
        client.send(&client.opening(&Log::random()), b"");
        client.is_ended_with("too_many_logs");
    });
}

#[test]
fn another_subprotocol_is_refused() {
    beside_a_bystander(&[], |relay, _| {
        assert_eq!(Client::connect(&relay.address, &[]).err(), Some(400));
        assert_eq!(Client::connect(&relay.address, &[(SUBPROTOCOL, "braid.2")]).err(), Some(400));
        assert_eq!(Client::connect(&relay.address, &[(SUBPROTOCOL, "braid.2, braid.1")]).err(), None);
    });
}

#[test]
fn a_relay_with_a_token_serves_only_those_who_have_it() {
    let database = Database::sqlite();
    let relay = Relay::spawn(Relay::command("127.0.0.1:0", &database.location()).env("BRAID_RELAY_TOKEN", "sesame"));
    let status = |given| Client::connect(&relay.address, &[(SUBPROTOCOL, "braid.1"), ("Authorization", given)]).err();
    assert_eq!(Client::connect(&relay.address, &[(SUBPROTOCOL, "braid.1")]).err(), Some(401));
    for wrong in ["Bearer", "Bearer sesam", "Bearer sesame2", "Bearer SESAME", "sesame"] {
        assert_eq!(status(wrong), Some(401), "{wrong}");
    }
    assert_eq!(status("Bearer sesame"), None);
    assert_eq!((relay.get("/healthz").0, relay.get("/metrics").0), (200, 200));

    let replica = Replica::init(&relay.url());
    assert_mentions(&refusal(replica.braid(&["sync"]).env("BRAID_RELAY_TOKEN", "wrong")), &["BRAID_RELAY_TOKEN"]);
    assert_eq!(relay.metric("appends_total"), 0);
    assert!(replica.braid(&["sync"]).env("BRAID_RELAY_TOKEN", "sesame").output().unwrap().status.success());
    let config = std::fs::File::options().append(true).open(replica.project.folder().join(".braid.toml"));
    writeln!(config.unwrap(), "relay_token = \"sesame\"").unwrap();
    replica.confirmed(&["create", "let in"]);
}

#[test]
fn a_full_relay_refuses_clients_until_one_leaves() {
    beside_a_bystander(&["--max-connections", "2"], |relay, _| {
        let second = relay.connect();
        assert_eq!(Client::connect(&relay.address, &[(SUBPROTOCOL, "braid.1")]).err(), Some(503));
        assert_eq!(relay.get("/healthz").0, 200);
        drop(second);
        eventually("its place is free", || relay.metric("connections") == 1);
    });
}

#[test]
fn a_silent_client_is_dropped_and_one_that_pings_is_not() {
    let database = Database::sqlite();
    let (relay, log) = (Relay::start(&database.location(), &["--idle-timeout", "3"]), Log::random());
    let mut lively = relay.open(&log);
    let (mut mute, mut silent) = (TcpStream::connect(&relay.address).unwrap(), relay.connect());
    eventually("the silent client is dropped", || {
        lively.socket.send(Message::Ping("".into())).unwrap();
        relay.metric("connections") < 2
    });
    lively.append(&log, 1, b"still here");
    assert_eq!(silent.receive(), None);
    mute.set_read_timeout(Some(PATIENCE)).unwrap();
    mute.read_to_end(&mut Vec::new()).unwrap();
}

#[test]
fn a_reader_that_takes_nothing_holds_nobody_up_and_is_dropped() {
    // More than the sockets' own buffers take.
    const MEBIBYTES: u64 = 24;
    let database = Database::sqlite();
    let (mut relay, log) = (Relay::start(&database.location(), &[]), Log::random());
    let (_stalled, mut writer) = (relay.open(&log), relay.open(&log));
    for id in 0..MEBIBYTES {
        writer.append(&log, id, &vec![0; 1 << 20]);
        writer.entry();
    }
    assert_eq!(relay.metric("connections"), 2);
    assert!(relay.process.stop(Signal::TERM).success());

    let relay = Relay::start(&database.location(), &["--idle-timeout", "3"]);
    let mut stalled = relay.open(&log);
    eventually("the reader is dropped, though it is not silent", || {
        stalled.socket.send(Message::Ping("".into())).ok();
        relay.metric("connections") == 0
    });
    assert!((std::iter::from_fn(|| stalled.receive()).count() as u64) < MEBIBYTES);
    assert_eq!(relay.connect().read(&log).len() as u64, MEBIBYTES);
}
