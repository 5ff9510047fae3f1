//! A `BareNode` writes and reads the letters of `spec/sharing-protocol.md`, to send one node what no braid would.

use ed25519_dalek::{Signer, SigningKey};
use serde_json::{Value, json};

use crate::{
    bare_client::BareClient,
    machine::in_time,
    relay::Relay,
    signed::{self, bytes, hex},
};

#[derive(Debug)]
pub struct BareNode {
    pub key: SigningKey,
    pub roster: Value,
    /// The other node's id, and its account's.
    pub peer: Value,
    pub peer_account: Value,
    /// Every letter that it has been asked to send.
    pub sent: Vec<Value>,
    outgoing: BareClient,
    incoming: BareClient,
    /// Letters that were read while another was awaited.
    inbox: Vec<Value>,
}

impl BareNode {
    /// Opens both logs that it shares with the node whose card this is.
    pub async fn meet(relay: &Relay, card: &str) -> Self {
        let Value::Object(card) = signed::read_card(card) else { panic!("a card is an object") };
        let (peer, peer_account) = (card["node"].clone(), card["roster"]["signer"].clone());
        signed::assert_signed("roster", &card["roster"], &peer_account);
        let mut members = card["roster"]["nodes"].as_array().expect("nodes").iter();
        let member = members.find(|member| member["signer"] == peer).expect("the node in its roster");
        signed::assert_signed("member", member, &peer);

        let (key, exchange) = (signed::new_key(), x25519_dalek::StaticSecret::from(rand::random::<[u8; 32]>()));
        let public = hex(x25519_dalek::PublicKey::from(&exchange).as_bytes());
        let own = signed::sign("member", json!({"name": "bare", "key": public, "relay": relay.url()}), &key);
        let roster = signed::sign("roster", json!({"name": "bare", "version": 1, "nodes": [own]}), &signed::new_key());

        let shared = exchange.diffie_hellman(&bytes(&member["key"]).into()).to_bytes();
        let open = async |sender: &Value, reader: &Value| {
            let secret = blake3::derive_key("braid 1 pair", &[shared, bytes(sender), bytes(reader)].concat());
            let mut client = BareClient::with_secret(relay, secret.into()).await;
            client.open(&client.access_key()).await;
            client
        };
        let (outgoing, incoming) = (open(&signed::id(&key), &peer).await, open(&peer, &signed::id(&key)).await);
        Self { key, roster, peer, peer_account, sent: Vec::new(), outgoing, incoming, inbox: Vec::new() }
    }

    pub fn card(&self) -> String {
        signed::write_card(&json!({"node": signed::id(&self.key), "roster": self.roster}))
    }

    /// Sends a letter. Some flaws spoil its signature or its bytes, and any other is the caller's business.
    pub async fn send(&mut self, mut letter: Value, flaw: &str) {
        letter["format"] = 1.into();
        letter.as_object_mut().unwrap().entry("account").or_insert(self.roster["signer"].clone());
        let key = if flaw == "signed with another key" { signed::new_key() } else { self.key.clone() };
        let log = if flaw == "signed for another log" { self.incoming.log() } else { self.outgoing.log() };
        let signature = key.sign(&[b"braid 1 letter", &log[..], letter.to_string().as_bytes()].concat());
        if flaw == "altered after signing" {
            letter["altered"] = true.into();
        }
        let mut bytes = [&signature.to_bytes(), letter.to_string().as_bytes()].concat();
        if flaw == "cut short" {
            bytes.truncate(40);
        }
        let batch = hex(&rand::random::<[u8; 16]>());
        let part = json!({"format": 1, "kind": "part", "batch": batch, "index": 0, "last": true});
        let answer = self.outgoing.append(Some(part), &zstd::encode_all(&bytes[..], 1).unwrap(), None).await;
        assert!(answer["type"] == "appended", "{answer}");
        self.sent.push(letter);
    }

    /// Takes the first letter that is `wanted`. Every letter must be rightly signed.
    pub async fn receive(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        in_time("the letter", async {
            loop {
                if let Some(place) = self.inbox.iter().position(&wanted) {
                    return self.inbox.remove(place);
                }
                let batch = self.incoming.next_batch().await;
                let (signature, json) = batch.split_first_chunk().expect("a signature");
                let message = [b"braid 1 letter", &self.incoming.log()[..], json].concat();
                signed::assert_signature(&self.peer, &message, signature);
                let letter: Value = serde_json::from_slice(json).expect("a letter's JSON");
                assert!(letter["format"] == 1 && letter["account"] == self.peer_account, "a strange letter: {letter}");
                self.inbox.push(letter);
            }
        })
        .await
    }
}
