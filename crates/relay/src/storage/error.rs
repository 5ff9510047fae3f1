//! The ways in which the relay's database fails: a [`DatabaseFailure`] at any time, or an [`OpenError`] at the start.

use std::error::Error;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use braid_base::error::UserError;

use super::postgres::UrlError;

/// A statement or a transaction failed. It can be cloned, since one failed commit fails all the jobs that shared it.
#[derive(Clone, Debug, thiserror::Error)]
#[error("the relay's database failed: {reason}")]
pub struct DatabaseFailure {
    reason: String,
    source: Option<Arc<dyn Error + Send + Sync>>,
}

impl DatabaseFailure {
    /// A failure that the relay found for itself.
    pub(super) fn new(reason: &str) -> Self {
        Self { reason: reason.to_owned(), source: None }
    }

    pub(super) fn timed_out() -> Self {
        Self::new("it did not answer")
    }

    /// Gives the innermost cause as the reason, since the PostgreSQL driver's own text is only "db error".
    pub(super) fn from_postgres(error: impl Error + Send + Sync + 'static) -> Self {
        let mut innermost: &dyn Error = &error;
        while let Some(cause) = innermost.source() {
            innermost = cause;
        }
        let reason = innermost.to_string();
        Self { reason, source: Some(Arc::new(error)) }
    }
}

impl From<rusqlite::Error> for DatabaseFailure {
    fn from(error: rusqlite::Error) -> Self {
        Self { reason: error.to_string(), source: Some(Arc::new(error)) }
    }
}

impl From<tokio_postgres::Error> for DatabaseFailure {
    fn from(error: tokio_postgres::Error) -> Self {
        Self::from_postgres(error)
    }
}

impl From<deadpool_postgres::PoolError> for DatabaseFailure {
    fn from(error: deadpool_postgres::PoolError) -> Self {
        Self::from_postgres(error)
    }
}

/// Why the relay cannot start on its database.
#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    /// It is given as a URL, but not as one of PostgreSQL's.
    #[error("the database must be a file's path, or a URL that starts with postgres://")]
    UnknownScheme,
    /// Its `postgres://` URL cannot be used.
    #[error(transparent)]
    BadUrl(#[from] UrlError),
    /// The PostgreSQL server could not be reached, or would not make or read the tables.
    #[error(transparent)]
    CannotConnect(DatabaseFailure),
    /// Another relay has the SQLite file open.
    #[error("another relay is using this database")]
    InUse,
    /// A later release made the tables, in this format.
    #[error("the database is from a newer release of braid (format {0})")]
    NewerFormat(i64),
    /// The SQLite file's folder or lock could not be made.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The database failed in some other way.
    #[error(transparent)]
    Failed(#[from] DatabaseFailure),
    /// One of the other errors, with the SQLite file that it is about.
    #[error("{}: {source}", path.display())]
    InFile {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        source: Box<OpenError>,
    },
}

impl OpenError {
    fn hint(&self) -> Option<&'static str> {
        match self {
            Self::BadUrl(error) => error.hint(),
            Self::CannotConnect(_) => Some(
                "check the URL; a server whose certificate is not trusted needs sslrootcert=FILE, SSL_CERT_FILE or \
                 sslmode=disable",
            ),
            Self::InUse => Some("to run several relays, give them a PostgreSQL database"),
            Self::NewerFormat(_) => Some("upgrade braid; the database was left as it is"),
            Self::InFile { source, .. } => source.hint(),
            Self::UnknownScheme | Self::Io(_) | Self::Failed(_) => None,
        }
    }
}

impl From<OpenError> for UserError {
    fn from(error: OpenError) -> Self {
        Self { hint: error.hint().map(str::to_owned), ..Self::new(error.to_string()) }
    }
}
