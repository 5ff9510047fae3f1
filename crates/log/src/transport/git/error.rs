//! How the git transport fails.

use std::io;

use braid_base::error::UserError;
use braid_system::sqlite::DatabaseError;

/// The failures whose cause is plain from git's words, each with what to do about it.
const ADVICE: [(&[&str], &str); 5] = [
    (
        &["terminal prompts disabled", "Authentication failed", "Permission denied ("],
        "braid lets git ask nothing: set up a credential helper or an ssh agent, until `git ls-remote` works unasked",
    ),
    (
        &["Host key verification failed"],
        "braid lets git ask nothing: run `git ls-remote` once, to put the host's key in known_hosts",
    ),
    (
        &["repository's hash algorithm", "mismatched algorithms"],
        "a SHA-256 repository must be given by its name as a remote, in a SHA-256 checkout",
    ),
    (&["HTTP 413", "exceeds maximum allowed size"], "have the host take pushes of 20 MB, then run `braid sync`"),
    (&[".lock': File exists"], "if nobody is pushing, have that file deleted, then run `braid sync`"),
];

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

/// What to do about a failure, if git's words show that.
pub(super) fn advice_on(words: &str) -> Option<&'static str> {
    let (_, advice) = ADVICE.iter().find(|(phrases, _)| phrases.iter().any(|phrase| words.contains(phrase)))?;
    Some(advice)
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
