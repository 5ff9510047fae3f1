//! Statements that carry their own proof. A [`Signed`] value cannot be made or read without a good signature.

use std::ops::Deref;

use braid_base::error::UserError;
use braid_log::transport::InvalidRelayUrl;
use braid_log::wire::{self, Hex};
use ed25519_dalek::{Signer, SigningKey};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Map, Value, json};

use super::limits::{LimitError, MAX_NODES_IN_ACCOUNT};
use super::name::InvalidName;

/// The public Ed25519 key of a node or an account, which is also its id.
pub type SignerId = Hex<32>;
/// The id of a node.
pub type NodeId = SignerId;
/// The id of an account.
pub type AccountId = SignerId;

/// The version of the signed objects and messages that this release writes, and the newest that it reads.
pub const FORMAT: u64 = 1;

/// Goes in front of what is signed, so that the signature is good for nothing but a signed object.
const SIGNATURE_PREFIX: &[u8] = b"braid 1 object";

/// Something that a node or an account can sign.
pub trait Statement: Serialize + DeserializeOwned {
    /// The `type` of its signed object.
    const TYPE: &str;

    /// Checks what must hold of it, apart from the signature.
    fn check(&self, signer: SignerId) -> Result<(), StatementError>;
}

/// Why a statement cannot be signed, or is not accepted.
#[derive(Debug, thiserror::Error)]
pub(crate) enum StatementError {
    #[error("it is not a signed {expected_type}: {source}")]
    Malformed { expected_type: &'static str, source: serde_json::Error },
    #[error("it is from a newer release (format {0}): upgrade braid")]
    NewerFormat(u64),
    #[error("the {expected_type}'s signature does not match: it was altered or forged")]
    WrongSignature { expected_type: &'static str },
    #[error("an account has at most {MAX_NODES_IN_ACCOUNT} nodes")]
    TooManyNodes,
    #[error("the manifest is not of a {expected_kind} capability that its signer made")]
    ForeignManifest { expected_kind: &'static str },
    #[error(transparent)]
    RelayUrl(#[from] InvalidRelayUrl),
    #[error(transparent)]
    Name(#[from] InvalidName),
    #[error(transparent)]
    Limit(#[from] LimitError),
    #[error(transparent)]
    Json(#[from] serde_json::Error),
}

impl From<StatementError> for UserError {
    fn from(error: StatementError) -> Self {
        match error {
            StatementError::RelayUrl(error) => error.into(),
            StatementError::Name(error) => error.into(),
            StatementError::Limit(error) => error.into(),
            other => Self::new(other.to_string()),
        }
    }
}

/// A statement whose signature has been checked. It dereferences to the statement.
#[derive(Clone, Deserialize)]
#[serde(try_from = "Map<String, Value>", bound = "T: Statement")]
pub struct Signed<T> {
    statement: T,
    pub signer: SignerId,
    pub signature: Hex<64>,
    /// The object as it was signed. It is kept because the signature also covers keys that this release does not know.
    object: Map<String, Value>,
}

/// The keys that every signed object has.
#[derive(Deserialize)]
struct Envelope {
    r#type: String,
    format: u64,
    signer: SignerId,
    signature: Hex<64>,
}

impl<T: Statement> Signed<T> {
    /// Checks a statement, and signs it.
    pub fn sign(statement: T, key: &SigningKey) -> Result<Self, StatementError> {
        let signer = wire::address_of(key);
        statement.check(signer)?;

        let statement_keys: Map<String, Value> = serde_json::from_value(json!(statement))?;
        let mut object = Map::new();
        object.insert("type".into(), json!(T::TYPE));
        object.insert("format".into(), json!(FORMAT));
        object.extend(statement_keys);
        object.insert("signer".into(), json!(signer));

        let signature = Hex(key.sign(&bytes_to_sign(&object)?).to_bytes());
        object.insert("signature".into(), json!(signature));
        Ok(Self { statement, signer, signature, object })
    }

    /// Reads a signed object, and checks both its signature and its statement.
    pub fn verify(object: Map<String, Value>) -> Result<Self, StatementError> {
        let malformed = |source| StatementError::Malformed { expected_type: T::TYPE, source };

        let Envelope { r#type, format, signer, signature } = Envelope::deserialize(&object).map_err(malformed)?;
        if format > FORMAT {
            return Err(StatementError::NewerFormat(format));
        }

        let mut unsigned = object.clone();
        unsigned.remove("signature");
        if r#type != T::TYPE || !wire::is_signed_by(signer, &bytes_to_sign(&unsigned)?, signature) {
            return Err(StatementError::WrongSignature { expected_type: T::TYPE });
        }

        let statement = T::deserialize(&object).map_err(malformed)?;
        statement.check(signer)?;
        Ok(Self { statement, signer, signature, object })
    }
}

/// What a signature covers: a fixed prefix, and then the object as canonical JSON (RFC 8785).
fn bytes_to_sign(unsigned: &Map<String, Value>) -> serde_json::Result<Vec<u8>> {
    let canonical_json = serde_json_canonicalizer::to_vec(unsigned)?;
    Ok([SIGNATURE_PREFIX, &canonical_json].concat())
}

impl<T: Statement> TryFrom<Map<String, Value>> for Signed<T> {
    /// serde keeps only the text of this error. A `UserError` is used so that the text includes the hint.
    type Error = UserError;

    fn try_from(object: Map<String, Value>) -> Result<Self, UserError> {
        Ok(Self::verify(object)?)
    }
}

impl<T> Deref for Signed<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.statement
    }
}

impl<T> Serialize for Signed<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.object.serialize(serializer)
    }
}
