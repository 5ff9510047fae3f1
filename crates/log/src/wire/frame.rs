//! The layout of a frame: one line of JSON, then a body. An entry's plaintext is laid out in the same way.

use braid_base::error::UserError;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// The WebSocket subprotocol, which names the version of the protocol.
pub const SUBPROTOCOL: &str = "braid.1";

/// No relay takes a larger entry, so no client need be ready for one.
pub const MAX_ENTRY_BYTES: usize = 8 << 20;

/// The longest line of JSON, not counting its newline.
const MAX_HEADER_BYTES: usize = 4 << 10;

/// Why some bytes are not a frame.
#[derive(Debug, thiserror::Error)]
pub enum FrameError {
    /// There is no newline where the header should have ended.
    #[error("a frame must start with a line of JSON of at most 4 KiB")]
    NoHeader,
    /// The header is not JSON, or not of the expected shape.
    #[error(transparent)]
    BadHeader(#[from] serde_json::Error),
}

impl From<FrameError> for UserError {
    fn from(error: FrameError) -> Self {
        Self::new(error.to_string())
    }
}

/// The size of the largest frame whose body has at most `max_body_bytes`.
pub fn max_frame_bytes(max_body_bytes: usize) -> usize {
    max_body_bytes.saturating_add(MAX_HEADER_BYTES + 1)
}

/// Joins a header and a body into a frame.
pub fn encode_frame(header: &impl Serialize, body: &[u8]) -> Vec<u8> {
    let json = serde_json::to_vec(header).expect("a header's keys are all strings");
    [json.as_slice(), b"\n", body].concat()
}

/// Splits a frame into its header and its body.
pub fn decode_frame<Header: DeserializeOwned>(frame: &[u8]) -> Result<(Header, &[u8]), FrameError> {
    let newline = frame.iter().take(MAX_HEADER_BYTES + 1).position(|&byte| byte == b'\n');
    let Some(newline) = newline else {
        return Err(FrameError::NoHeader);
    };

    let header = serde_json::from_slice(&frame[..newline])?;
    let body = &frame[newline + 1..];
    Ok((header, body))
}
