//! Numbers that are derived from content, where a random one would differ from one replica to the next.

/// The first 8 bytes of BLAKE3's key derivation, read as a big-endian number. `purpose` is the derivation's context.
pub fn derive_number(purpose: &str, content: &[u8]) -> u64 {
    let hash = blake3::derive_key(purpose, content);
    let first_bytes = hash.first_chunk().expect("a hash has 32 bytes");
    u64::from_be_bytes(*first_bytes)
}
