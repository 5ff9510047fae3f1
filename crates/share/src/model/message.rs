//! A [`PeerMessage`] is what one node says to another. `spec/sharing-protocol.md` defines it, and calls it a letter.

use braid_core::Time;
use braid_log::wire::{self, Hex, LogAddress};
use ed25519_dalek::{SIGNATURE_LENGTH, Signer, SigningKey};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::identity::Roster;
use super::people::Contact;
use super::request::Outcome;
use super::signed::{AccountId, FORMAT, NodeId, Signed};

/// Goes in front of what is signed, so that the signature is good for nothing but a message.
const SIGNATURE_PREFIX: &[u8] = b"braid 1 letter";

/// One message from one node to another. Any message may arrive more than once.
#[derive(Serialize, Deserialize)]
pub struct PeerMessage {
    pub format: u64,
    /// The account that the sender says that it belongs to.
    pub account: AccountId,
    #[serde(flatten)]
    pub body: Body,
}

/// What a message says.
#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Body {
    /// The sender's account, and all that it now offers the reader.
    State(Box<State>),
    /// A call to one of the reader's capabilities.
    Request { id: String, capability: String, arguments: Map<String, Value>, at: Time },
    /// How one of the reader's requests ended.
    Answer {
        id: String,
        #[serde(flatten)]
        outcome: Outcome,
    },
}

/// All that a node has to tell one peer about itself. Each state replaces the one before it.
#[derive(Clone, Serialize, Deserialize)]
pub struct State {
    /// Rises with each state that is sent to the peer.
    pub version: i64,
    pub roster: Signed<Roster>,
    /// Each is an [`OfferedTool`](super::offer::OfferedTool). They are parsed one by one, so that a bad one does not
    /// spoil the rest.
    pub offers: Vec<Value>,
    /// Whether the sender has offers, and no daemon that would run a call.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub stopped: bool,
    /// Sent only between the nodes of one account.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub contacts: Vec<Contact>,
}

/// Why some bytes are not accepted as a message.
#[derive(Debug, thiserror::Error)]
pub enum MessageError {
    #[error("its signature is wrong")]
    WrongSignature,
    #[error("it is from a newer release: upgrade braid")]
    NewerFormat,
    #[error(transparent)]
    Malformed(#[from] serde_json::Error),
}

impl PeerMessage {
    /// Returns a signature followed by the message's JSON. The signature holds only in the given log.
    pub fn sign(json: &[u8], log: LogAddress, key: &SigningKey) -> Vec<u8> {
        let signature = key.sign(&bytes_to_sign(json, log));
        [&signature.to_bytes(), json].concat()
    }

    /// Checks and parses what [`PeerMessage::sign`] made.
    pub fn verify(bytes: &[u8], log: LogAddress, sender: NodeId) -> Result<Self, MessageError> {
        let (signature, json) = bytes.split_first_chunk::<SIGNATURE_LENGTH>().ok_or(MessageError::WrongSignature)?;
        if !wire::is_signed_by(sender, &bytes_to_sign(json, log), Hex(*signature)) {
            return Err(MessageError::WrongSignature);
        }

        // The format is read alone first, since the rest of a newer message may not parse.
        let FormatOnly { format } = serde_json::from_slice(json)?;
        if format > FORMAT {
            return Err(MessageError::NewerFormat);
        }
        Ok(serde_json::from_slice(json)?)
    }
}

/// The one field that a message has in every format.
#[derive(Deserialize)]
struct FormatOnly {
    format: u64,
}

/// What a message's signature covers. The log's address is included, so a message cannot be replayed in another log.
fn bytes_to_sign(json: &[u8], log: LogAddress) -> Vec<u8> {
    [SIGNATURE_PREFIX, &log.0, json].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_of_a_newer_format_asks_for_an_upgrade_even_if_its_kind_is_unknown() {
        let key = SigningKey::from_bytes(&[7; 32]);
        let log = Hex([1; 32]);
        let signed = PeerMessage::sign(br#"{"format": 2, "kind": "not_invented_yet"}"#, log, &key);

        let verified = PeerMessage::verify(&signed, log, Hex(key.verifying_key().to_bytes()));

        assert!(matches!(verified, Err(MessageError::NewerFormat)));
    }
}
