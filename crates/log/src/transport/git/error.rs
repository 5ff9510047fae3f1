//! How the git transport fails.

use std::io;

use braid_base::error::UserError;
use braid_system::sqlite::DatabaseError;

/// What git says when it would have had to ask the user something, or when what it had was not accepted.
const SIGN_IN_FAILURES: [&str; 4] =
    ["terminal prompts disabled", "Authentication failed", "Permission denied (", "Host key verification failed"];

/// What it says, in a push and in a fetch, to a remote that names its objects by another hash.
const HASH_MISMATCHES: [&str; 2] = ["repository's hash algorithm", "mismatched algorithms"];

pub(super) type Result<T, E = GitError> = std::result::Result<T, E>;

/// Why an exchange with the remote failed.
#[derive(Debug, thiserror::Error)]
pub(super) enum GitError {
    #[error("cannot run git: {0}")]
    NotStarted(#[source] io::Error),
    /// git failed, and this is what it and the host said.
    #[error("{0}{advice}", advice = advice_on(.0).map(|advice| format!(" ({advice})")).unwrap_or_default())]
    Failed(String),
    #[error("the log is in a newer layout (format {0}): upgrade braid")]
    NewerLayout(u64),
    #[error("this machine's mirror of the log was damaged, and will be fetched again")]
    MirrorDamaged,
    #[error("cannot use this machine's mirror of the log: {0}")]
    Mirror(#[source] Box<dyn std::error::Error + Send + Sync>),
}

/// What to do about the failures whose cause is plain from git's words.
pub(super) fn advice_on(words: &str) -> Option<&'static str> {
    let has_any = |phrases: &[&str]| phrases.iter().any(|phrase| words.contains(phrase));
    if has_any(&SIGN_IN_FAILURES) {
        Some(
            "braid lets git ask nothing: set up a credential helper or an ssh agent, until `git ls-remote` works unasked",
        )
    } else if has_any(&HASH_MISMATCHES) {
        Some("a SHA-256 repository must be given by its name as a remote, in a SHA-256 checkout")
    } else {
        None
    }
}

impl From<io::Error> for GitError {
    fn from(error: io::Error) -> Self {
        Self::Mirror(error.into())
    }
}

impl From<UserError> for GitError {
    fn from(error: UserError) -> Self {
        Self::Mirror(error.message.into())
    }
}

impl From<DatabaseError> for GitError {
    fn from(error: DatabaseError) -> Self {
        match error {
            DatabaseError::Damaged(_) => Self::MirrorDamaged,
            other => Self::Mirror(other.into()),
        }
    }
}

impl From<rusqlite::Error> for GitError {
    fn from(error: rusqlite::Error) -> Self {
        DatabaseError::from(error).into()
    }
}
