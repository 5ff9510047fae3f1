//! The text of a cursor: a checksum and the position of the last record given, in base64.
//!
//! A cursor holds a position in the sort order, and not a count. So writes between two pages neither repeat nor skip
//! the strands that they did not move.

use braid_base::error::{Result, UserError};
use data_encoding::BASE64URL_NOPAD;

use crate::store::Selection;

const CHECKSUM_BYTES: usize = 3;

/// The cursor for going on after `position`. Its checksum catches one that was mangled, or is from another sort order.
pub(super) fn encode(position: &[u8], selection: &Selection) -> String {
    let hash = blake3::hash(&[selection.order_name().as_bytes(), position].concat());
    let checksum = &hash.as_bytes()[..CHECKSUM_BYTES];
    BASE64URL_NOPAD.encode(&[checksum, position].concat())
}

/// The position in a cursor, if [`encode`] made it for a selection in the same order.
pub(super) fn decode(cursor: &str, selection: &Selection) -> Result<Vec<u8>> {
    if let Ok(bytes) = BASE64URL_NOPAD.decode(cursor.as_bytes())
        && let Some(position) = bytes.get(CHECKSUM_BYTES..)
        && encode(position, selection) == cursor
    {
        return Ok(position.to_vec());
    }
    Err(foreign_cursor_error())
}

pub(crate) fn foreign_cursor_error() -> UserError {
    UserError::new("the `cursor` is not one that this listing gave out")
        .hint("pass next_cursor unchanged, or leave it out to start again")
}
