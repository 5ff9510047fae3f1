//! Statements that carry their own proof. A [`Signed`] value cannot be made or read without a good signature.

use std::ops::Deref;

use braid_base::error::{Result, UserError};
use braid_log::wire::{self, Hex};
use ed25519_dalek::{Signer, SigningKey};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Map, Value, json};

/// A node's or an account's public key.
pub type Id = Hex<32>;

pub const FORMAT: u64 = 1;

pub trait Statement: Serialize + DeserializeOwned {
    const TYPE: &str;

    /// What must hold of it, beyond the signature.
    fn check(&self, signer: Id) -> Result<()>;
}

#[derive(Clone, Deserialize)]
#[serde(try_from = "Map<String, Value>", bound = "T: Statement")]
pub struct Signed<T> {
    body: T,
    pub signer: Id,
    pub signature: Hex<64>,
    /// As it was signed, with any keys that this release does not know.
    object: Map<String, Value>,
}

#[derive(Deserialize)]
struct Envelope {
    r#type: String,
    format: u64,
    signer: Id,
    signature: Hex<64>,
}

impl<T: Statement> Signed<T> {
    pub fn new(body: T, key: &SigningKey) -> Result<Self> {
        let signer = wire::address_of(key);
        body.check(signer)?;
        let mut object = Map::from_iter([("type".into(), json!(T::TYPE)), ("format".into(), json!(FORMAT))]);
        object.extend(serde_json::from_value::<Map<_, _>>(json!(body))?);
        object.insert("signer".into(), json!(signer));
        let signature = Hex(key.sign(&to_sign(&object)?).to_bytes());
        object.insert("signature".into(), json!(signature));
        Ok(Self { body, signer, signature, object })
    }
}

impl<T: Statement> TryFrom<Map<String, Value>> for Signed<T> {
    type Error = UserError;

    fn try_from(object: Map<String, Value>) -> Result<Self> {
        let not_one = |why: serde_json::Error| UserError::new(format!("it is not a signed {}: {why}", T::TYPE));
        let Envelope { r#type, format, signer, signature } = Envelope::deserialize(&object).map_err(not_one)?;
        if format > FORMAT {
            return Err(UserError::new(format!("it is from a newer release (format {format}): upgrade braid")));
        }
        let mut unsigned = object.clone();
        unsigned.remove("signature");
        if r#type != T::TYPE || !wire::is_signed_by(signer, &to_sign(&unsigned)?, signature) {
            return Err(UserError::new(format!(
                "the {}'s signature does not match: it was altered or forged",
                T::TYPE
            )));
        }
        let body = T::deserialize(&object).map_err(not_one)?;
        body.check(signer)?;
        Ok(Self { body, signer, signature, object })
    }
}

fn to_sign(object: &Map<String, Value>) -> Result<Vec<u8>> {
    Ok([b"braid 1 object".to_vec(), serde_json_canonicalizer::to_vec(object)?].concat())
}

impl<T> Deref for Signed<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.body
    }
}

impl<T> Serialize for Signed<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.object.serialize(serializer)
    }
}
