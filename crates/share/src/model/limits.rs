//! The limits on what is shared, and on what is sent.

use braid_base::error::UserError;
use braid_core::limits::Limit;
use jiff::SignedDuration;
use serde_json::Value;

/// The most tools that one command may share.
pub const MAX_TOOLS_AT_A_TIME: usize = 32;
/// The most nodes that a roster may list.
pub(crate) const MAX_NODES_IN_ACCOUNT: usize = 32;
/// The most other nodes that a node may know. A connection to a relay has room for the two logs of each.
pub(crate) const MAX_PEERS: usize = 500;

/// How long an offer lasts unless it is renewed.
pub(crate) const OFFER_LIFETIME: SignedDuration = SignedDuration::from_hours(24);
/// How old an offer gets before a running daemon renews it.
pub(crate) const RENEWAL_AGE: SignedDuration = SignedDuration::from_hours(1);
/// How long a request may wait to be run.
pub(crate) const REQUEST_LIFETIME: SignedDuration = SignedDuration::from_hours(24);

/// The limit on a tool's definition, description or input schema, and on a descriptor.
pub const MAX_DEFINITION_SIZE: Limit = Limit { max: 128 << 10, description: "128 KiB" };
/// The limit on the value of one secret.
pub const MAX_SECRET_SIZE: Limit = Limit { max: 64 << 10, description: "64 KiB" };
/// The limit on one message between nodes.
pub const MAX_PEER_MESSAGE_SIZE: Limit = Limit { max: 8 << 20, description: "8 MiB" };
/// The limit on all that a node offers, which has to fit in one message.
pub(crate) const MAX_OFFERED_SIZE: Limit = Limit { max: 6 << 20, description: "6 MiB" };
/// The limit on the result of a call.
pub(crate) const MAX_RESULT_SIZE: Limit = Limit { max: 4 << 20, description: "4 MiB" };
/// The limit on the arguments of a call.
const MAX_ARGUMENTS_SIZE: Limit = Limit { max: 1 << 20, description: "1 MiB" };

/// JSON parsers stop at 128 levels, and a message adds some levels of its own around a value.
const MAX_JSON_DEPTH: usize = 100;

/// Why a value is outside its limits.
#[derive(Debug, thiserror::Error)]
pub(crate) enum LimitError {
    #[error("{what} is nested past the limit of {MAX_JSON_DEPTH} levels")]
    TooDeep { what: String },
    /// The value is too large, or is blank. The message comes from `braid_core`, so all of braid words it alike.
    #[error("{}", .0.message)]
    WrongSize(#[source] UserError),
}

impl LimitError {
    /// Wraps the failure of one of [`Limit`]'s checks.
    pub(crate) fn wrong_size(error: impl Into<UserError>) -> Self {
        Self::WrongSize(error.into())
    }
}

impl From<LimitError> for UserError {
    fn from(error: LimitError) -> Self {
        match error {
            LimitError::WrongSize(error) => error,
            LimitError::TooDeep { .. } => Self::new(error.to_string()),
        }
    }
}

/// Checks the depth and size of a call's arguments.
pub(crate) fn check_arguments(arguments: &Value) -> Result<(), LimitError> {
    check_json(MAX_ARGUMENTS_SIZE, "the JSON of the arguments", arguments)
}

/// Checks a value's depth, and its size as compact JSON. `what` names it in the error.
pub(crate) fn check_json(limit: Limit, what: &str, value: &Value) -> Result<(), LimitError> {
    if depth(value) > MAX_JSON_DEPTH {
        return Err(LimitError::TooDeep { what: what.to_owned() });
    }
    let size = value.to_string().len();
    limit.check(what, size).map_err(LimitError::wrong_size)
}

/// How many arrays and objects lie around the most deeply nested value.
fn depth(value: &Value) -> usize {
    let deepest_child = match value {
        Value::Array(items) => items.iter().map(depth).max(),
        Value::Object(members) => members.values().map(depth).max(),
        _ => None,
    };
    match deepest_child {
        Some(child_depth) => child_depth + 1,
        None => 0,
    }
}
