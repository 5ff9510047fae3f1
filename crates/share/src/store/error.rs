//! The ways in which work on a node's store fails, and what the user is told about each.

use std::io;
use std::path::{Path, PathBuf};

use braid_base::error::UserError;
use braid_system::sqlite::DatabaseError;

use super::layout::LAYOUT;
use crate::model::signed::StatementError;

pub(crate) type StoreResult<T> = Result<T, StoreError>;

/// A failure to open a node's store, or to finish a transaction on it.
#[derive(Debug, thiserror::Error)]
pub(crate) enum StoreError {
    #[error("there is no node in {}", .0.display())]
    NoNode(PathBuf),
    #[error("there is a node already, in {}", .0.display())]
    NodeExists(PathBuf),
    /// A failure of the database, inside a transaction.
    #[error(transparent)]
    Database(#[from] DatabaseError),
    /// A failure of the database, with the store's folder. `Database` becomes this when it leaves its transaction.
    #[error("{}: {source}", .folder.display())]
    DatabaseInFolder { folder: PathBuf, source: DatabaseError },
    /// The clock is outside the years that can be stored.
    #[error("{}", .0.message)]
    Clock(#[source] UserError),
    /// A statement that was to be stored or sent could not be signed.
    #[error(transparent)]
    Signing(#[from] StatementError),
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl From<rusqlite::Error> for StoreError {
    fn from(error: rusqlite::Error) -> Self {
        Self::Database(DatabaseError::from(error))
    }
}

impl From<StoreError> for UserError {
    fn from(error: StoreError) -> Self {
        match error {
            StoreError::NoNode(_) => {
                Self::not_found(error.to_string()).hint("run `braid node init --name NAME --relay URL`")
            }
            StoreError::NodeExists(_) => Self::new(error.to_string())
                .hint("for a second node set BRAID_DATA_DIR; to start again, with a new card, move that folder aside"),
            StoreError::Database(error) => error.into(),
            StoreError::DatabaseInFolder { folder, source } => LAYOUT.explain(source.into(), &folder),
            StoreError::Clock(error) => error,
            StoreError::Signing(error) => error.into(),
            StoreError::Json(error) => error.into(),
            StoreError::Io(error) => error.into(),
        }
    }
}

/// An error that can end a transaction: a [`StoreError`] in a service, or a [`UserError`] in an operation.
pub(crate) trait TransactionError: From<StoreError> {
    /// Adds the store's folder, if this is a failure of the database.
    fn in_folder(self, folder: &Path) -> Self;
}

impl TransactionError for StoreError {
    fn in_folder(self, folder: &Path) -> Self {
        match self {
            Self::Database(source) => Self::DatabaseInFolder { folder: folder.to_owned(), source },
            other => other,
        }
    }
}

impl TransactionError for UserError {
    fn in_folder(self, folder: &Path) -> Self {
        LAYOUT.explain(self, folder)
    }
}
