//! The signed objects and cards of `spec/sharing-protocol.md`.
//!
//! Ids, nonces and signatures stay as they are in JSON: strings of hex.

use data_encoding::BASE64URL_NOPAD;
use ed25519_dalek::{Signature, Signer, SigningKey, VerifyingKey};
use serde_json::Value;

use crate::hex;

const CARD_PREFIX: &str = "braid-card.1.";
const CAPABILITY_ID_SIZE: usize = 10;

/// A random key, for a node or an account.
pub fn new_key() -> SigningKey {
    rand::random::<[u8; 32]>().into()
}

/// The id of the node or account that has this key.
pub fn signer_id(key: &SigningKey) -> Value {
    hex::encode(key.verifying_key().as_bytes()).into()
}

/// The id of the capability whose manifest has this signer and nonce.
pub fn capability_id(signer: &Value, nonce: &Value) -> String {
    let signer: [u8; 32] = hex::decode_array(signer);
    let nonce: [u8; 16] = hex::decode_array(nonce);
    let hash = blake3::derive_key("braid 1 capability id", &[&signer[..], &nonce].concat());
    format!("cap-{}", hex::encode(&hash[..CAPABILITY_ID_SIZE]))
}

/// Gives `object` a type, a format, a signer and a signature.
pub fn sign(object_type: &str, mut object: Value, key: &SigningKey) -> Value {
    object["type"] = object_type.into();
    object["format"] = 1.into();
    object["signer"] = signer_id(key);

    let signature = key.sign(&bytes_to_sign(&object));
    object["signature"] = hex::encode(&signature.to_bytes()).into();
    object
}

/// Checks that `object` has this type, and that `signer` has signed it.
pub fn assert_signed(object_type: &str, object: &Value, signer: &Value) {
    let has_right_fields = object["type"] == object_type && object["format"] == 1 && object["signer"] == *signer;
    assert!(has_right_fields, "not its {object_type}: {object}");
    assert_signature(signer, &bytes_to_sign(object), &hex::decode_array(&object["signature"]));
}

/// Checks that `signature` is that of `signer` on `message`.
pub fn assert_signature(signer: &Value, message: &[u8], signature: &[u8; 64]) {
    let key = VerifyingKey::from_bytes(&hex::decode_array(signer)).expect("a public key");
    let verified = key.verify_strict(message, &Signature::from_bytes(signature));
    assert!(verified.is_ok(), "a signature is wrong");
}

/// A signature covers a prefix, and the canonical JSON of the object without its signature.
fn bytes_to_sign(object: &Value) -> Vec<u8> {
    let mut unsigned = object.as_object().expect("a signed object").clone();
    unsigned.remove("signature");
    let canonical_json = serde_json_canonicalizer::to_vec(&unsigned).unwrap();
    [b"braid 1 object", &canonical_json[..]].concat()
}

/// A card as the text that people exchange.
pub fn encode_card(card: &Value) -> String {
    format!("{CARD_PREFIX}{}", BASE64URL_NOPAD.encode(card.to_string().as_bytes()))
}

/// The JSON in the text of a card.
pub fn decode_card(text: &str) -> Value {
    let base64 = text.strip_prefix(CARD_PREFIX).expect("a card");
    let json = BASE64URL_NOPAD.decode(base64.as_bytes()).expect("a card");
    serde_json::from_slice(&json).expect("a card's JSON")
}
