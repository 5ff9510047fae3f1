//! The words that a strand is described in: statuses, types, edge types and priorities.
//!
//! The three vocabularies are open. A known word is accepted in any letter case
//! and with `-` and `_` mixed up; any other is kept as written.
//!
//! A stored word is read in the same way, and every replica must read it alike. So the
//! *synonyms*, which released replicas keep as written, apply only to new input.

use std::borrow::Cow;
use std::fmt;
use std::ops::Deref;
use std::str::FromStr;

use braid_base::error::{Result, UserError};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::limits;

macro_rules! vocabulary {
    ($name:ident, $what:literal, $known:expr, $aliases:expr, synonyms: $synonyms:expr, near_misses: $near_misses:expr) => {
        #[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
        #[serde(try_from = "String")]
        pub struct $name(Cow<'static, str>);

        impl $name {
            pub const KNOWN: &[&str] = &$known;

            /// The known word that this one plainly means, or else this one.
            pub fn resolve_synonym(&self) -> Self {
                look_up(&self.0, $synonyms).map_or_else(|| self.clone(), |word| Self(Cow::Borrowed(word)))
            }

            /// What to tell someone who used a word that means nothing to braid.
            pub fn warning_if_unknown(&self) -> Option<String> {
                self.if_unknown(Self::IF_KEPT)
            }

            /// What to tell someone whose filter has such a word, and found nothing.
            pub fn filter_warning_if_unknown(&self) -> Option<String> {
                self.if_unknown("matches nothing")
            }

            fn if_unknown(&self, effect: &str) -> Option<String> {
                if Self::KNOWN.contains(&&*self.0) {
                    return None;
                }
                let nearest = look_up(&self.0, $synonyms).or_else(|| look_up(&self.0, $near_misses));
                let advice = nearest.map(|word| format!(" (braid's word is {word})")).unwrap_or_default();
                let known = Self::KNOWN.join(", ");
                Some(format!("unknown {} {:?}{advice} {effect}; the known ones are {known}", $what, self.0))
            }
        }

        impl FromStr for $name {
            type Err = UserError;

            fn from_str(text: &str) -> Result<Self> {
                limits::NAME.check_not_blank(concat!("the ", $what), text)?;
                Ok(Self(spelled(text, Self::KNOWN, &$aliases)))
            }
        }

        impl TryFrom<String> for $name {
            type Error = UserError;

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

vocabulary!(
    Status,
    "status",
    ["open", "in_progress", "blocked", "deferred", "closed"],
    [("completed", "closed")],
    synonyms: [
        ("done", "closed"),
        ("close", "closed"),
        ("complete", "closed"),
        ("finished", "closed"),
        ("inprogress", "in_progress"),
    ],
    // Some teams have a status of their own by one of these names.
    near_misses: [
        ("resolved", "closed"),
        ("fixed", "closed"),
        ("cancelled", "closed"),
        ("canceled", "closed"),
        ("wontfix", "closed"),
        ("todo", "open"),
        ("to_do", "open"),
        ("new", "open"),
        ("ready", "open"),
        ("pending", "open"),
        ("reopened", "open"),
        ("doing", "in_progress"),
        ("started", "in_progress"),
        ("wip", "in_progress"),
        ("hooked", "in_progress"),
        ("on_hold", "deferred"),
    ]
);
vocabulary!(
    IssueType,
    "type",
    ["task", "bug", "feature", "epic", "chore", "docs", "question"],
    [],
    synonyms: [],
    near_misses: [("enhancement", "feature"), ("feat", "feature"), ("doc", "docs"), ("documentation", "docs")]
);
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
    [],
    // An edge reads "this strand is … the target", so each of these has one meaning.
    synonyms: [("blocked-by", "blocks"), ("blockedby", "blocks"), ("depends-on", "blocks"), ("child-of", "parent-child")],
    near_misses: [
        ("needs", "blocks"),
        ("requires", "blocks"),
        ("depends", "blocks"),
        ("block", "blocks"),
        ("parent", "parent-child"),
        ("relates-to", "related"),
        ("duplicate", "duplicates"),
    ]
);

fn spelled(text: &str, known: &[&'static str], aliases: &[(&'static str, &'static str)]) -> Cow<'static, str> {
    let spellings = known.iter().map(|word| (*word, *word)).chain(aliases.iter().copied());
    look_up(text, spellings).map_or_else(|| Cow::Owned(text.to_owned()), Cow::Borrowed)
}

/// The word for a text, in a table of spellings and their words.
fn look_up(text: &str, table: impl IntoIterator<Item = (&'static str, &'static str)>) -> Option<&'static str> {
    let plain = |byte: u8| if matches!(byte, b'-' | b' ') { b'_' } else { byte.to_ascii_lowercase() };
    let is_match = |spelling: &str| spelling.bytes().map(plain).eq(text.trim().bytes().map(plain));
    table.into_iter().find(|(spelling, _)| is_match(spelling)).map(|(_, word)| word)
}

impl Status {
    const IF_KEPT: &str = "was kept: such a strand is never ready, and still blocks others";

    pub const OPEN: Self = Self(Cow::Borrowed("open"));
    pub const IN_PROGRESS: Self = Self(Cow::Borrowed("in_progress"));
    pub const BLOCKED: Self = Self(Cow::Borrowed("blocked"));
    pub const DEFERRED: Self = Self(Cow::Borrowed("deferred"));
    pub const CLOSED: Self = Self(Cow::Borrowed("closed"));

    /// How beads marks a deleted issue. No strand has it, or its export would not import.
    pub fn is_tombstone(text: &str) -> bool {
        text.trim().eq_ignore_ascii_case("tombstone")
    }
}

impl IssueType {
    const IF_KEPT: &str = "was kept";

    /// Whether beads uses the type for something other than work.
    pub fn is_no_work_in_beads(&self) -> bool {
        matches!(&*self.0, "gate" | "molecule" | "message" | "agent" | "event")
    }
}

impl Default for IssueType {
    fn default() -> Self {
        Self(Cow::Borrowed("task"))
    }
}

impl EdgeType {
    const IF_KEPT: &str = "was kept, and blocks nothing";

    pub const BLOCKS: Self = Self(Cow::Borrowed("blocks"));
    pub const PARENT_CHILD: Self = Self(Cow::Borrowed("parent-child"));
    pub const WAITS_FOR: Self = Self(Cow::Borrowed("waits-for"));

    /// Whether the edge holds its strand back while the target is not closed.
    pub fn blocks(&self) -> bool {
        matches!(&*self.0, "blocks" | "conditional-blocks" | "waits-for")
    }

    /// Whether the edge can be part of a cycle.
    pub fn is_ordering(&self) -> bool {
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
    pub fn parse_number(text: &str) -> Result<i64> {
        let text = text.trim();
        text.strip_prefix(['P', 'p']).unwrap_or(text).parse().map_err(|_| Self::refusal(format!("{text:?}")))
    }

    fn refusal(given: impl fmt::Display) -> UserError {
        UserError::new(format!("priority {given} is not an integer from 0 to 4")).hint("0 is critical and 4 is backlog")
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
    type Error = UserError;

    fn try_from(number: i64) -> Result<Self> {
        if (0..=4).contains(&number) { Ok(Self(number)) } else { Err(Self::refusal(number)) }
    }
}

impl FromStr for Priority {
    type Err = UserError;

    fn from_str(text: &str) -> Result<Self> {
        Self::parse_number(text)?.try_into()
    }
}
