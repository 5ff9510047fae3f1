//! Turns the bytes of a saved file into text.

use std::io::Read;
use std::ops::Range;

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::error::{Result, UserError};

/// Drops a byte-order mark. If the mark announces UTF-16, the bytes are turned into UTF-8.
pub fn decode_by_bom(bytes: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}

/// Checks that bytes are UTF-8. A zero byte is refused too: it is the one sign of UTF-16 with no byte-order mark.
pub fn utf8(bytes: &[u8]) -> Result<&str> {
    match str::from_utf8(bytes) {
        Ok(text) if !text.contains('\0') => Ok(text),
        _ => Err(UserError::new("the text is not UTF-8").hint("save the file in the UTF-8 encoding")),
    }
}

/// The error for TOML `text` that is wrong at `span`. It names the line and does not quote it, because a settings
/// file may hold a secret.
pub fn toml_error(text: &str, span: Option<Range<usize>>, message: &str) -> UserError {
    let offset = span.map_or(0, |span| span.start);
    let text_before = text.get(..offset).unwrap_or_default();
    let line_number = text_before.matches('\n').count() + 1;
    UserError::new(format!("line {line_number}: {message}"))
}
