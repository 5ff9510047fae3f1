//! The words that a strand is described in: statuses, types, edge types and priorities.
//!
//! The three vocabularies are open. A known word is accepted in any letter case
//! and with `-` and `_` mixed up; any other is kept as written.

use std::{borrow::Cow, fmt, ops::Deref, str::FromStr};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::limits;
use crate::error::{Error, Result};

macro_rules! vocabulary {
    ($name:ident, $what:literal, $known:expr, $aliases:expr) => {
        #[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
        #[serde(try_from = "String")]
        pub struct $name(Cow<'static, str>);

        impl $name {
            pub const KNOWN: &[&str] = &$known;

            /// What to tell someone who used a word that means nothing to braid.
            pub fn warning(&self) -> Option<String> {
                self.if_unknown("was kept")
            }

            /// What to tell someone whose filter has such a word, and found nothing.
            pub fn doubt(&self) -> Option<String> {
                self.if_unknown("matches nothing")
            }

            fn if_unknown(&self, effect: &str) -> Option<String> {
                (!Self::KNOWN.contains(&&*self.0)).then(|| {
                    let known = Self::KNOWN.join(", ");
                    format!("unknown {} {:?} {effect}; the known ones are {known}", $what, self.0)
                })
            }
        }

        impl FromStr for $name {
            type Err = Error;

            fn from_str(text: &str) -> Result<Self> {
                limits::NAME.check_filled(concat!("the ", $what), text)?;
                Ok(Self(spelled(text, Self::KNOWN, &$aliases)))
            }
        }

        impl TryFrom<String> for $name {
            type Error = Error;

            fn try_from(text: String) -> Result<Self> {
                text.parse()
            }
        }

        impl Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    };
}

vocabulary!(Status, "status", ["open", "in_progress", "blocked", "deferred", "closed"], [("completed", "closed")]);
vocabulary!(IssueType, "type", ["task", "bug", "feature", "epic", "chore", "docs", "question"], []);
vocabulary!(
    EdgeType,
    "edge type",
    [
        "blocks",
        "conditional-blocks",
        "waits-for",
        "parent-child",
        "related",
        "discovered-from",
        "replies-to",
        "duplicates",
        "supersedes",
        "caused-by"
    ],
    []
);

fn spelled(text: &str, known: &[&'static str], aliases: &[(&str, &'static str)]) -> Cow<'static, str> {
    let plain = |byte: u8| if matches!(byte, b'-' | b' ') { b'_' } else { byte.to_ascii_lowercase() };
    let mut spellings = known.iter().map(|word| (*word, *word)).chain(aliases.iter().copied());
    match spellings.find(|(spelling, _)| spelling.bytes().map(plain).eq(text.trim().bytes().map(plain))) {
        Some((_, word)) => Cow::Borrowed(word),
        None => Cow::Owned(text.to_owned()),
    }
}

impl Status {
    pub const OPEN: Self = Self(Cow::Borrowed("open"));
    pub const IN_PROGRESS: Self = Self(Cow::Borrowed("in_progress"));
    pub const DEFERRED: Self = Self(Cow::Borrowed("deferred"));
    pub const CLOSED: Self = Self(Cow::Borrowed("closed"));

    /// How beads marks a deleted issue. No strand has it, or its export would not import.
    pub fn is_tombstone(text: &str) -> bool {
        text.trim().eq_ignore_ascii_case("tombstone")
    }
}

impl Default for IssueType {
    fn default() -> Self {
        Self(Cow::Borrowed("task"))
    }
}

impl EdgeType {
    pub const BLOCKS: Self = Self(Cow::Borrowed("blocks"));
    pub const PARENT_CHILD: Self = Self(Cow::Borrowed("parent-child"));

    /// Whether the edge holds its strand back while the target is not closed.
    pub fn blocks(&self) -> bool {
        matches!(&*self.0, "blocks" | "conditional-blocks" | "waits-for")
    }

    /// Whether the edge can be part of a cycle.
    pub fn orders(&self) -> bool {
        self.blocks() || *self == Self::PARENT_CHILD
    }
}

/// A priority that a person or agent may set or filter by. Only an import brings others.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "i64")]
#[schemars(description = "")]
pub struct Priority(i64);

impl Priority {
    /// Reads `1` or `P1`, of any size.
    pub fn number(text: &str) -> Result<i64> {
        let text = text.trim();
        text.strip_prefix(['P', 'p']).unwrap_or(text).parse().map_err(|_| Self::refusal(format!("{text:?}")))
    }

    fn refusal(given: impl fmt::Display) -> Error {
        Error::new(format!("priority {given} is not an integer from 0 to 4")).hint("0 is critical and 4 is backlog")
    }

    pub fn get(self) -> i64 {
        self.0
    }
}

impl Default for Priority {
    fn default() -> Self {
        Self(2)
    }
}

impl TryFrom<i64> for Priority {
    type Error = Error;

    fn try_from(number: i64) -> Result<Self> {
        if (0..=4).contains(&number) { Ok(Self(number)) } else { Err(Self::refusal(number)) }
    }
}

impl FromStr for Priority {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::number(text)?.try_into()
    }
}
