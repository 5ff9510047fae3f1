//! A client written from `spec/protocol.md`. It shares no code with braid's own.

use std::collections::VecDeque;
use std::io::ErrorKind;
use std::net::TcpStream;
use std::ops::Index;

use data_encoding::HEXLOWER;
use ed25519_dalek::{Signer, SigningKey};
use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::{self, ClientRequestBuilder, Error, HandshakeError, Message, WebSocket};

use super::PATIENCE;

/// The chain of an empty log.
pub const START: &str = "0000000000000000000000000000000000000000000000000000000000000000";

pub fn hex(bytes: &[u8]) -> String {
    HEXLOWER.encode(bytes)
}

pub fn unhex(text: &Value) -> Vec<u8> {
    HEXLOWER.decode(text.as_str().unwrap().as_bytes()).unwrap()
}

pub fn entry_id(number: u64) -> String {
    format!("{number:032x}")
}

/// The key that opens a log.
pub struct Log(pub SigningKey);

impl Log {
    pub fn random() -> Self {
        Self(SigningKey::from_bytes(&rand::random()))
    }

    pub fn public_key(&self) -> [u8; 32] {
        self.0.verifying_key().to_bytes()
    }

    pub fn address(&self) -> String {
        hex(&self.public_key())
    }
}

#[derive(Debug, PartialEq)]
pub struct Frame {
    pub header: Value,
    pub body: Vec<u8>,
}

impl Frame {
    pub fn encode(header: &Value, body: &[u8]) -> Vec<u8> {
        [format!("{header}\n").as_bytes(), body].concat()
    }

    pub fn decode(bytes: &[u8]) -> Self {
        let end = bytes.iter().position(|&byte| byte == b'\n').unwrap();
        Self { header: serde_json::from_slice(&bytes[..end]).unwrap(), body: bytes[end + 1..].to_vec() }
    }

    /// Checks the keys of `wanted`, and no others.
    #[track_caller]
    pub fn has(&self, wanted: Value) -> &Self {
        for (key, value) in wanted.as_object().unwrap() {
            assert_eq!(&self.header[key], value, "`{key}` in {}", self.header);
        }
        self
    }
}

impl Index<&str> for Frame {
    type Output = Value;

    fn index(&self, key: &str) -> &Value {
        &self.header[key]
    }
}

pub struct Client {
    pub socket: WebSocket<TcpStream>,
    pub hello: Value,
    /// Entries that came while a reply was awaited.
    early: VecDeque<Frame>,
}

impl Client {
    /// The error is the HTTP status of a refusal.
    pub fn connect(address: &str, headers: &[(&str, &str)]) -> Result<Self, u16> {
        let stream = TcpStream::connect(address).unwrap();
        stream.set_nodelay(true).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream.set_write_timeout(Some(PATIENCE)).unwrap();
        let request = ClientRequestBuilder::new(format!("ws://{address}/any/path").parse().unwrap());
        let request = headers.iter().fold(request, |request, &(name, value)| request.with_header(name, value));
        let (socket, _) = tungstenite::client(request, stream).map_err(|error| match error {
            HandshakeError::Failure(Error::Http(response)) => response.status().as_u16(),
            error => panic!("{error}"),
        })?;
        let mut client = Self { socket, hello: Value::Null, early: VecDeque::new() };
        client.hello = client.receive().unwrap().has(json!({"type": "hello"})).header.clone();
        Ok(client)
    }

    /// The next frame, or `None` once the connection has ended.
    pub fn receive(&mut self) -> Option<Frame> {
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
    pub fn reply(&mut self) -> Option<Frame> {
        loop {
            match self.receive()? {
                entry if entry["type"] == "entry" => self.early.push_back(entry),
                reply => return Some(reply),
            }
        }
    }

    pub fn entry(&mut self) -> Frame {
        let entry = self.early.pop_front().or_else(|| self.receive()).expect("the connection ended");
        entry.has(json!({"type": "entry"}));
        entry
    }

    /// The entries after the place that `opened` gave, up to `last`, with their numbers and chains checked.
    pub fn entries(&mut self, opened: &Frame, last: u64) -> Vec<Frame> {
        let mut chain = unhex(&opened["chain"]);
        let check = |seq| {
            let entry = self.entry();
            chain = blake3::hash(&[&chain[..], &unhex(&entry["id"]), &entry.body].concat()).as_bytes().to_vec();
            entry.has(json!({"log": opened["log"], "seq": seq, "chain": hex(&chain)}));
            entry
        };
        (opened["after"].as_u64().unwrap() + 1..=last).map(check).collect()
    }

    /// All that the log holds now. The client must have no log open.
    pub fn read(&mut self, log: &Log) -> Vec<Frame> {
        let opened = self.open(log);
        self.entries(&opened, opened["head"].as_u64().unwrap())
    }

    /// If the connection has ended, the next read tells.
    pub fn send(&mut self, header: &Value, body: &[u8]) {
        self.socket.send(Message::binary(Frame::encode(header, body))).ok();
    }

    pub fn ask(&mut self, header: &Value, body: &[u8]) -> Frame {
        self.send(header, body);
        self.reply().expect("the connection ended")
    }

    /// The request that opens a log from its start, on this connection.
    pub fn opening(&self, log: &Log) -> Value {
        let proof = log.0.sign(&[&b"braid 1 open"[..], &unhex(&self.hello["challenge"]), &log.public_key()].concat());
        json!({"type": "open", "log": log.address(), "proof": hex(&proof.to_bytes()), "after": 0, "chain": START})
    }

    pub fn open(&mut self, log: &Log) -> Frame {
        self.ask(&self.opening(log), b"")
    }

    pub fn open_after(&mut self, log: &Log, after: i64, chain: &Value) -> Frame {
        let mut request = self.opening(log);
        (request["after"], request["chain"]) = (after.into(), chain.clone());
        self.ask(&request, b"")
    }

    /// Sends an append with the keys of `options` too, and does not wait.
    pub fn offer(&mut self, log: &Log, id: u64, body: &[u8], mut options: Value) {
        (options["type"], options["log"], options["id"]) = ("append".into(), log.address().into(), entry_id(id).into());
        self.send(&options, body);
    }

    pub fn try_append(&mut self, log: &Log, id: u64, body: &[u8], options: Value) -> Frame {
        self.offer(log, id, body, options);
        self.reply().expect("the connection ended")
    }

    /// The `seq` of an append that must be taken.
    #[track_caller]
    pub fn append(&mut self, log: &Log, id: u64, body: &[u8]) -> u64 {
        let reply = self.try_append(log, id, body, json!({}));
        reply.has(json!({"type": "appended", "log": log.address(), "id": entry_id(id), "fresh": true}));
        reply["seq"].as_u64().unwrap()
    }

    pub fn trim(&mut self, log: &Log, through: i64) -> Frame {
        self.ask(&json!({"type": "trim", "log": log.address(), "through": through}), b"")
    }

    #[track_caller]
    pub fn is_ended_with(&mut self, code: &str) {
        self.reply().expect("no refusal came").has(json!({"type": "refused", "code": code}));
        assert_eq!(self.receive(), None);
    }
}
