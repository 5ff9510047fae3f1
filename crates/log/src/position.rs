//! How far into a log a reader has got.

use serde::{Deserialize, Serialize};

use crate::wire::Chain;

/// The point in a log just after some entry. Two logs that have the same position are equal up to there.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct LogPosition {
    /// The entry's number, or 0 at the start of the log.
    pub seq: i64,
    /// The running hash of the log's entries, up to and including that one.
    pub chain: Chain,
}

impl Default for LogPosition {
    /// The start of any log.
    fn default() -> Self {
        Self { seq: 0, chain: Chain::START }
    }
}
