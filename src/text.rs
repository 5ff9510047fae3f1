//! Bytes into text, for every file that a person may have saved.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::error::{Error, Result};

/// Drops a byte-order mark, and turns the UTF-16 that one announces into UTF-8.
pub fn decoded(bytes: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}

/// UTF-16 with no byte-order mark can pass for UTF-8, but for its zero bytes.
pub fn utf8(bytes: &[u8]) -> Result<&str> {
    let text = str::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
    text.ok_or_else(|| Error::new("the text is not UTF-8").hint("save the file in the UTF-8 encoding"))
}

/// Names the line, and does not quote it: a settings file may hold a secret.
pub fn toml_error(text: &str, span: Option<std::ops::Range<usize>>, message: &str) -> Error {
    let before = span.and_then(|span| text.get(..span.start)).unwrap_or_default();
    Error::new(format!("line {}: {message}", before.matches('\n').count() + 1))
}

pub fn read_file(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    decoded(File::open(path)?).read_to_end(&mut bytes)?;
    Ok(utf8(&bytes)?.to_owned())
}
