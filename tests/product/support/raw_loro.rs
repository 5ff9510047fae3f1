//! Reaches into Loro's documents and bytes, as braid's own types do not allow.

use loro::{LoroDoc, LoroMap};
use xxhash_rust::xxh32::xxh32;

/// Where a Loro update has its checksum, which covers everything after it.
pub const LORO_CHECKSUM: std::ops::Range<usize> = 16..20;
const CHECKSUM_SEED: u32 = u32::from_le_bytes(*b"LORO");

/// Corrects the checksum of an update or a snapshot that has been altered.
pub fn with_loro_checksum(mut bytes: Vec<u8>) -> Vec<u8> {
    let checksum = xxh32(&bytes[LORO_CHECKSUM.end..], CHECKSUM_SEED);
    bytes[LORO_CHECKSUM].copy_from_slice(&checksum.to_le_bytes());
    bytes
}

/// The record of a strand's first generation.
pub fn record_of(document: &LoroDoc) -> LoroMap {
    document.get_map("strand").get("1").unwrap().into_container().unwrap().into_map().unwrap()
}
