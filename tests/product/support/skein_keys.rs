//! What the holder of a doc id can do with a log's entries, written from `spec/protocol.md`.

use chacha20poly1305::XChaCha20Poly1305;
use chacha20poly1305::aead::{Aead, KeyInit, Payload};
use ed25519_dalek::SigningKey;

use super::frame::{Frame, from_hex};
use super::relay_client::Log;

const NONCE_BYTES: usize = 24;

/// The keys that come from a doc id.
pub struct SkeinKeys {
    /// The skein's log on any relay.
    pub log: Log,
    /// The doc id's bytes, the access key and the encryption key.
    pub secrets: [[u8; 32]; 3],
    cipher: XChaCha20Poly1305,
}

impl SkeinKeys {
    pub fn derive(doc_id: &str) -> Self {
        let (_prefix, bytes) = bech32::decode(doc_id).unwrap();
        let doc_id_bytes: [u8; 32] = bytes.try_into().unwrap();
        let access_key = blake3::derive_key("braid 1 log access", &doc_id_bytes);
        let encryption_key = blake3::derive_key("braid 1 entry encryption", &doc_id_bytes);

        Self {
            log: Log { access_key: SigningKey::from_bytes(&access_key) },
            secrets: [doc_id_bytes, access_key, encryption_key],
            cipher: XChaCha20Poly1305::new(&encryption_key.into()),
        }
    }

    /// The body of the entry whose id is `entry_id(id)`: a nonce, and then the ciphertext.
    pub fn encrypt(&self, id: u64, plaintext: &[u8]) -> Vec<u8> {
        let nonce: [u8; NONCE_BYTES] = rand::random();
        let associated_data = self.associated_data(&u128::from(id).to_be_bytes());
        let ciphertext = self.cipher.encrypt(&nonce.into(), Payload { msg: plaintext, aad: &associated_data }).unwrap();
        [&nonce[..], &ciphertext].concat()
    }

    /// The plaintext of an entry, which is itself a frame.
    pub fn decrypt(&self, entry: &Frame) -> Frame {
        let (nonce, ciphertext) = entry.body.split_first_chunk::<NONCE_BYTES>().unwrap();
        let associated_data = self.associated_data(&from_hex(&entry["id"]));
        let payload = Payload { msg: ciphertext, aad: &associated_data };
        Frame::decode(&self.cipher.decrypt(&(*nonce).into(), payload).unwrap())
    }

    /// What ties a ciphertext to one entry of one log.
    fn associated_data(&self, entry_id: &[u8]) -> Vec<u8> {
        [&self.log.public_key()[..], entry_id].concat()
    }
}
