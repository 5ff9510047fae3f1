//! A `BareClient` speaks the frames of `spec/protocol.md`, to do to the scenario's log what no braid would.

use chacha20poly1305::{
    KeyInit, XChaCha20Poly1305,
    aead::{Aead, Payload},
};
use data_encoding::HEXLOWER;
use ed25519_dalek::{Signer, SigningKey};
use futures_util::{SinkExt, StreamExt};
use serde_json::{Value, json};
use tokio::{io::AsyncReadExt, net::TcpStream};
use tokio_tungstenite::{
    WebSocketStream, client_async,
    tungstenite::{ClientRequestBuilder, Message},
};

use crate::{machine::in_time, relay::Relay, signed::bytes};

#[derive(Debug)]
pub struct BareClient {
    socket: WebSocketStream<TcpStream>,
    challenge: Vec<u8>,
    secret: Vec<u8>,
}

/// The layout of a frame, and of an entry's plaintext.
fn framed(head: &Value, body: &[u8]) -> Vec<u8> {
    [head.to_string().as_bytes(), b"\n", body].concat()
}

fn unframed(frame: &[u8]) -> (Value, Vec<u8>) {
    let (head, body) = frame.split_at(memchr::memchr(b'\n', frame).expect("a newline"));
    (serde_json::from_slice(head).expect("a frame's JSON"), body[1..].into())
}

impl BareClient {
    pub async fn connect(relay: &Relay, doc_id: &str) -> Self {
        Self::with_secret(relay, bech32::decode(doc_id).unwrap().1).await
    }

    pub async fn with_secret(relay: &Relay, secret: Vec<u8>) -> Self {
        let address = relay.address().expect("a running relay");
        let request = ClientRequestBuilder::new(format!("ws://{address}").parse().unwrap());
        let stream = TcpStream::connect(address).await.unwrap();
        let handshake = in_time("the handshake", client_async(request.with_sub_protocol("braid.1"), stream));
        let (socket, _) = handshake.await.expect("a WebSocket");
        let mut client = Self { socket, challenge: Vec::new(), secret };
        let hello = client.answer().await;
        client.challenge = HEXLOWER.decode(hello["challenge"].as_str().expect("a challenge").as_bytes()).unwrap();
        client
    }

    pub fn access_key(&self) -> SigningKey {
        blake3::derive_key("braid 1 log access", &self.secret).into()
    }

    fn cipher(&self) -> XChaCha20Poly1305 {
        XChaCha20Poly1305::new(&blake3::derive_key("braid 1 entry encryption", &self.secret).into())
    }

    pub fn log(&self) -> [u8; 32] {
        self.access_key().verifying_key().to_bytes()
    }

    pub async fn open(&mut self, key: &SigningKey) -> Value {
        let proof = key.sign(&[b"braid 1 open", &self.challenge[..], &self.log()].concat()).to_bytes();
        let open = json!({"type": "open", "proof": HEXLOWER.encode(&proof), "after": 0, "chain": "0".repeat(64)});
        self.request(open, &[]).await
    }

    /// Appends `body` as it is, or else encrypted as an entry with that `head`.
    pub async fn append(&mut self, head: Option<Value>, body: &[u8], effect: Option<&str>) -> Value {
        let (id, nonce): ([u8; 16], [u8; 24]) = rand::random();
        let body = head.map_or(body.into(), |head| {
            let payload = Payload { msg: &framed(&head, body), aad: &[&self.log()[..], &id].concat() };
            [nonce.into(), self.cipher().encrypt(&nonce.into(), payload).unwrap()].concat()
        });
        let mut append = json!({"type": "append", "id": HEXLOWER.encode(&id)});
        if let Some(effect) = effect {
            append["effect"] = effect.into();
        }
        self.request(append, &body).await
    }

    pub async fn request(&mut self, mut head: Value, body: &[u8]) -> Value {
        head["log"] = HEXLOWER.encode(&self.log()).into();
        self.send(framed(&head, body)).await
    }

    pub async fn send(&mut self, frame: Vec<u8>) -> Value {
        // A relay may refuse a frame, and hang up, before it has read all of it.
        drop(in_time("the relay to read", self.socket.send(Message::binary(frame))).await);
        self.answer().await
    }

    /// The deadline is the caller's: one on each read would be put off for ever by pings.
    async fn next_frame(&mut self) -> (Value, Vec<u8>) {
        loop {
            if let Message::Binary(frame) = self.socket.next().await.expect("a frame").expect("a frame") {
                return unframed(&frame);
            }
        }
    }

    /// The JSON of the next frame that is not an entry.
    async fn answer(&mut self) -> Value {
        in_time("an answer from the relay", async {
            loop {
                let (head, _) = self.next_frame().await;
                if head["type"] != "entry" {
                    return head;
                }
            }
        })
        .await
    }

    /// The next batch in the open log, whose parts must follow one another.
    pub async fn next_batch(&mut self) -> Vec<u8> {
        let mut batch = Vec::new();
        loop {
            let (entry, body) = self.next_frame().await;
            let (nonce, msg) = body.split_first_chunk::<24>().expect("an entry");
            let aad = [&self.log()[..], &bytes::<16>(&entry["id"])].concat();
            let plain = self.cipher().decrypt(&(*nonce).into(), Payload { msg, aad: &aad });
            let (part, packed) = unframed(&plain.expect("an entry that decrypts"));
            batch.extend(zstd::decode_all(&packed[..]).expect("a Zstandard frame"));
            if part["last"] == true {
                return batch;
            }
        }
    }

    /// Reads below the WebSocket, which would answer pings.
    pub async fn await_hangup(mut self) {
        drop(in_time("the relay to hang up", self.socket.get_mut().read_to_end(&mut Vec::new())).await);
    }
}
