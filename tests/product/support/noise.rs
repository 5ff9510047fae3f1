//! Strands that make an upload large.

use serde_json::{Value, json};

use super::frame::hex;

/// A strand whose notes hold this many random bytes, and so do not compress below that.
pub fn incompressible_strand(number: usize, bytes: usize) -> Value {
    let mut noise = vec![0_u8; bytes];
    rand::fill(&mut noise[..]);
    json!({"id": format!("s{number}"), "title": "t", "notes": hex(&noise)})
}
