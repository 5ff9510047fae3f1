//! An edge's [`EdgeType`].

use std::borrow::Cow;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::word::{Vocabulary, impl_word};

const EDGE_TYPES: Vocabulary = Vocabulary {
    name: "edge type",
    name_with_article: "the edge type",
    known: &[
        "blocks",
        "conditional-blocks",
        "waits-for",
        "parent-child",
        "related",
        "discovered-from",
        "replies-to",
        "duplicates",
        "supersedes",
        "caused-by",
    ],
    aliases: &[],
    // An edge reads "this strand is … the target", so none of these leaves its direction in doubt.
    synonyms: &[
        ("blocked-by", "blocks"),
        ("blockedby", "blocks"),
        ("depends-on", "blocks"),
        ("child-of", "parent-child"),
    ],
    near_misses: &[
        ("needs", "blocks"),
        ("requires", "blocks"),
        ("depends", "blocks"),
        ("block", "blocks"),
        ("parent", "parent-child"),
        ("relates-to", "related"),
        ("duplicate", "duplicates"),
    ],
    effect_if_kept: "was kept, and blocks nothing",
};

/// What an edge means. Most types only inform the reader, and have no effect on what is ready.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(description = "")]
pub struct EdgeType(Cow<'static, str>);

impl_word!(EdgeType, EDGE_TYPES);

impl EdgeType {
    /// The target must be closed before the strand is ready.
    pub const BLOCKS: Self = Self(Cow::Borrowed("blocks"));
    /// The target is the strand's parent.
    pub const PARENT_CHILD: Self = Self(Cow::Borrowed("parent-child"));
    /// In braid this means the same as [`EdgeType::BLOCKS`]. In beads it waits for the target's children.
    pub const WAITS_FOR: Self = Self(Cow::Borrowed("waits-for"));

    /// Whether the edge holds its strand back while the target is not closed.
    pub fn blocks(&self) -> bool {
        matches!(&*self.0, "blocks" | "conditional-blocks" | "waits-for")
    }
}
