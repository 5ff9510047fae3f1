//! A log's keys, and the entries that they seal. `spec/protocol.md` is normative.

use std::io::Read;

use chacha20poly1305::aead::{Aead, Payload};
use chacha20poly1305::{KeyInit, XChaCha20Poly1305};
use ed25519_dalek::SigningKey;
use serde::{Deserialize, Serialize};

use super::Mark;
use crate::error::{Error, Result};
use crate::relay::wire::{self, Address, Append, Effect, EntryId, Hello, Hex, RelayId, Request};
use crate::secret::DocId;
use crate::store::Part;

const FORMAT: u64 = 1;
const LARGEST_PART: u64 = 32 << 20;

#[derive(Clone)]
pub struct Keys {
    pub log: Address,
    access: SigningKey,
    cipher: XChaCha20Poly1305,
}

/// What an entry says. It has no `Debug`, since a rotation's pointer is a doc id.
#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Kind {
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
pub struct Sealed {
    pub id: EntryId,
    pub body: Vec<u8>,
}

pub enum Unreadable {
    Newer(Error),
    Damaged(Error),
}

impl Keys {
    pub fn of(doc_id: &DocId) -> Self {
        Self::from_secret(doc_id.bytes())
    }

    pub fn from_secret(secret: &[u8; 32]) -> Self {
        let access = SigningKey::from_bytes(&blake3::derive_key("braid 1 log access", secret));
        let cipher = XChaCha20Poly1305::new(&blake3::derive_key("braid 1 entry encryption", secret).into());
        Self { log: wire::address_of(&access), access, cipher }
    }

    pub fn open_frame(&self, hello: &Hello, at: Mark) -> Vec<u8> {
        let proof = wire::prove(&self.access, hello.challenge);
        wire::encode(&Request::Open { log: self.log, proof, after: at.seq, chain: at.chain }, &[])
    }

    pub fn append_frame(&self, entry: &Sealed, effect: Option<Effect>, head: Option<i64>) -> Vec<u8> {
        wire::encode(&Request::Append(Append { log: self.log, id: entry.id, head, effect }), &entry.body)
    }

    pub fn seal_part(&self, part: &Part) -> Result<Sealed> {
        let kind = Kind::Part { batch: Hex(part.batch), index: part.index, last: part.last };
        Ok(self.seal(Hex(part.id), &kind, &zstd::bulk::compress(&part.bytes, 1)?, rand::random()))
    }

    /// A batch of one update, under the id that every contender for the slot arrives at.
    pub fn seal_claim(
        &self,
        doc_id: &DocId,
        strand: &str,
        generation: u64,
        slot: i64,
        update: &[u8],
    ) -> Result<Sealed> {
        let contested = [&generation.to_be_bytes()[..], &slot.to_be_bytes(), strand.as_bytes()].concat();
        let hash = blake3::keyed_hash(&doc_id.derive("braid 1 claim slot"), &contested);
        let (id, bytes) = (std::array::from_fn(|at| hash.as_bytes()[at]), crate::store::item(strand, update));
        self.seal_part(&Part { n: 0, id, batch: rand::random(), index: 0, last: true, bytes })
    }

    pub fn seal_notice(&self, id: EntryId, kind: &Kind) -> Sealed {
        self.seal(id, kind, &[], rand::random())
    }

    pub fn seal(&self, id: EntryId, kind: &Kind, body: &[u8], nonce: [u8; 24]) -> Sealed {
        let plain = wire::encode(&Versioned { format: FORMAT, kind }, body);
        let sealed = self.cipher.encrypt(&nonce.into(), Payload { msg: &plain, aad: &self.bound_to(id) });
        Sealed { id, body: [&nonce[..], &sealed.expect("an entry is far below the cipher's limit")].concat() }
    }

    pub fn open(&self, id: EntryId, body: &[u8]) -> Result<(Kind, Vec<u8>), Unreadable> {
        let decrypt = |(nonce, msg): (&[u8; 24], _)| {
            self.cipher.decrypt(&(*nonce).into(), Payload { msg, aad: &self.bound_to(id) }).ok()
        };
        let plain = body.split_first_chunk().and_then(decrypt);
        let plain = plain.ok_or_else(|| Unreadable::Damaged(Error::new("it does not decrypt")))?;
        let (Versioned { format, kind }, body) = wire::decode(&plain).map_err(Unreadable::Damaged)?;
        if format > FORMAT {
            let message = format!("the log has an entry from a newer release (format {format}): upgrade braid");
            return Err(Unreadable::Newer(Error::new(message)));
        }
        let kind = serde_json::from_value(kind).map_err(|_| Unreadable::Damaged(Error::new("its kind is unknown")))?;
        Ok((kind, body.to_vec()))
    }

    /// The doc id that a store's seal points to, if it does.
    pub fn pointer(&self, seal: &[u8]) -> Option<DocId> {
        let Sealed { id, body } = Sealed::from_bytes(seal)?;
        match self.open(id, &body) {
            Ok((Kind::Rotated { to: Some(to) }, _)) => DocId::parse(&to).ok(),
            _ => None,
        }
    }

    /// What everything on a skein with this seal fails with.
    pub fn rotated(&self, seal: &[u8]) -> Error {
        Error::new("this skein was rotated, and its doc id is no longer in use").hint(match self.pointer(seal) {
            Some(_) => "run `braid rotate --adopt` at a shell, then restart any running braid server",
            None => {
                "get the new doc id from whoever rotated it (`braid secret` prints it there), \
                run `braid rotate --adopt DOC_ID` at a shell, then restart any running braid server"
            }
        })
    }

    fn bound_to(&self, id: EntryId) -> Vec<u8> {
        [&self.log.0[..], &id.0].concat()
    }
}

impl Sealed {
    pub fn to_bytes(&self) -> Vec<u8> {
        [&self.id.0[..], &self.body].concat()
    }

    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        bytes.split_first_chunk().map(|(id, body)| Self { id: Hex(*id), body: body.to_vec() })
    }
}

/// The size of part that fits in an entry, even if compression makes it grow.
pub fn part_bytes(hello: &Hello) -> Result<u32> {
    match hello.max_entry_bytes {
        ..1024 => Err(Error::new("the relay's --max-entry-bytes is under 1024, which is too small for a skein")),
        most => Ok(((most - 512) / 64 * 63).min(1 << 20) as u32),
    }
}

pub fn unpack(part: &[u8]) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    zstd::Decoder::with_buffer(part)?.take(LARGEST_PART + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > LARGEST_PART {
        return Err(Error::new("it is over the limit of 32 MiB when unpacked"));
    }
    Ok(bytes)
}
