//! The result of sharing tools.

use std::collections::BTreeMap;

use braid_base::error::list_first_few;
use schemars::JsonSchema;
use serde::Serialize;

use crate::ops::terms::TermsView;

/// The tools that one command shared.
#[derive(Serialize, JsonSchema)]
#[schemars(description = "")]
pub struct Shared {
    /// Each tool, in the order in which it was asked for.
    #[schemars(description = "")]
    pub shared: Vec<SharedTool>,
    /// Whether the tools could not be published again, and only had their terms tightened.
    #[serde(skip)]
    pub is_only_tightened: bool,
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
    /// The terms on which it is offered.
    #[serde(skip)]
    pub terms: TermsView,
}

impl SharedTool {
    /// A clause for each set of terms among these tools, that names the tools and says who may call them.
    pub fn audiences(tools: &[Self]) -> Vec<String> {
        let mut names_by_terms: BTreeMap<String, Vec<&str>> = BTreeMap::new();
        for tool in tools {
            names_by_terms.entry(tool.terms.to_string()).or_default().push(&tool.tool);
        }
        names_by_terms.into_iter().map(|(terms, names)| format!("{}: for {terms}", list_first_few(names))).collect()
    }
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
