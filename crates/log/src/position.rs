//! A point in a log.

use serde::{Deserialize, Serialize};

use crate::wire::Chain;

/// A point in a log. Equal marks mean equal logs up to there.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct LogPosition {
    pub seq: i64,
    pub chain: Chain,
}

impl Default for LogPosition {
    fn default() -> Self {
        Self { seq: 0, chain: Chain::START }
    }
}
