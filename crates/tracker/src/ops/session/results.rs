//! What every operation's result is wrapped in: [`WithWarnings`] for a query, and [`Saved`] for a mutation.

use schemars::JsonSchema;
use serde::Serialize;

/// How far a change that is saved on this machine has got.
///
/// - `Confirmed`: the relay's log has it.
/// - `Unconfirmed`: the relay was reached, but has not acknowledged it. It will be sent again.
/// - `Offline`: there is no sync server, or it could not be reached.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(description = "")]
#[expect(missing_docs, reason = "a comment on a variant would turn the schema's `enum` into a `oneOf`")]
pub enum SyncStatus {
    Confirmed,
    Unconfirmed,
    Offline,
}

/// A query's result.
#[derive(Serialize, JsonSchema)]
// `Told` is its title in the published schemas.
#[schemars(rename = "Told")]
pub struct WithWarnings<T> {
    /// The result itself. In JSON, its fields are beside `warnings`.
    #[serde(flatten)]
    #[schemars(description = "")]
    pub result: T,
    /// What the caller should know, though it did not stop the operation.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(description = "")]
    pub warnings: Vec<String>,
}

/// A mutation's result, with how far the change has got.
#[derive(Serialize, JsonSchema)]
pub struct Saved<T> {
    /// The result itself. In JSON, its fields are beside `sync` and `warnings`.
    #[serde(flatten)]
    pub result: T,
    /// Whether the relay has the change too.
    pub sync: SyncStatus,
    /// What the caller should know, though it did not stop the operation.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}
