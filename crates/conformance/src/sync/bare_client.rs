//! A [`BareClient`] speaks the frames of `spec/protocol.md` itself, to do to a log what no braid would.
//!
//! With a git remote it can only append, which it does by a commit.

use chacha20poly1305::aead::{Aead, Payload};
use chacha20poly1305::{KeyInit, XChaCha20Poly1305};
use ed25519_dalek::{Signer, SigningKey};
use futures_util::{SinkExt, StreamExt};
use serde_json::{Value, json};
use tokio::io::AsyncReadExt;
use tokio::net::TcpStream;
use tokio_tungstenite::tungstenite::{ClientRequestBuilder, Message};
use tokio_tungstenite::{WebSocketStream, client_async};

use super::git_host::GitRepository;
use super::relay::Relay;
use crate::hex;
use crate::system::machine::Machine;
use crate::system::wait::with_deadline;

const ENTRY_ID_SIZE: usize = 16;
const BATCH_ID_SIZE: usize = 16;
const NONCE_SIZE: usize = 24;
/// The chain hash of an empty log.
const EMPTY_CHAIN: [u8; 32] = [0; 32];

/// A line of JSON, then any bytes. An entry's plaintext has the same layout.
struct Frame {
    header: Value,
    body: Vec<u8>,
}

impl Frame {
    fn encode(header: &Value, body: &[u8]) -> Vec<u8> {
        [header.to_string().as_bytes(), b"\n", body].concat()
    }

    fn decode(bytes: &[u8]) -> Self {
        let line_break = memchr::memchr(b'\n', bytes).expect("a newline");
        let header = serde_json::from_slice(&bytes[..line_break]).expect("a frame's JSON");
        Self { header, body: bytes[line_break + 1..].to_vec() }
    }
}

/// A connection straight to a relay, about one log. Each request returns the header of the relay's answer.
#[derive(Debug)]
pub struct BareClient {
    channel: Channel,
    /// From the relay's greeting. A client signs it to open a log.
    challenge: Vec<u8>,
    /// The secret from which the log's id and keys are derived.
    log_secret: Vec<u8>,
}

#[derive(Debug)]
enum Channel {
    Socket(Box<WebSocketStream<TcpStream>>),
    /// The repository, and the machine on which git is run.
    Git(GitRepository, Machine),
}

impl BareClient {
    /// Connects and reads the relay's greeting, but does not open the log.
    pub async fn connect(relay: &Relay, log_secret: Vec<u8>) -> Self {
        if let Some(repository) = relay.git_repository() {
            return Self { channel: Channel::Git(repository, Machine::default()), challenge: Vec::new(), log_secret };
        }
        let address = relay.address().expect("a running relay");
        let stream = TcpStream::connect(address).await.unwrap();
        let url = format!("ws://{address}").parse().unwrap();
        let request = ClientRequestBuilder::new(url).with_sub_protocol("braid.1");
        let (socket, _) = with_deadline("the handshake", client_async(request, stream)).await.expect("a WebSocket");

        let mut client = Self { channel: Channel::Socket(Box::new(socket)), challenge: Vec::new(), log_secret };
        let greeting = client.read_answer().await;
        client.challenge = hex::decode(&greeting["challenge"]);
        client
    }

    fn socket(&mut self) -> &mut WebSocketStream<TcpStream> {
        match &mut self.channel {
            Channel::Socket(socket) => socket,
            Channel::Git(..) => panic!("this step needs a relay, so its scenario needs the tag @relay-only"),
        }
    }

    /// The log's id, which is the public half of its access key.
    pub fn log_id(&self) -> [u8; 32] {
        self.access_key().verifying_key().to_bytes()
    }

    fn access_key(&self) -> SigningKey {
        blake3::derive_key("braid 1 log access", &self.log_secret).into()
    }

    fn cipher(&self) -> XChaCha20Poly1305 {
        let key = blake3::derive_key("braid 1 entry encryption", &self.log_secret);
        XChaCha20Poly1305::new(&key.into())
    }

    /// The data that an entry's encryption authenticates. It makes the entry decrypt only in this log, and under this
    /// id.
    fn associated_data(&self, entry_id: &[u8; ENTRY_ID_SIZE]) -> Vec<u8> {
        [&self.log_id()[..], entry_id].concat()
    }

    /// Opens the log from its start.
    pub async fn open_log(&mut self) -> Value {
        self.open_log_with_key(&self.access_key()).await
    }

    /// Asks to open the log from its start, with the relay's challenge signed by `key`. The relay should accept only
    /// the log's access key.
    pub async fn open_log_with_key(&mut self, key: &SigningKey) -> Value {
        let message = [b"braid 1 open", &self.challenge[..], &self.log_id()].concat();
        let proof = hex::encode(&key.sign(&message).to_bytes());
        let header = json!({"type": "open", "proof": proof, "after": 0, "chain": hex::encode(&EMPTY_CHAIN)});
        self.request(header, &[]).await
    }

    /// Appends `body` as it is, so that no client can decrypt it.
    pub async fn append_unencrypted(&mut self, body: &[u8]) -> Value {
        let header = json!({"type": "append", "id": hex::random::<ENTRY_ID_SIZE>()});
        self.request(header, body).await
    }

    /// Seals the log with an entry that no client can decrypt.
    pub async fn seal_unencrypted(&mut self, body: &[u8]) -> Value {
        let header = json!({"type": "append", "id": hex::random::<ENTRY_ID_SIZE>(), "effect": "seal"});
        self.request(header, body).await
    }

    /// Appends a correctly encrypted entry that is the only part of a new batch. `format` is the version that the entry
    /// claims. `payload` is not compressed here, so a caller that wants a valid batch must compress it.
    pub async fn append_batch(&mut self, format: u8, payload: &[u8]) -> Value {
        let batch_id = hex::random::<BATCH_ID_SIZE>();
        let part = json!({"format": format, "kind": "part", "batch": batch_id, "index": 0, "last": true});
        let plaintext = Frame::encode(&part, payload);

        let entry_id: [u8; ENTRY_ID_SIZE] = rand::random();
        let nonce: [u8; NONCE_SIZE] = rand::random();
        let to_encrypt = Payload { msg: &plaintext, aad: &self.associated_data(&entry_id) };
        let ciphertext = self.cipher().encrypt(&nonce.into(), to_encrypt).unwrap();

        let header = json!({"type": "append", "id": hex::encode(&entry_id)});
        self.request(header, &[&nonce[..], &ciphertext].concat()).await
    }

    /// Sends a frame about this log, whose id it adds to `header`.
    pub async fn request(&mut self, mut header: Value, body: &[u8]) -> Value {
        match (&self.channel, header["type"].as_str()) {
            (Channel::Git(..), Some("open")) => return json!({"type": "opened"}),
            (Channel::Git(repository, machine), Some("append")) => {
                let ref_name = format!("refs/braid/{}", hex::encode(&self.log_id()));
                repository.append(machine, &ref_name, header, body).await;
                return json!({"type": "appended"});
            }
            _ => {}
        }
        header["log"] = hex::encode(&self.log_id()).into();
        self.send_bytes(Frame::encode(&header, body)).await
    }

    /// Sends any bytes as a frame.
    pub async fn send_bytes(&mut self, bytes: Vec<u8>) -> Value {
        // A relay may refuse a frame, and hang up, before it has read all of it.
        let _ = with_deadline("the relay to read", self.socket().send(Message::binary(bytes))).await;
        self.read_answer().await
    }

    /// The header of the next frame that is not an entry.
    async fn read_answer(&mut self) -> Value {
        with_deadline("an answer from the relay", async {
            loop {
                let frame = self.read_frame().await;
                if frame.header["type"] != "entry" {
                    return frame.header;
                }
            }
        })
        .await
    }

    /// The next batch in the open log, decrypted and decompressed. Its parts must follow one another.
    pub async fn read_batch(&mut self) -> Vec<u8> {
        let mut batch = Vec::new();
        loop {
            let entry = self.read_frame().await;
            let part = self.decrypt(&entry);
            batch.extend(zstd::decode_all(&part.body[..]).expect("a Zstandard frame"));
            if part.header["last"] == true {
                return batch;
            }
        }
    }

    fn decrypt(&self, entry: &Frame) -> Frame {
        let (&nonce, ciphertext) = entry.body.split_first_chunk::<NONCE_SIZE>().expect("an entry");
        let entry_id = hex::decode_array(&entry.header["id"]);
        let to_decrypt = Payload { msg: ciphertext, aad: &self.associated_data(&entry_id) };
        let plaintext = self.cipher().decrypt(&nonce.into(), to_decrypt).expect("an entry that decrypts");
        Frame::decode(&plaintext)
    }

    /// The next frame, skipping pings and other messages that are not binary.
    ///
    /// It has no deadline, so the caller must set one. A deadline on each read would start again at every ping.
    async fn read_frame(&mut self) -> Frame {
        loop {
            let message = self.socket().next().await.expect("a frame").expect("a frame");
            if let Message::Binary(bytes) = message {
                return Frame::decode(&bytes);
            }
        }
    }

    /// Waits for the relay to end the connection. It reads the raw TCP stream, since reading the WebSocket would answer
    /// the relay's pings and so keep the connection alive.
    pub async fn await_hangup(mut self) {
        let mut unread = Vec::new();
        let stream = self.socket().get_mut();
        // A reset connection has ended too.
        let _ = with_deadline("the relay to hang up", stream.read_to_end(&mut unread)).await;
    }
}
