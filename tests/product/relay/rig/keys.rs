//! What the holder of a doc id can do with entries, written from `spec/protocol.md`.

use chacha20poly1305::XChaCha20Poly1305;
use chacha20poly1305::aead::{Aead, KeyInit, Payload};
use ed25519_dalek::SigningKey;
use serde_json::json;

use super::client::unhex;
use super::{Frame, Log, hex};

pub struct Keys {
    pub log: Log,
    /// The doc id's bytes, and the two keys that come from them.
    pub secrets: [[u8; 32]; 3],
    cipher: XChaCha20Poly1305,
}

impl Keys {
    pub fn of(doc_id: &str) -> Self {
        let bytes: [u8; 32] = bech32::decode(doc_id).unwrap().1.try_into().unwrap();
        let access = blake3::derive_key("braid 1 log access", &bytes);
        let encryption = blake3::derive_key("braid 1 entry encryption", &bytes);
        let cipher = XChaCha20Poly1305::new(&encryption.into());
        Self { log: Log(SigningKey::from_bytes(&access)), secrets: [bytes, access, encryption], cipher }
    }

    /// The body for the entry whose id is [`super::entry_id`] of `id`.
    pub fn encrypt(&self, id: u64, plaintext: &[u8]) -> Vec<u8> {
        let nonce: [u8; 24] = rand::random();
        let aad = [&self.log.public_key()[..], &u128::from(id).to_be_bytes()].concat();
        [&nonce[..], &self.cipher.encrypt(&nonce.into(), Payload { msg: plaintext, aad: &aad }).unwrap()].concat()
    }

    pub fn decrypt(&self, entry: &Frame) -> Frame {
        let (nonce, msg) = entry.body.split_first_chunk::<24>().unwrap();
        let aad = [&self.log.public_key()[..], &unhex(&entry["id"])].concat();
        Frame::decode(&self.cipher.decrypt(&(*nonce).into(), Payload { msg, aad: &aad }).unwrap())
    }
}

/// The plaintext of an entry that is a whole batch, given that batch compressed.
pub fn part(packed: &[u8]) -> Vec<u8> {
    let batch = hex(&rand::random::<[u8; 16]>());
    Frame::encode(&json!({"format": 1, "kind": "part", "batch": batch, "index": 0, "last": true}), packed)
}

pub fn batch(items: &[(&str, &[u8])]) -> Vec<u8> {
    let sized = |bytes: &[u8]| [&u32::try_from(bytes.len()).unwrap().to_be_bytes(), bytes].concat();
    items.iter().flat_map(|(key, value)| [sized(key.as_bytes()), sized(value)]).collect::<Vec<_>>().concat()
}
