//! The [`Record`] of what `braid setup` has done to a project, from which `--remove` knows what is braid's.
//!
//! It is kept in the user's state folder, so a teammate's clone has none. `spec/hosts.md` gives its format.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::edit::Addition;

/// Paths are relative to the project's root, unless they are outside it.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Record {
    /// Each host that has been written or removed here, and whether `files` accounts for its hook.
    pub hosts: BTreeMap<String, bool>,
    pub files: BTreeMap<String, FileRecord>,
    /// The folders that braid made.
    pub folders: BTreeSet<String>,
}

/// What braid has done to one file.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct FileRecord {
    /// Whether the file would be there without braid.
    pub existed: bool,
    /// What braid added to a settings file, in order. A block needs no list, since it has its marks.
    pub additions: Vec<Addition>,
    /// Kept only if undoing braid's part does not give the file back exactly, as when adding to it changed its layout.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub original: Option<Original>,
}

/// A file as it was before braid changed it.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Original {
    /// The text that undoing braid's part gives, for as long as nobody edits the rest.
    pub undone: String,
    /// The file's bytes, in base64.
    pub bytes: String,
}
