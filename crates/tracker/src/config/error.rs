//! The ways in which reading or writing the settings fails, and what the user is told to do about each.
//!
//! A settings file holds the doc id, so no message here quotes a line or a value of one.

use std::io;
use std::path::PathBuf;

use braid_base::error::{FailureKind, UserError, list_first_few};

use super::setting::PROJECT_FILE;

/// A failure to find, read or write the settings.
#[derive(Debug, thiserror::Error)]
pub enum ConfigError {
    /// No layer has a doc id.
    #[error(
        "no skein here: no doc id in BRAID_DOC_ID, or in the nearest {PROJECT_FILE} at or above {}{}{}",
        project.display(),
        as_further_clauses(clues),
        recovery.as_further_clause()
    )]
    NoSkein {
        /// The folder that the search started from.
        project: PathBuf,
        /// What was wrong with the files that were found, such as a mistyped key.
        clues: Vec<String>,
        /// What could be brought back.
        recovery: RecoveryOption,
        /// Whether the folder is in a checkout that has a remote, and so most likely has teammates.
        is_clone: bool,
    },
    /// A worktree has no settings of its own, and those of the other worktrees, in these files, disagree.
    #[error(
        "this worktree has no {PROJECT_FILE}, and the others name different skeins: {}",
        list_first_few(.0.iter().map(|file| file.display()))
    )]
    WorktreesDisagree(Vec<PathBuf>),
    /// What was given as the project's folder is not one.
    #[error("{} is not a folder", .0.display())]
    NotAFolder(PathBuf),
    /// A file or folder cannot be read, or a file is not text.
    #[error("{}: {}", path.display(), cause.message)]
    Unreadable {
        /// The file or folder.
        path: PathBuf,
        /// Why not.
        #[source]
        cause: UserError,
    },
    /// A settings file is not TOML.
    #[error("{}: {}", file.display(), cause.message)]
    NotToml {
        /// The file.
        file: PathBuf,
        /// The line's number, and what is wrong with it.
        #[source]
        cause: UserError,
    },
    /// A known key has a value that is not a string.
    #[error("{origin}: `{key}` must be text")]
    NotText {
        /// The file or table that has the key.
        origin: String,
        /// The key.
        key: String,
    },
    /// A value breaks a rule, as a mistyped doc id does.
    #[error("{origin}: {}", cause.message)]
    InvalidValue {
        /// The variable, file or table that has the value.
        origin: String,
        /// The rule's own refusal.
        #[source]
        cause: UserError,
    },
    /// The environment gives no home folder, or has a variable that cannot be read.
    #[error("{}", .0.message)]
    Environment(#[source] UserError),
    /// The table that a setting was read from is no longer in this file.
    #[error("{} has changed meanwhile", .0.display())]
    TableGone(PathBuf),
    /// A settings file cannot be replaced.
    #[error("cannot write {}: {cause}", file.display())]
    Unwritable {
        /// The file.
        file: PathBuf,
        /// Why not.
        #[source]
        cause: io::Error,
    },
    /// A spare, or a record that goes with one, cannot be written.
    #[error("cannot keep a spare of the doc id in {}: {cause}", folder.display())]
    SpareNotSaved {
        /// The folder that it belongs in.
        folder: PathBuf,
        /// Why not.
        #[source]
        cause: io::Error,
    },
}

/// What `braid init --recover` could do for a folder that has no skein.
///
/// The error's hint depends on this, so that it does not send someone who has lost a skein off to start another.
#[derive(Debug)]
pub enum RecoveryOption {
    /// The project has had a `.braid.toml`, and there is a spare of it.
    LostProjectFile {
        /// Where the file was.
        folder: String,
        /// Whether there is a file of that name there now, which has no doc id.
        is_replaced: bool,
    },
    /// This machine has stores, and one of them may be the project's.
    OtherStores,
    /// This machine has no stores.
    Nothing,
}

impl RecoveryOption {
    /// What to add to the "no skein here" message. It is empty unless the project has lost its `.braid.toml`.
    fn as_further_clause(&self) -> String {
        match self {
            Self::LostProjectFile { folder, .. } => {
                format!("; {folder} had one, which `braid init --recover` brings back")
            }
            Self::OtherStores | Self::Nothing => String::new(),
        }
    }

    fn hint(&self, is_clone: bool) -> String {
        const JOIN: &str = "if this project has a skein, ask a teammate for `braid secret` and run \
                            `braid init --join DOC_ID`; if it has none, `braid init` starts one";
        const START: &str = "run `braid init` to start a skein, or `braid init --join DOC_ID` to use one that exists";
        const RECOVER: &str = "run `braid init --recover`; plain `braid init` starts an empty skein";

        let start = if is_clone { JOIN } else { START };
        match self {
            Self::LostProjectFile { is_replaced: true, .. } => format!("move that file aside, then {RECOVER}"),
            Self::LostProjectFile { is_replaced: false, .. } => RECOVER.to_owned(),
            Self::OtherStores => format!(
                "{start}; if this project had one, \
                 `braid stores` lists what `braid init --recover STORE` can bring back"
            ),
            Self::Nothing => start.to_owned(),
        }
    }
}

/// Puts `; ` before each clause, so that the result can be added to the end of a message.
fn as_further_clauses(clauses: &[String]) -> String {
    clauses.iter().map(|clause| format!("; {clause}")).collect()
}

impl ConfigError {
    /// The next step for the user.
    fn hint(&self) -> Option<String> {
        match self {
            Self::NoSkein { recovery, is_clone, .. } => Some(recovery.hint(*is_clone)),
            Self::WorktreesDisagree(_) => Some("copy the one that you mean into this worktree".to_owned()),
            Self::NotAFolder(_) => Some("give --project the project's folder".to_owned()),
            Self::NotToml { .. } => Some("each line should read key = \"value\", with straight quotes".to_owned()),
            Self::NotText { key, .. } => Some(format!("write it as {key} = \"…\"")),
            Self::Unreadable { cause, .. } | Self::InvalidValue { cause, .. } | Self::Environment(cause) => {
                cause.hint.clone()
            }
            Self::TableGone(_) | Self::Unwritable { .. } | Self::SpareNotSaved { .. } => None,
        }
    }
}

impl From<ConfigError> for UserError {
    fn from(error: ConfigError) -> Self {
        let kind = match error {
            ConfigError::NoSkein { .. } => FailureKind::NotFound,
            _ => FailureKind::Refused,
        };
        Self { kind, hint: error.hint(), ..Self::new(error.to_string()) }
    }
}
