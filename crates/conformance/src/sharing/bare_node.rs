//! A [`BareNode`] writes and reads the letters of `spec/sharing-protocol.md` itself.
//!
//! So it can send a node what no braid would.
//!
//! A *letter* is a message from one node to another. Each pair of nodes has two logs at a relay, one for each
//! direction.

use std::str::FromStr;

use ed25519_dalek::{Signer, SigningKey};
use serde_json::{Value, json};
use x25519_dalek::{PublicKey, StaticSecret};

use super::signed::{self, signer_id};
use crate::hex;
use crate::sync::{BareClient, Relay};
use crate::system::wait::with_deadline;

/// The length of a letter that is cut short, which is less than that of its signature.
const TRUNCATED_LENGTH: usize = 40;
const COMPRESSION_LEVEL: i32 = 1;
/// The `format` of the log entries that carry letters.
const ENTRY_FORMAT: u8 = 1;

/// A way to spoil the signature or the bytes of any letter.
#[derive(Clone, Copy, PartialEq)]
pub enum LetterFlaw {
    None,
    SignedWithAnotherKey,
    SignedForAnotherLog,
    AlteredAfterSigning,
    CutShort,
}

/// Reads the words of a step. No words mean no flaw.
impl FromStr for LetterFlaw {
    type Err = String;

    fn from_str(words: &str) -> Result<Self, String> {
        match words {
            "" => Ok(Self::None),
            "signed with another key" => Ok(Self::SignedWithAnotherKey),
            "signed for another log" => Ok(Self::SignedForAnotherLog),
            "altered after signing" => Ok(Self::AlteredAfterSigning),
            "cut short" => Ok(Self::CutShort),
            _ => Err(format!("no such flaw: {words}")),
        }
    }
}

/// A node that the runner plays. It has an account of its own, and one peer: a node under test.
#[derive(Debug)]
pub struct BareNode {
    pub key: SigningKey,
    /// Its account's signed list of nodes, in which it is alone.
    pub roster: Value,
    pub peer_id: Value,
    pub peer_account_id: Value,
    /// Every letter that it has sent.
    pub sent: Vec<Value>,
    outgoing_log: BareClient,
    incoming_log: BareClient,
    /// Letters that were read while another was awaited.
    inbox: Vec<Value>,
}

impl BareNode {
    /// Makes a node, and opens both logs that it shares with the node whose card this is.
    pub async fn connect(relay: &Relay, peer_card: &str) -> Self {
        let peer_card = signed::decode_card(peer_card);
        let peer_id = peer_card["node"].clone();
        let peer_account_id = peer_card["roster"]["signer"].clone();
        let peer_exchange_key = verified_exchange_key(&peer_card);

        let key = signed::new_key();
        let exchange_secret = StaticSecret::from(rand::random::<[u8; 32]>());
        let roster = new_roster(&key, &exchange_secret, relay);

        let own_id = signer_id(&key);
        let shared_secret = exchange_secret.diffie_hellman(&peer_exchange_key).to_bytes();
        let outgoing_log = open_pair_log(relay, shared_secret, &own_id, &peer_id).await;
        let incoming_log = open_pair_log(relay, shared_secret, &peer_id, &own_id).await;

        Self { key, roster, peer_id, peer_account_id, sent: Vec::new(), outgoing_log, incoming_log, inbox: Vec::new() }
    }

    /// The id of its own account.
    pub fn account_id(&self) -> &Value {
        &self.roster["signer"]
    }

    /// The card with which the peer can add it as a contact.
    pub fn card(&self) -> String {
        signed::encode_card(&json!({"node": signer_id(&self.key), "roster": self.roster}))
    }

    /// Signs a letter, spoils it as `flaw` says, and sends it to the peer. It first adds `format` to the letter, and
    /// this node's `account` unless the letter already names one.
    pub async fn send(&mut self, mut letter: Value, flaw: LetterFlaw) {
        letter["format"] = 1.into();
        if letter.get("account").is_none() {
            letter["account"] = self.account_id().clone();
        }

        let signature = self.sign_letter(&letter, flaw);
        if flaw == LetterFlaw::AlteredAfterSigning {
            letter["altered"] = true.into();
        }
        let mut bytes = [&signature, letter.to_string().as_bytes()].concat();
        if flaw == LetterFlaw::CutShort {
            bytes.truncate(TRUNCATED_LENGTH);
        }

        let compressed = zstd::encode_all(&bytes[..], COMPRESSION_LEVEL).unwrap();
        let answer = self.outgoing_log.append_batch(ENTRY_FORMAT, &compressed).await;
        assert!(answer["type"] == "appended", "{answer}");
        self.sent.push(letter);
    }

    fn sign_letter(&self, letter: &Value, flaw: LetterFlaw) -> [u8; 64] {
        let key = if flaw == LetterFlaw::SignedWithAnotherKey { signed::new_key() } else { self.key.clone() };
        let log = if flaw == LetterFlaw::SignedForAnotherLog { &self.incoming_log } else { &self.outgoing_log };
        key.sign(&bytes_to_sign(log, letter.to_string().as_bytes())).to_bytes()
    }

    /// Takes the first letter that `is_wanted`, and keeps the others for later.
    pub async fn receive(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        with_deadline("the letter", async {
            loop {
                if let Some(index) = self.inbox.iter().position(&is_wanted) {
                    return self.inbox.remove(index);
                }
                let letter = self.read_letter().await;
                self.inbox.push(letter);
            }
        })
        .await
    }

    /// The peer's next letter, which must be rightly signed and name the peer's account.
    async fn read_letter(&mut self) -> Value {
        let batch = self.incoming_log.read_batch().await;
        let (signature, json) = batch.split_first_chunk().expect("a signature");
        signed::assert_signature(&self.peer_id, &bytes_to_sign(&self.incoming_log, json), signature);

        let letter: Value = serde_json::from_slice(json).expect("a letter's JSON");
        assert!(letter["format"] == 1 && letter["account"] == self.peer_account_id, "a strange letter: {letter}");
        letter
    }
}

/// The bytes that a letter's signature covers. They include the log's id, so that the reader cannot pass the letter on
/// to another node as if it had been sent there.
fn bytes_to_sign(log: &BareClient, letter_json: &[u8]) -> Vec<u8> {
    [b"braid 1 letter", &log.log_id()[..], letter_json].concat()
}

/// Checks the signatures in a card, and returns its node's key for the key exchange.
fn verified_exchange_key(card: &Value) -> PublicKey {
    let roster = &card["roster"];
    signed::assert_signed("roster", roster, &roster["signer"]);

    let members = roster["nodes"].as_array().expect("nodes");
    // A member is one node's entry in the roster, which that node has signed.
    let member = members.iter().find(|member| member["signer"] == card["node"]).expect("the node in its roster");
    signed::assert_signed("member", member, &card["node"]);

    PublicKey::from(hex::decode_array::<32>(&member["key"]))
}

/// The roster of a new account with one node.
fn new_roster(node_key: &SigningKey, exchange_secret: &StaticSecret, relay: &Relay) -> Value {
    let exchange_key = hex::encode(PublicKey::from(exchange_secret).as_bytes());
    let member = signed::sign("member", json!({"name": "bare", "key": exchange_key, "relay": relay.url()}), node_key);

    let account_key = signed::new_key();
    signed::sign("roster", json!({"name": "bare", "version": 1, "nodes": [member]}), &account_key)
}

/// Opens the log in which `sender` writes to `reader`.
async fn open_pair_log(relay: &Relay, shared_secret: [u8; 32], sender: &Value, reader: &Value) -> BareClient {
    let material = [shared_secret, hex::decode_array(sender), hex::decode_array(reader)].concat();
    let log_secret = blake3::derive_key("braid 1 pair", &material);

    let mut client = BareClient::connect(relay, log_secret.into()).await;
    client.open_log().await;
    client
}
