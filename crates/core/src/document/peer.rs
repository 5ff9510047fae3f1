//! Loro's peer ids, as braid uses them: every change has one of its own.
//!
//! The change that starts a generation has the generation's number as its peer id. Every other change has a large
//! one, which is made from a hash or a random number.

use loro::{PeerID, VersionVector};

/// The generation in which a new strand starts.
pub const FIRST_GENERATION: u64 = 1;

/// The peer ids below this are the numbers of generations.
const GENERATION_LIMIT: PeerID = 1 << 32;

/// The peer id for a hash or a random number.
///
/// Its top two bits are `01`. That keeps it clear of the generations, and of the largest id, which Loro reserves.
pub fn from_bits(bits: u64) -> PeerID {
    (bits >> 2) | (1 << 62)
}

/// Whether this is the peer id of a change that starts a generation.
pub fn starts_generation(peer: PeerID) -> bool {
    peer < GENERATION_LIMIT
}

/// The latest generation that has started in this version of a document, or 0 if none has.
pub fn latest_generation(version: &VersionVector) -> u64 {
    let generations = version.keys().copied().filter(|peer| starts_generation(*peer));
    generations.max().unwrap_or(0)
}
