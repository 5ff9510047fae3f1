//! A log's keys, and the entries that they seal. `spec/protocol.md` is normative.

use std::io::Read;

use braid_base::error::{Result, UserError};
use chacha20poly1305::aead::{Aead, Payload};
use chacha20poly1305::{KeyInit, XChaCha20Poly1305};
use ed25519_dalek::SigningKey;
use serde::{Deserialize, Serialize};

use super::LogPosition;
use crate::OutboxPart;
use crate::wire::{self, Append, AppendEffect, EntryId, Hello, Hex, LogAddress, RelayId, Request};

const FORMAT: u64 = 1;
const LARGEST_PART: u64 = 32 << 20;

#[derive(Clone)]
pub struct LogKeys {
    pub address: LogAddress,
    access: SigningKey,
    cipher: XChaCha20Poly1305,
}

/// What an entry says. It has no `Debug`, since a rotation's pointer is a doc id.
#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum EntryKind {
    Part {
        batch: Hex<16>,
        index: u32,
        last: bool,
    },
    Rotated {
        #[serde(skip_serializing_if = "Option::is_none")]
        to: Option<String>,
    },
    Moved {
        to: String,
        relay: RelayId,
    },
    Resumed,
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    format: u64,
    #[serde(flatten)]
    kind: T,
}

/// An entry as the relay has it.
pub struct EncryptedEntry {
    pub id: EntryId,
    pub body: Vec<u8>,
}

pub enum Unreadable {
    Newer(UserError),
    Damaged(UserError),
}

impl LogKeys {
    pub fn from_secret(secret: &[u8; 32]) -> Self {
        let access = SigningKey::from_bytes(&blake3::derive_key("braid 1 log access", secret));
        let cipher = XChaCha20Poly1305::new(&blake3::derive_key("braid 1 entry encryption", secret).into());
        Self { address: wire::address_of(&access), access, cipher }
    }

    pub fn open_frame(&self, hello: &Hello, at: LogPosition) -> Vec<u8> {
        let proof = wire::prove(&self.access, hello.challenge);
        wire::encode(&Request::Open { log: self.address, proof, after: at.seq, chain: at.chain }, &[])
    }

    pub fn append_frame(&self, entry: &EncryptedEntry, effect: Option<AppendEffect>, head: Option<i64>) -> Vec<u8> {
        wire::encode(&Request::Append(Append { log: self.address, id: entry.id, head, effect }), &entry.body)
    }

    pub fn encrypt_part(&self, part: &OutboxPart) -> Result<EncryptedEntry> {
        let kind = EntryKind::Part { batch: Hex(part.batch), index: part.index, last: part.last };
        Ok(self.encrypt(Hex(part.id), &kind, &zstd::bulk::compress(&part.bytes, 1)?, rand::random()))
    }

    pub fn encrypt_notice(&self, id: EntryId, kind: &EntryKind) -> EncryptedEntry {
        self.encrypt(id, kind, &[], rand::random())
    }

    pub fn encrypt(&self, id: EntryId, kind: &EntryKind, body: &[u8], nonce: [u8; 24]) -> EncryptedEntry {
        let plain = wire::encode(&Versioned { format: FORMAT, kind }, body);
        let sealed = self.cipher.encrypt(&nonce.into(), Payload { msg: &plain, aad: &self.bound_to(id) });
        EncryptedEntry { id, body: [&nonce[..], &sealed.expect("an entry is far below the cipher's limit")].concat() }
    }

    pub fn decrypt(&self, id: EntryId, body: &[u8]) -> Result<(EntryKind, Vec<u8>), Unreadable> {
        let decrypt = |(nonce, msg): (&[u8; 24], _)| {
            self.cipher.decrypt(&(*nonce).into(), Payload { msg, aad: &self.bound_to(id) }).ok()
        };
        let plain = body.split_first_chunk().and_then(decrypt);
        let plain = plain.ok_or_else(|| Unreadable::Damaged(UserError::new("it does not decrypt")))?;
        let (Versioned { format, kind }, body) = wire::decode(&plain).map_err(Unreadable::Damaged)?;
        if format > FORMAT {
            let message = format!("the log has an entry from a newer release (format {format}): upgrade braid");
            return Err(Unreadable::Newer(UserError::new(message)));
        }
        let kind =
            serde_json::from_value(kind).map_err(|_| Unreadable::Damaged(UserError::new("its kind is unknown")))?;
        Ok((kind, body.to_vec()))
    }

    fn bound_to(&self, id: EntryId) -> Vec<u8> {
        [&self.address.0[..], &id.0].concat()
    }
}

impl EncryptedEntry {
    pub fn to_bytes(&self) -> Vec<u8> {
        [&self.id.0[..], &self.body].concat()
    }

    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        bytes.split_first_chunk().map(|(id, body)| Self { id: Hex(*id), body: body.to_vec() })
    }
}

/// The size of part that fits in an entry, even if compression makes it grow.
pub fn max_part_bytes(hello: &Hello) -> Result<u32> {
    match hello.max_entry_bytes {
        ..1024 => Err(UserError::new("the relay's --max-entry-bytes is under 1024, which is too small for a skein")),
        most => Ok(((most - 512) / 64 * 63).min(1 << 20) as u32),
    }
}

pub fn decompress_part(part: &[u8]) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    zstd::Decoder::with_buffer(part)?.take(LARGEST_PART + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > LARGEST_PART {
        return Err(UserError::new("it is over the limit of 32 MiB when unpacked"));
    }
    Ok(bytes)
}
