//! The result of sharing tools.

use schemars::JsonSchema;
use serde::Serialize;

/// The tools that one command shared.
#[derive(Serialize, JsonSchema)]
#[schemars(description = "")]
pub struct Shared {
    /// Each tool, in the order in which it was asked for.
    #[schemars(description = "")]
    pub shared: Vec<SharedTool>,
}

/// One tool that is now on offer.
#[derive(Serialize, JsonSchema)]
#[schemars(description = "")]
pub struct SharedTool {
    /// Its name on the server.
    #[schemars(description = "")]
    pub tool: String,
    /// The id of the capability that offers it.
    #[schemars(description = "")]
    pub capability: String,
    /// What sharing it did.
    #[schemars(description = "")]
    pub outcome: Effect,
}

/// What sharing a tool did.
#[derive(Clone, Copy, PartialEq, Serialize, JsonSchema)]
#[schemars(description = "")]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "a doc comment on a variant would change the JSON schema")]
pub enum Effect {
    // It was not on offer, and now is.
    Published,
    // It was on offer already, and its capability has kept its id.
    Updated,
    // A descriptor's capability has been replaced by a new one that has the tool's schema.
    Republished,
}
