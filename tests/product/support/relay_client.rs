//! A client of the relay, written from `spec/protocol.md`. It shares no code with braid's own.

use std::collections::VecDeque;
use std::io::ErrorKind;
use std::net::TcpStream;

use ed25519_dalek::{Signer, SigningKey};
use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::{self, ClientRequestBuilder, Error, HandshakeError, Message, WebSocket};

use super::frame::{Frame, from_hex, hex};
use super::waiting::TIMEOUT;

/// The chain hash of a log with no entries.
pub const EMPTY_CHAIN: &str = "0000000000000000000000000000000000000000000000000000000000000000";

/// The HTTP header with which a client asks for this version of the protocol.
pub const SUBPROTOCOL: (&str, &str) = ("Sec-WebSocket-Protocol", "braid.1");

/// The 16-byte entry id, in hex, that tests refer to by a small number.
pub fn entry_id(number: u64) -> String {
    format!("{number:032x}")
}

/// A log on a relay, identified by the key that gives access to it.
pub struct Log {
    pub access_key: SigningKey,
}

impl Log {
    pub fn random() -> Self {
        Self { access_key: SigningKey::from_bytes(&rand::random()) }
    }

    pub fn public_key(&self) -> [u8; 32] {
        self.access_key.verifying_key().to_bytes()
    }

    /// The name by which the relay knows the log.
    pub fn address(&self) -> String {
        hex(&self.public_key())
    }
}

/// One connection to a relay.
pub struct RelayClient {
    pub socket: WebSocket<TcpStream>,
    /// The header of the relay's first frame.
    pub hello: Value,
    /// Entries that came while a reply was awaited.
    queued_entries: VecDeque<Frame>,
}

/// Connecting, sending and receiving.
impl RelayClient {
    /// Connects with these HTTP headers, and reads the relay's hello. The error is the HTTP status of a refusal.
    pub fn connect(address: &str, headers: &[(&str, &str)]) -> Result<Self, u16> {
        let stream = TcpStream::connect(address).unwrap();
        stream.set_nodelay(true).unwrap();
        stream.set_read_timeout(Some(TIMEOUT)).unwrap();
        stream.set_write_timeout(Some(TIMEOUT)).unwrap();

        let mut request = ClientRequestBuilder::new(format!("ws://{address}/any/path").parse().unwrap());
        for &(name, value) in headers {
            request = request.with_header(name, value);
        }
        let socket = match tungstenite::client(request, stream) {
            Ok((socket, _response)) => socket,
            Err(HandshakeError::Failure(Error::Http(response))) => return Err(response.status().as_u16()),
            Err(error) => panic!("{error}"),
        };

        let mut client = Self { socket, hello: Value::Null, queued_entries: VecDeque::new() };
        let hello = client.next_frame().unwrap();
        hello.assert_has(json!({"type": "hello"}));
        client.hello = hello.header;
        Ok(client)
    }

    /// Sends a frame. A failure is ignored here, since the next read shows that the connection has ended.
    pub fn send(&mut self, header: &Value, body: &[u8]) {
        let _ = self.socket.send(Message::binary(Frame::encode(header, body)));
    }

    /// The next frame from the socket, or `None` once the connection has ended.
    pub fn next_frame(&mut self) -> Option<Frame> {
        loop {
            match self.socket.read() {
                Ok(Message::Binary(bytes)) => return Some(Frame::decode(&bytes)),
                Ok(Message::Ping(_) | Message::Pong(_)) => {}
                Ok(Message::Close(_)) => return None,
                Ok(other) => panic!("the relay sent {other:?}"),
                Err(Error::Io(error)) if error.kind() == ErrorKind::Interrupted => {}
                Err(Error::Io(error)) if error.kind() == ErrorKind::WouldBlock => panic!("the relay sent nothing"),
                Err(_) => return None,
            }
        }
    }

    /// The next frame that is not an entry, or `None` once the connection has ended.
    pub fn next_reply(&mut self) -> Option<Frame> {
        loop {
            let frame = self.next_frame()?;
            if frame["type"] != "entry" {
                return Some(frame);
            }
            self.queued_entries.push_back(frame);
        }
    }

    /// The next entry of any log that this connection has open.
    pub fn next_entry(&mut self) -> Frame {
        let entry = match self.queued_entries.pop_front() {
            Some(entry) => entry,
            None => self.next_frame().expect("the connection ended"),
        };
        entry.assert_has(json!({"type": "entry"}));
        entry
    }

    /// Checks that the relay sends a refusal with this code, and then ends the connection.
    #[track_caller]
    pub fn assert_disconnected_with(&mut self, code: &str) {
        let reply = self.next_reply().expect("no refusal came");
        reply.assert_has(json!({"type": "refused", "code": code}));
        assert_eq!(self.next_frame(), None);
    }

    /// Sends a frame with no body, and waits for the reply.
    fn request(&mut self, header: &Value) -> Frame {
        self.send(header, b"");
        self.next_reply().expect("the connection ended")
    }
}

/// Opening and reading a log.
impl RelayClient {
    /// The request that opens a log from its start. Its proof is good only on this connection.
    pub fn open_request(&self, log: &Log) -> Value {
        let challenge = from_hex(&self.hello["challenge"]);
        let signed = [&b"braid 1 open"[..], &challenge, &log.public_key()].concat();
        let proof = hex(&log.access_key.sign(&signed).to_bytes());
        json!({"type": "open", "log": log.address(), "proof": proof, "after": 0, "chain": EMPTY_CHAIN})
    }

    /// Opens a log from its start, and returns the relay's reply.
    pub fn open(&mut self, log: &Log) -> Frame {
        self.request(&self.open_request(log))
    }

    /// Opens a log as a client that has read up to the entry numbered `after`, whose chain hash it believes is `chain`.
    pub fn open_after(&mut self, log: &Log, after: i64, chain: &Value) -> Frame {
        let mut request = self.open_request(log);
        request["after"] = after.into();
        request["chain"] = chain.clone();
        self.request(&request)
    }

    /// Reads the entries that follow the reply `opened`, up to `last_seq`. Checks the number and chain hash of each.
    pub fn read_entries(&mut self, opened: &Frame, last_seq: u64) -> Vec<Frame> {
        let first_seq = opened["after"].as_u64().unwrap() + 1;
        let mut chain = from_hex(&opened["chain"]);
        let mut entries = Vec::new();
        for seq in first_seq..=last_seq {
            let entry = self.next_entry();
            let hashed = [&chain[..], &from_hex(&entry["id"]), &entry.body].concat();
            chain = blake3::hash(&hashed).as_bytes().to_vec();
            entry.assert_has(json!({"log": opened["log"], "seq": seq, "chain": hex(&chain)}));
            entries.push(entry);
        }
        entries
    }
}

/// Changing a log that is open.
impl RelayClient {
    /// Sends an append, and does not wait. `options` holds further keys for its header, such as `head` or `effect`.
    pub fn send_append(&mut self, log: &Log, id: u64, body: &[u8], options: Value) {
        let mut header = options;
        header["type"] = "append".into();
        header["log"] = log.address().into();
        header["id"] = entry_id(id).into();
        self.send(&header, body);
    }

    /// Sends an append, and returns the relay's reply, which may be a refusal.
    pub fn try_append(&mut self, log: &Log, id: u64, body: &[u8], options: Value) -> Frame {
        self.send_append(log, id, body, options);
        self.next_reply().expect("the connection ended")
    }

    /// Appends an entry that the relay must accept as new, and returns its `seq`.
    #[track_caller]
    pub fn append(&mut self, log: &Log, id: u64, body: &[u8]) -> u64 {
        let reply = self.try_append(log, id, body, json!({}));
        reply.assert_has(json!({"type": "appended", "log": log.address(), "id": entry_id(id), "fresh": true}));
        reply["seq"].as_u64().unwrap()
    }

    /// Asks the relay to drop the entries up to the one numbered `through`, and returns its reply.
    pub fn trim(&mut self, log: &Log, through: i64) -> Frame {
        self.request(&json!({"type": "trim", "log": log.address(), "through": through}))
    }
}
