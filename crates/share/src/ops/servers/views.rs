//! The results of discovering and checking a server's tools.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use crate::ops::capabilities::Missing;
use crate::ops::terms::TermsView;

/// The tools of a server's latest discovery.
#[derive(Serialize, JsonSchema)]
#[schemars(description = "")]
pub struct Tools {
    /// The id of the capability by which the server was named.
    #[schemars(description = "")]
    pub capability: String,
    /// The tools, in the server's order.
    #[schemars(description = "")]
    pub tools: Vec<ToolView>,
}

/// One discovered tool.
#[derive(Serialize, JsonSchema)]
#[schemars(description = "")]
pub struct ToolView {
    /// Its name on the server.
    #[schemars(description = "")]
    pub name: String,
    /// What the server says that it does.
    #[schemars(description = "")]
    pub description: String,
    /// The JSON schema of its arguments.
    #[schemars(description = "")]
    pub input_schema: Value,
    /// Whether it is on offer.
    #[schemars(description = "")]
    pub shared: bool,
    /// The capability that shares it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub capability: Option<String>,
    /// Whether it differs from its pin, and how.
    pub changed: bool,
    /// A unified diff from its pin, if it has changed.
    #[schemars(description = "")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub drift: Option<String>,
    /// What `--accept-changes` takes to accept this definition and no other.
    pub fingerprint: String,
    /// Its whole definition.
    #[serde(skip)]
    pub definition: Value,
    /// The terms that sharing it keeps, unless others are given.
    #[serde(skip)]
    pub terms: TermsView,
    /// Whether it was on offer once, and is not now.
    #[serde(skip)]
    pub is_withdrawn: bool,
}

impl ToolView {
    /// Text that differs if sharing the tool would publish another definition, or keep other terms.
    pub fn version(&self) -> String {
        let TermsView { access, mode, limit, .. } = &self.terms;
        format!("{} {access} {mode} {limit}", self.fingerprint)
    }
}

/// What a check of one capability found.
#[derive(Serialize, JsonSchema)]
#[schemars(description = "")]
pub struct Checked {
    /// The capability's id.
    #[schemars(description = "")]
    pub capability: String,
    /// Whether a call would run now.
    pub ready: bool,
    /// What still has to be set up.
    #[schemars(description = "")]
    pub missing: Vec<Missing>,
    /// How the tool has changed since it was pinned.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub drift: Option<String>,
    /// The fingerprint of the tool as the server now lists it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fingerprint: Option<String>,
    /// Why the server's tools could not be listed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
}
