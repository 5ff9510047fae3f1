//! The frames that a client and a relay exchange. `spec/protocol.md` is normative.

use std::fmt;

use braid_base::error::{Result, UserError};
use data_encoding::HEXLOWER;
use ed25519_dalek::{Signature, Signer, SigningKey, VerifyingKey};
use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub const SUBPROTOCOL: &str = "braid.1";
pub const MAX_HEADER_BYTES: usize = 4 << 10;
/// No relay takes a larger entry, so no client need be ready for one.
pub const MAX_ENTRY_BYTES: usize = 8 << 20;

/// Bytes, written in JSON as hex.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Hex<const N: usize>(pub [u8; N]);

/// The public half of the key that opens a log.
pub type LogAddress = Hex<32>;
pub type Chain = Hex<32>;
pub type EntryId = Hex<16>;
pub type RelayId = Hex<16>;

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Request {
    Open { log: LogAddress, proof: Hex<64>, after: i64, chain: Chain },
    Append(Append),
    Trim { log: LogAddress, through: i64 },
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Append {
    pub log: LogAddress,
    pub id: EntryId,
    /// Append only if this is the log's last entry.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub head: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub effect: Option<AppendEffect>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AppendEffect {
    Pause,
    Resume,
    Seal,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Reply {
    Hello(Hello),
    Opened(Opened),
    Entry {
        log: LogAddress,
        seq: i64,
        id: EntryId,
        chain: Chain,
    },
    Appended {
        log: LogAddress,
        id: EntryId,
        seq: i64,
        fresh: bool,
    },
    Trimmed {
        log: LogAddress,
        through: i64,
    },
    Refused(Refused),
    #[serde(other)]
    Unknown,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Hello {
    pub relay: RelayId,
    pub challenge: Hex<32>,
    pub max_entry_bytes: usize,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Opened {
    pub log: LogAddress,
    pub agrees: bool,
    pub after: i64,
    pub chain: Chain,
    pub head: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub closed: Option<Closed>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Closed {
    pub id: EntryId,
    pub sealed: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Refused {
    pub code: RefusalCode,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub log: Option<LogAddress>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<EntryId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RefusalCode {
    Full,
    Closed,
    HeadMoved,
    Malformed,
    TooLarge,
    TooManyLogs,
    Unauthorised,
    Unavailable,
    #[serde(other)]
    Unknown,
}

impl Refused {
    pub fn new(code: RefusalCode, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), log: None, id: None }
    }
}

/// A line of JSON, then a body. An entry's plaintext is laid out the same way.
pub fn encode(header: &impl Serialize, body: &[u8]) -> Vec<u8> {
    [&serde_json::to_vec(header).expect("a header's keys are all strings"), &b"\n"[..], body].concat()
}

pub fn decode<T: DeserializeOwned>(frame: &[u8]) -> Result<(T, &[u8])> {
    let end = frame.iter().take(MAX_HEADER_BYTES + 1).position(|&byte| byte == b'\n');
    let end = end.ok_or_else(|| UserError::new("a frame must start with a line of JSON of at most 4 KiB"))?;
    Ok((serde_json::from_slice(&frame[..end])?, &frame[end + 1..]))
}

impl Chain {
    pub const START: Self = Self([0; 32]);

    /// The chain after one more entry. Equal chains mean equal logs up to there.
    pub fn after_entry(self, id: EntryId, body: &[u8]) -> Self {
        Self(blake3::Hasher::new().update(&self.0).update(&id.0).update(body).finalize().into())
    }
}

fn to_sign(challenge: Hex<32>, log: LogAddress) -> Vec<u8> {
    [&b"braid 1 open"[..], &challenge.0, &log.0].concat()
}

pub fn address_of(key: &SigningKey) -> LogAddress {
    Hex(key.verifying_key().to_bytes())
}

pub fn prove(key: &SigningKey, challenge: Hex<32>) -> Hex<64> {
    Hex(key.sign(&to_sign(challenge, address_of(key))).to_bytes())
}

pub fn verifies(proof: Hex<64>, challenge: Hex<32>, log: LogAddress) -> bool {
    is_signed_by(log, &to_sign(challenge, log), proof)
}

pub fn is_signed_by(key: Hex<32>, message: &[u8], signature: Hex<64>) -> bool {
    VerifyingKey::from_bytes(&key.0)
        .is_ok_and(|key| key.verify_strict(message, &Signature::from_bytes(&signature.0)).is_ok())
}

impl<const N: usize> Hex<N> {
    pub fn parse(text: &str) -> Option<Self> {
        HEXLOWER.decode(text.as_bytes()).ok()?.try_into().ok().map(Self)
    }
}

impl<const N: usize> fmt::Display for Hex<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        HEXLOWER.encode_write(&self.0, f)
    }
}

impl<const N: usize> Serialize for Hex<N> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de, const N: usize> Deserialize<'de> for Hex<N> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::parse(&String::deserialize(deserializer)?)
            .ok_or_else(|| D::Error::custom(format_args!("expected {N} bytes in lower-case hex")))
    }
}

impl From<Refused> for UserError {
    fn from(refused: Refused) -> Self {
        Self::new(format!("the relay refused: {}", refused.message))
    }
}
