//! The entries of a log: an [`EncryptedEntry`] as the relay sees it, and its [`EntryKind`] once it is decrypted.

use braid_base::error::UserError;
use serde::{Deserialize, Serialize};

use crate::wire::{EntryId, FrameError, Hex, RelayId};

/// What an entry says. It has no `Debug`, since a rotation's pointer is a doc id, which is a secret.
#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum EntryKind {
    /// The entry's body is one compressed piece of a batch.
    Part {
        /// The id that all the parts of the batch share.
        batch: Hex<16>,
        /// The part's place in the batch, counted from 0.
        index: u32,
        /// Whether this is the batch's last part.
        last: bool,
    },
    /// The skein has ended, and goes on under a new doc id.
    Rotated {
        /// The new doc id. A revocation leaves it out.
        #[serde(skip_serializing_if = "Option::is_none")]
        to: Option<String>,
    },
    /// The skein goes on at another relay. This holds only while the entry is the one that closes the log.
    Moved {
        /// The other relay's URL.
        to: String,
        /// The other relay's id.
        relay: RelayId,
    },
    /// The skein has moved back to this relay.
    Resumed,
}

/// An entry as the relay has it.
#[derive(Clone, Serialize, Deserialize)]
pub struct EncryptedEntry {
    /// The id under which it is appended.
    pub id: EntryId,
    /// The nonce, then the ciphertext.
    pub body: Vec<u8>,
}

impl EncryptedEntry {
    /// The id and then the body, which is how a store keeps an entry.
    pub fn to_bytes(&self) -> Vec<u8> {
        [self.id.0.as_slice(), &self.body].concat()
    }

    /// Reads what [`EncryptedEntry::to_bytes`] wrote. `None` if it is too short to hold an id.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (id, body) = bytes.split_first_chunk()?;
        Some(Self { id: Hex(*id), body: body.to_vec() })
    }
}

/// Why an entry cannot be read. A reader stops at a newer format, and passes over the others.
#[derive(Debug, thiserror::Error)]
pub enum Unreadable {
    /// A later release wrote it, in this format.
    #[error("the log has an entry from a newer release (format {0}): upgrade braid")]
    NewerFormat(u64),
    /// It was encrypted with another key, or has been changed since.
    #[error("it does not decrypt")]
    DoesNotDecrypt,
    /// Its plaintext is not a header and a body.
    #[error(transparent)]
    Malformed(#[from] FrameError),
    /// Its header is no [`EntryKind`].
    #[error("its kind is unknown")]
    UnknownKind(#[source] serde_json::Error),
}

impl From<Unreadable> for UserError {
    fn from(error: Unreadable) -> Self {
        Self::new(error.to_string())
    }
}
