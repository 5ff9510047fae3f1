//! The frames that a client and a relay exchange, as `spec/protocol.md` specifies them.
//!
//! A frame is a header in JSON and a body of bytes. The header is a [`Request`] from the client or a [`Reply`] from the
//! relay. [`encode_frame`] and [`decode_frame`] convert frames to and from bytes, and [`prove`] signs for access to a
//! log.

mod frame;
mod hex;
mod messages;
mod proof;

pub use frame::{FrameError, MAX_ENTRY_BYTES, SUBPROTOCOL, decode_frame, encode_frame, max_frame_bytes};
pub use hex::Hex;
pub use messages::{
    Append, AppendEffect, Chain, Closed, EntryId, Hello, LogAddress, LogStatus, Opened, RefusalCode, Refused, RelayId,
    Reply, Request,
};
pub use proof::{address_of, is_signed_by, is_valid_proof, prove};
