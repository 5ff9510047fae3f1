//! Lower-case hex, in which the relay protocol and the sharing protocol write keys, ids and signatures.

use data_encoding::HEXLOWER;
use serde_json::Value;

/// `bytes` in hex.
pub fn encode(bytes: &[u8]) -> String {
    HEXLOWER.encode(bytes)
}

/// `N` random bytes in hex.
pub fn random<const N: usize>() -> String {
    encode(&rand::random::<[u8; N]>())
}

/// The bytes of a JSON string in hex.
pub fn decode(value: &Value) -> Vec<u8> {
    let bytes = value.as_str().and_then(|text| HEXLOWER.decode(text.as_bytes()).ok());
    bytes.unwrap_or_else(|| panic!("{value} is not hex"))
}

/// The bytes of a JSON string in hex, of which there must be `N`.
pub fn decode_array<const N: usize>(value: &Value) -> [u8; N] {
    decode(value).try_into().unwrap_or_else(|_| panic!("{value} is not {N} bytes in hex"))
}
