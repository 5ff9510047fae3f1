//! How the git transport fails.

use std::io;

use braid_base::error::UserError;
use braid_system::sqlite::DatabaseError;

/// What git says when it would have had to ask the user something, or when what it had was not accepted.
const SIGN_IN_FAILURES: [&str; 4] =
    ["terminal prompts disabled", "Authentication failed", "Permission denied (", "Host key verification failed"];

pub(super) type Result<T, E = GitError> = std::result::Result<T, E>;

/// Why an exchange with the remote failed.
#[derive(Debug, thiserror::Error)]
pub(super) enum GitError {
    #[error("cannot run git: {0}")]
    NotStarted(#[source] io::Error),
    /// git failed, and this is what it and the host said.
    #[error("{0}{advice}", advice = sign_in_advice(.0))]
    Failed(String),
    #[error("the log is in a newer layout (format {0}): upgrade braid")]
    NewerLayout(u64),
    #[error("this machine's mirror of the log was damaged, and will be fetched again")]
    MirrorDamaged,
    #[error("cannot use this machine's mirror of the log: {0}")]
    Mirror(#[source] Box<dyn std::error::Error + Send + Sync>),
}

fn sign_in_advice(words: &str) -> &'static str {
    if SIGN_IN_FAILURES.iter().any(|failure| words.contains(failure)) {
        " (braid lets git ask nothing: set up a credential helper or an ssh agent, until `git ls-remote` works unasked)"
    } else {
        ""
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
