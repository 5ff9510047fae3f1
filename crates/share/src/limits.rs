//! The limits on what is shared, and on what is sent.

use braid_base::error::{Result, UserError};
use braid_core::Instant;
use braid_core::limits::Limit;
use serde_json::Value;

pub const MAX_TOOLS_AT_A_TIME: usize = 32;
pub const NODES_IN_AN_ACCOUNT: usize = 32;
/// A connection to a relay has room for the two logs of this many.
pub const PEERS: usize = 500;
/// How long an offer, and a request, lasts.
pub const DAY: Instant = Instant::from_hours(24);

pub const ARGUMENTS: Limit = Limit { max: 1 << 20, description: "1 MiB" };
pub const RESULT: Limit = Limit { max: 4 << 20, description: "4 MiB" };
pub const MAX_DEFINITION_SIZE: Limit = Limit { max: 128 << 10, description: "128 KiB" };
pub const MAX_SECRET_SIZE: Limit = Limit { max: 64 << 10, description: "64 KiB" };
pub const MAX_PEER_MESSAGE_SIZE: Limit = Limit { max: 8 << 20, description: "8 MiB" };
/// All that a node offers travels in one letter.
pub const OFFERED: Limit = Limit { max: 6 << 20, description: "6 MiB" };

/// Parsers stop at 128 levels, and a letter adds some of its own.
const DEEPEST: usize = 100;

pub fn check_json(limit: Limit, what: &str, value: &Value) -> Result<()> {
    fn depth(value: &Value) -> usize {
        let items = value.as_array().into_iter().flatten();
        let inner = items.chain(value.as_object().into_iter().flat_map(|object| object.values()));
        inner.map(|value| 1 + depth(value)).max().unwrap_or(0)
    }
    if depth(value) > DEEPEST {
        return Err(UserError::new(format!("{what} is nested past the limit of {DEEPEST} levels")));
    }
    limit.check(what, value.to_string().len())
}
