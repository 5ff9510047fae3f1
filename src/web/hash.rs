//! A short stand-in for what a page shows, by which the server can tell that it has changed.

use std::hash::{DefaultHasher, Hash, Hasher};

/// A hash in hex. It guards against accidents only, so a tool's definition has a fingerprint instead.
pub(super) fn short_hash(value: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    format!("{:x}", hasher.finish())
}
