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

use crate::{machine::in_time, relay::Relay};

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

impl BareClient {
    pub async fn connect(relay: &Relay, doc_id: &str) -> Self {
        let address = relay.address().expect("a running relay");
        let request = ClientRequestBuilder::new(format!("ws://{address}").parse().unwrap());
        let stream = TcpStream::connect(address).await.unwrap();
        let handshake = in_time("the handshake", client_async(request.with_sub_protocol("braid.1"), stream));
        let (socket, _) = handshake.await.expect("a WebSocket");
        let mut client = Self { socket, challenge: Vec::new(), secret: bech32::decode(doc_id).unwrap().1 };
        let hello = client.answer().await;
        client.challenge = HEXLOWER.decode(hello["challenge"].as_str().expect("a challenge").as_bytes()).unwrap();
        client
    }

    pub fn access_key(&self) -> SigningKey {
        blake3::derive_key("braid 1 log access", &self.secret).into()
    }

    fn log(&self) -> [u8; 32] {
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
            let cipher = XChaCha20Poly1305::new(&blake3::derive_key("braid 1 entry encryption", &self.secret).into());
            let payload = Payload { msg: &framed(&head, body), aad: &[&self.log()[..], &id].concat() };
            [nonce.into(), cipher.encrypt(&nonce.into(), payload).unwrap()].concat()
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

    /// The JSON of the next frame that is not an entry.
    async fn answer(&mut self) -> Value {
        loop {
            let message = in_time("the relay's answer", self.socket.next()).await;
            if let Message::Binary(frame) = message.expect("an answer").expect("an answer") {
                let head: Value = serde_json::from_slice(frame.split(|&byte| byte == b'\n').next().unwrap()).unwrap();
                if head["type"] != "entry" {
                    return head;
                }
            }
        }
    }

    /// Reads below the WebSocket, which would answer pings.
    pub async fn await_hangup(mut self) {
        drop(in_time("the relay to hang up", self.socket.get_mut().read_to_end(&mut Vec::new())).await);
    }
}
