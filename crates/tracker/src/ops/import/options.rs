//! What an import is told to do, and what it reports.

use std::collections::BTreeMap;

use braid_core::import::Format;
use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How an import treats the skein.
#[derive(Args, Clone, Deserialize, JsonSchema)]
pub struct ImportOptions {
    /// Leave alone what is newer here, or deleted here
    #[arg(long)]
    #[serde(default)]
    pub keep_newer: bool,
    /// Start the ids with this, for GitHub, Task Master or Backlog.md; give each project its own
    #[arg(long)]
    pub prefix: Option<String>,
    /// Import even if the file seems to be another project's
    #[arg(long)]
    #[serde(default)]
    pub overwrite: bool,
    /// Report what would happen, and write nothing
    #[arg(long)]
    #[serde(default)]
    pub dry_run: bool,
}

/// What an import did, or in a dry run would have done.
#[derive(Default, Serialize, JsonSchema)]
pub struct Imported {
    /// What kind of file it was.
    pub format: Format,
    /// The sum of `new`, `changed` and `unchanged`.
    pub imported: usize,
    /// Tombstones.
    pub skipped: usize,
    /// Lines, items or files that are no issue.
    pub ignored: usize,
    /// Strands that the skein did not have, or had deleted.
    pub new: usize,
    /// Strands that the file overwrote.
    pub changed: usize,
    /// Strands that were already as the file has them.
    pub unchanged: usize,
    /// Strands that `keep_newer` left alone.
    pub kept: usize,
    /// How often each field that has no place in a strand held a value.
    pub dropped_fields: BTreeMap<String, usize>,
    /// Whether nothing was written.
    pub dry_run: bool,
}
