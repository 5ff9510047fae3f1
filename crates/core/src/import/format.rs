//! The [`Format`]s that an import reads, and the [`ReadOptions`] that it reads them with.

use std::fmt;

use braid_base::error::UserError;
use schemars::JsonSchema;
use serde::Serialize;

use crate::IdPrefix;

/// What to tell someone whose file is in none of the formats.
pub const KNOWN_FORMATS: &str = "braid reads JSONL from braid or beads, a JSON array of such records, the JSON of \
    `gh issue list` (GitHub), Task Master's tasks.json, and a Backlog.md folder";

/// The kind of file that an import has read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "doc comments on the variants would turn the schema's `enum` into a `oneOf`")]
pub enum Format {
    #[default]
    Jsonl,
    JsonArray,
    Github,
    TaskMaster,
    BacklogMd,
}

impl Format {
    /// Whether the tracker numbers its issues from 1 in every project, so that their ids need a prefix.
    pub fn needs_prefix(self) -> bool {
        !matches!(self, Self::Jsonl | Self::JsonArray)
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Jsonl => "JSONL from braid or beads",
            Self::JsonArray => "a JSON array of records",
            Self::Github => "GitHub issues",
            Self::TaskMaster => "Task Master tasks",
            Self::BacklogMd => "Backlog.md tasks",
        })
    }
}

/// The caller's own check of some text, which may refuse it.
pub(super) type TextCheck<'a> = &'a (dyn Fn(&str) -> Result<(), UserError> + Sync);

/// How to read a file.
#[derive(Clone, Copy)]
pub struct ReadOptions<'a> {
    /// What the ids start with, in a format that [needs that](Format::needs_prefix). Each has a default.
    pub prefix: Option<&'a IdPrefix>,
    /// It is called with the text as the file has it, and then with the line that would be stored for each strand.
    pub check_text: TextCheck<'a>,
}

impl Default for ReadOptions<'_> {
    fn default() -> Self {
        Self { prefix: None, check_text: &|_text| Ok(()) }
    }
}

impl ReadOptions<'_> {
    pub(super) fn prefix_or(&self, default: &str) -> String {
        self.prefix.map_or_else(|| default.to_owned(), IdPrefix::to_string)
    }
}
