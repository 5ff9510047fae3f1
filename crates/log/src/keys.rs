//! A log's keys, which encrypt its entries and prove access to it, as `spec/protocol.md` specifies.

use std::io;

use chacha20poly1305::aead::{Aead, Payload};
use chacha20poly1305::{KeyInit, XChaCha20Poly1305};
use ed25519_dalek::SigningKey;
use serde::{Deserialize, Serialize};

use crate::entry::{EncryptedEntry, EntryKind, Unreadable};
use crate::part::{OutboxPart, pack_part};
use crate::position::LogPosition;
use crate::wire::{self, Append, AppendEffect, EntryId, Hello, Hex, LogAddress, Request};

/// The version of the entries that this release writes, and the highest that it reads.
const ENTRY_FORMAT: u64 = 1;
const NONCE_BYTES: usize = 24;

/// All that it takes to read and write one log.
#[derive(Clone)]
pub struct LogKeys {
    /// The name by which the relay knows the log.
    pub address: LogAddress,
    access_key: SigningKey,
    cipher: XChaCha20Poly1305,
}

/// The line of JSON at the start of an entry's plaintext.
#[derive(Serialize, Deserialize)]
struct EntryHeader<Kind> {
    format: u64,
    #[serde(flatten)]
    kind: Kind,
}

impl LogKeys {
    /// Derives the keys from the secret that the log's readers and writers share.
    pub fn from_secret(secret: &[u8; 32]) -> Self {
        let access_key = SigningKey::from_bytes(&blake3::derive_key("braid 1 log access", secret));
        let encryption_key = blake3::derive_key("braid 1 entry encryption", secret);
        let cipher = XChaCha20Poly1305::new(&encryption_key.into());
        Self { address: wire::address_of(&access_key), access_key, cipher }
    }

    /// The frame that opens the log, and asks for the entries after `position`.
    pub fn open_frame(&self, hello: &Hello, position: LogPosition) -> Vec<u8> {
        let proof = wire::prove(&self.access_key, hello.challenge);
        let request = Request::Open { log: self.address, proof, after: position.seq, chain: position.chain };
        wire::encode_frame(&request, &[])
    }

    /// The frame that appends an entry. `effect` makes the entry pause, resume or seal the log. With `head`, the relay
    /// appends it only if that is the number of the last entry.
    pub fn append_frame(&self, entry: &EncryptedEntry, effect: Option<AppendEffect>, head: Option<i64>) -> Vec<u8> {
        let request = Request::Append(Append { log: self.address, id: entry.id, head, effect });
        wire::encode_frame(&request, &entry.body)
    }

    /// Compresses and encrypts one part of a batch.
    pub fn encrypt_part(&self, part: &OutboxPart) -> io::Result<EncryptedEntry> {
        let kind = EntryKind::Part { batch: Hex(part.batch), index: part.index, last: part.is_last };
        let packed = pack_part(&part.bytes)?;
        Ok(self.encrypt(Hex(part.id), &kind, &packed, rand::random()))
    }

    /// Encrypts a notice, which is an entry with no body: that the skein was rotated, has moved or has moved back.
    pub fn encrypt_notice(&self, id: EntryId, kind: &EntryKind) -> EncryptedEntry {
        self.encrypt(id, kind, &[], rand::random())
    }

    /// Encrypts any entry. The nonce must be random, except in test vectors.
    pub fn encrypt(&self, id: EntryId, kind: &EntryKind, body: &[u8], nonce: [u8; NONCE_BYTES]) -> EncryptedEntry {
        let plaintext = wire::encode_frame(&EntryHeader { format: ENTRY_FORMAT, kind }, body);
        let payload = Payload { msg: &plaintext, aad: &self.associated_data(id) };
        let ciphertext = self.cipher.encrypt(&nonce.into(), payload).expect("an entry is far below the cipher's limit");
        EncryptedEntry { id, body: [nonce.as_slice(), &ciphertext].concat() }
    }

    /// Decrypts an entry, and returns its kind and its body.
    pub fn decrypt(&self, id: EntryId, encrypted: &[u8]) -> Result<(EntryKind, Vec<u8>), Unreadable> {
        let Some((nonce, ciphertext)) = encrypted.split_first_chunk::<NONCE_BYTES>() else {
            return Err(Unreadable::DoesNotDecrypt);
        };
        let payload = Payload { msg: ciphertext, aad: &self.associated_data(id) };
        let Ok(plaintext) = self.cipher.decrypt(&(*nonce).into(), payload) else {
            return Err(Unreadable::DoesNotDecrypt);
        };

        // The format is checked before the kind is parsed, since a newer format may have kinds that this one lacks.
        let (header, body) = wire::decode_frame::<EntryHeader<serde_json::Value>>(&plaintext)?;
        if header.format > ENTRY_FORMAT {
            return Err(Unreadable::NewerFormat(header.format));
        }
        let kind = serde_json::from_value(header.kind).map_err(Unreadable::UnknownKind)?;
        Ok((kind, body.to_vec()))
    }

    /// Ties a ciphertext to its log and its id, so that a relay cannot pass it off as another entry.
    fn associated_data(&self, id: EntryId) -> Vec<u8> {
        [self.address.0.as_slice(), &id.0].concat()
    }
}
