//! A strand's [`IssueType`].

use std::borrow::Cow;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::word::{Vocabulary, impl_word};

const ISSUE_TYPES: Vocabulary = Vocabulary {
    name: "type",
    name_with_article: "the type",
    known: &["task", "bug", "feature", "epic", "chore", "docs", "question"],
    aliases: &[],
    synonyms: &[],
    near_misses: &[("enhancement", "feature"), ("feat", "feature"), ("doc", "docs"), ("documentation", "docs")],
    effect_if_kept: "was kept",
};

/// The kind of work that a strand is, such as `bug`. The default is `task`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(description = "")]
pub struct IssueType(Cow<'static, str>);

impl_word!(IssueType, ISSUE_TYPES);

impl IssueType {
    /// The type of a memory. It is no known word, since stored strands of the type `Memory` must keep their spelling.
    pub const MEMORY: Self = Self(Cow::Borrowed("memory"));

    /// Whether beads uses the type for something other than work, and so never lists it as ready.
    pub fn is_no_work_in_beads(&self) -> bool {
        matches!(&*self.0, "gate" | "molecule" | "message" | "agent" | "event")
    }
}

impl Default for IssueType {
    fn default() -> Self {
        Self(Cow::Borrowed("task"))
    }
}
