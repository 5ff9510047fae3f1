//! What `init` gives back.

use std::path::PathBuf;

use braid_core::{DocId, IdPrefix};
use schemars::JsonSchema;
use serde::Serialize;

use super::secret::Secret;

/// How `init` ended.
pub enum InitOutcome {
    /// The project has its `.braid.toml`.
    Written {
        /// The result as JSON.
        result: Initialised,
        /// The skein's doc id, which the door must keep out of its output.
        doc_id: DocId,
        /// Where the skein came from.
        origin: SkeinOrigin,
        /// The file.
        file: WrittenFile,
    },
    /// No file was written, because of `--print-only`. The door is to print the settings.
    PrintOnly {
        /// The result as JSON, doc id included.
        result: Initialised,
        /// The settings.
        secret: Secret,
    },
}

/// Where a project's skein came from.
pub enum SkeinOrigin {
    /// It is new.
    Created {
        /// What it is called.
        name: String,
    },
    /// The user gave its doc id.
    Joined,
    /// Its doc id came from a spare.
    Recovered,
}

/// A `.braid.toml` that has just been written.
pub struct WrittenFile {
    /// Its full path.
    pub path: PathBuf,
    /// git's exclude file, if that now lists it.
    pub excluded_by: Option<PathBuf>,
    /// Whether its skein has a sync server, from the file or from elsewhere.
    pub has_sync_server: bool,
}

/// The result of `init` as JSON.
#[derive(Default, Serialize, JsonSchema)]
#[schemars(description = "")]
pub struct Initialised {
    /// Absent when joining or recovering.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) name: Option<String>,
    /// Absent when joining or recovering.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) id_prefix: Option<IdPrefix>,
    /// Absent with `--print-only`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) config_file: Option<String>,
    /// Only with `--print-only`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) doc_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) sync_server: Option<String>,
}
