//! What one node says to another. `spec/sharing-protocol.md` is normative.

use braid_base::error::{Result, UserError};
use braid_core::Time;
use braid_log::wire::{self, Hex, LogAddress};
use ed25519_dalek::{Signer, SigningKey};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::directory::Contact;
use super::identity::Roster;
use super::request::Outcome;
use super::signed::{FORMAT, Id, Signed};

#[derive(Serialize, Deserialize)]
pub struct PeerMessage {
    pub format: u64,
    /// The account that the sender says that it belongs to.
    pub account: Id,
    #[serde(flatten)]
    pub body: Body,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Body {
    State(Box<State>),
    Request {
        id: String,
        capability: String,
        arguments: Map<String, Value>,
        at: Time,
    },
    Answer {
        id: String,
        #[serde(flatten)]
        outcome: Outcome,
    },
}

#[derive(Clone, Serialize, Deserialize)]
pub struct State {
    pub version: i64,
    pub roster: Signed<Roster>,
    /// Each is read on its own, so that one bad offer costs no other.
    pub offers: Vec<Value>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub contacts: Vec<Contact>,
}

impl PeerMessage {
    /// A letter's JSON, signed for one log.
    pub fn sign(json: &[u8], log: LogAddress, key: &SigningKey) -> Vec<u8> {
        [&key.sign(&to_sign(json, log)).to_bytes(), json].concat()
    }

    pub fn open(bytes: &[u8], log: LogAddress, sender: Id) -> Result<Self> {
        let signed = bytes.split_first_chunk();
        let signed =
            signed.filter(|(signature, json)| wire::is_signed_by(sender, &to_sign(json, log), Hex(**signature)));
        let letter: Self = serde_json::from_slice(signed.ok_or_else(|| UserError::new("its signature is wrong"))?.1)?;
        if letter.format > FORMAT {
            return Err(UserError::new("it is from a newer release: upgrade braid"));
        }
        Ok(letter)
    }
}

fn to_sign(json: &[u8], log: LogAddress) -> Vec<u8> {
    [&b"braid 1 letter"[..], &log.0, json].concat()
}
