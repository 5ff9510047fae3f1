//! The signed objects and cards of `spec/sharing-protocol.md`.

use data_encoding::{BASE64URL_NOPAD, HEXLOWER};
use ed25519_dalek::{Signature, Signer, SigningKey, VerifyingKey};
use serde_json::Value;

const CARD: &str = "braid-card.1.";

pub fn hex(bytes: &[u8]) -> String {
    HEXLOWER.encode(bytes)
}

pub fn bytes<const N: usize>(hex: &Value) -> [u8; N] {
    let bytes = hex.as_str().and_then(|text| HEXLOWER.decode(text.as_bytes()).ok()?.try_into().ok());
    bytes.unwrap_or_else(|| panic!("{hex} is not {N} bytes in hex"))
}

pub fn new_key() -> SigningKey {
    rand::random::<[u8; 32]>().into()
}

pub fn id(key: &SigningKey) -> Value {
    hex(key.verifying_key().as_bytes()).into()
}

pub fn capability_id(signer: &Value, nonce: &Value) -> String {
    let material = [&bytes::<32>(signer)[..], &bytes::<16>(nonce)].concat();
    format!("cap-{}", hex(&blake3::derive_key("braid 1 capability id", &material)[..10]))
}

fn message(object: &Value) -> Vec<u8> {
    let mut object = object.clone();
    object.as_object_mut().expect("a signed object").remove("signature");
    [b"braid 1 object".into(), serde_json_canonicalizer::to_vec(&object).unwrap()].concat()
}

pub fn sign(kind: &str, mut object: Value, key: &SigningKey) -> Value {
    (object["type"], object["format"], object["signer"]) = (kind.into(), 1.into(), id(key));
    object["signature"] = hex(&key.sign(&message(&object)).to_bytes()).into();
    object
}

pub fn assert_signature(signer: &Value, message: &[u8], signature: &[u8; 64]) {
    let key = VerifyingKey::from_bytes(&bytes(signer)).expect("a public key");
    assert!(key.verify_strict(message, &Signature::from_bytes(signature)).is_ok(), "a signature is wrong");
}

pub fn assert_signed(kind: &str, object: &Value, signer: &Value) {
    assert!(object["type"] == kind && object["format"] == 1 && object["signer"] == *signer, "not its {kind}: {object}");
    assert_signature(signer, &message(object), &bytes(&object["signature"]));
}

pub fn write_card(card: &Value) -> String {
    format!("{CARD}{}", BASE64URL_NOPAD.encode(card.to_string().as_bytes()))
}

pub fn read_card(card: &str) -> Value {
    let json = card.strip_prefix(CARD).and_then(|rest| BASE64URL_NOPAD.decode(rest.as_bytes()).ok());
    serde_json::from_slice(&json.expect("a card")).expect("a card's JSON")
}
