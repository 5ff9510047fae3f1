//! A frame as `spec/protocol.md` describes it: a line of JSON, and then any bytes.

use std::ops::Index;

use data_encoding::HEXLOWER;
use serde_json::Value;

/// A message to or from a relay, or the plaintext of an entry. `frame["key"]` reads a key of its header.
#[derive(Debug, PartialEq)]
pub struct Frame {
    pub header: Value,
    pub body: Vec<u8>,
}

impl Frame {
    pub fn encode(header: &Value, body: &[u8]) -> Vec<u8> {
        [format!("{header}\n").as_bytes(), body].concat()
    }

    pub fn decode(bytes: &[u8]) -> Self {
        let newline = bytes.iter().position(|&byte| byte == b'\n').unwrap();
        let header = serde_json::from_slice(&bytes[..newline]).unwrap();
        Self { header, body: bytes[newline + 1..].to_vec() }
    }

    /// Checks that the header has each key of `expected`, with the same value. It may have other keys too.
    #[track_caller]
    pub fn assert_has(&self, expected: Value) {
        for (key, value) in expected.as_object().unwrap() {
            assert_eq!(&self.header[key], value, "`{key}` in {}", self.header);
        }
    }
}

impl Index<&str> for Frame {
    type Output = Value;

    fn index(&self, key: &str) -> &Value {
        &self.header[key]
    }
}

/// Bytes as a header holds them.
pub fn hex(bytes: &[u8]) -> String {
    HEXLOWER.encode(bytes)
}

/// The bytes that a value in a header stands for.
pub fn from_hex(value: &Value) -> Vec<u8> {
    HEXLOWER.decode(value.as_str().unwrap().as_bytes()).unwrap()
}
