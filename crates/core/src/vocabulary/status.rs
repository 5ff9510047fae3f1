//! A strand's [`Status`].

use std::borrow::Cow;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::word::{Vocabulary, impl_word};

const STATUSES: Vocabulary = Vocabulary {
    name: "status",
    name_with_article: "the status",
    known: &["open", "in_progress", "blocked", "deferred", "closed"],
    aliases: &[("completed", "closed")],
    synonyms: &[
        ("done", "closed"),
        ("close", "closed"),
        ("complete", "closed"),
        ("finished", "closed"),
        ("inprogress", "in_progress"),
    ],
    // These are no synonyms, because some teams have a status of their own by one of these names.
    near_misses: &[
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
    ],
    effect_if_kept: "was kept: such a strand is never ready, and still blocks others",
};

/// Where a strand stands: one of the constants here, or any other word.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(description = "")]
pub struct Status(Cow<'static, str>);

impl_word!(Status, STATUSES);

impl Status {
    /// It is waiting to be worked on.
    pub const OPEN: Self = Self(Cow::Borrowed("open"));
    /// Someone is working on it.
    pub const IN_PROGRESS: Self = Self(Cow::Borrowed("in_progress"));
    /// Someone has marked it as held up. An edge that blocks a strand does not set this.
    pub const BLOCKED: Self = Self(Cow::Borrowed("blocked"));
    /// It is put off, until a time or until someone wakes it.
    pub const DEFERRED: Self = Self(Cow::Borrowed("deferred"));
    /// It is finished or given up. This is the only status in which a strand blocks nothing.
    pub const CLOSED: Self = Self(Cow::Borrowed("closed"));

    /// Whether `text` is the status with which beads marks a deleted issue. No strand may have it, since an import
    /// would skip that strand's line of an export.
    pub fn is_tombstone(text: &str) -> bool {
        text.trim().eq_ignore_ascii_case("tombstone")
    }
}
