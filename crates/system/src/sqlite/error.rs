//! The ways in which a store's database fails, and what the user is told to do about each.

use braid_base::error::{FailureKind, UserError};
use rusqlite::{ErrorCode, ffi};

/// What lies behind a [`DatabaseError`]: another error, or a description.
pub type Cause = Box<dyn std::error::Error + Send + Sync>;

/// A failure of a store's database, as opposed to a request that was refused.
#[derive(Debug, thiserror::Error)]
pub enum DatabaseError {
    /// SQLite found the file broken, or a row is not as braid wrote it.
    #[error("the store is damaged: {0}")]
    Damaged(#[source] Cause),
    /// The disk is full or read-only, or the folder is not this user's.
    #[error("the store cannot be written: {0}")]
    Unwritable(#[source] Cause),
    /// A later release of braid made the file.
    #[error("the store is from a newer release of braid (format {found}; this one reads {supported})")]
    NewerFormat {
        /// The file's format.
        found: i32,
        /// The format that this release reads.
        supported: i32,
    },
    /// Another process kept the write lock for as long as this one would wait.
    #[error("another process has held the store for minutes")]
    LockTimedOut(#[source] rusqlite::Error),
    /// A value is too large for SQLite, or for the memory that is left.
    #[error(transparent)]
    TooLarge(rusqlite::Error),
    /// The file that this process has open is no longer the one at its path.
    #[error("the store was removed or replaced while this process had it open")]
    Replaced,
    /// On a read-only disk, a writer kept a reader out for as long as it would wait.
    #[error("another process is holding the store")]
    HeldByWriter,
    /// On a read-only disk, a writer changed the file under a reader.
    #[error("the store changed while it was being read")]
    ChangedDuringRead,
    /// Any other failure of SQLite. Its cause is unknown, so it is not called damage.
    #[error("SQLite failed: {0}")]
    Other(#[source] rusqlite::Error),
}

impl DatabaseError {
    /// Damage that braid found for itself, such as a row that does not parse.
    pub fn damaged(cause: impl Into<Cause>) -> Self {
        Self::Damaged(cause.into())
    }

    /// The next step for the user. Damage has none here, since it differs for a skein and a node.
    fn hint(&self) -> Option<&'static str> {
        match self {
            Self::Damaged(_) => None,
            Self::Unwritable(_) => Some(
                "check the folder's permissions and free space, or set BRAID_DATA_DIR to move the store; \
                 if an agent's sandbox is in the way, run `braid setup HOST --write` outside it",
            ),
            Self::NewerFormat { .. } => Some("upgrade braid; the store was left as it is"),
            Self::LockTimedOut(_) => Some("nothing was changed; end that process, or try again"),
            Self::TooLarge(_) => Some("nothing was changed"),
            Self::Replaced => {
                Some("nothing was changed; restart this braid process (for an MCP server, restart it from its host)")
            }
            Self::HeldByWriter => Some("end that process, or try again"),
            Self::ChangedDuringRead => Some("try again"),
            Self::Other(_) => Some("nothing was changed; try again, and if it keeps failing run `braid doctor`"),
        }
    }
}

impl From<DatabaseError> for UserError {
    fn from(error: DatabaseError) -> Self {
        Self { kind: FailureKind::Store, hint: error.hint().map(str::to_owned), ..Self::new(error.to_string()) }
    }
}

impl From<rusqlite::Error> for DatabaseError {
    fn from(error: rusqlite::Error) -> Self {
        if is_unwritable(&error) {
            return Self::Unwritable(error.into());
        }
        if is_damage(&error) {
            return Self::Damaged(error.into());
        }
        match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => Self::LockTimedOut(error),
            Some(ErrorCode::OutOfMemory | ErrorCode::TooBig) => Self::TooLarge(error),
            _ => Self::Other(error),
        }
    }
}

/// Whether the error means that the store cannot be written. `SystemIoFailure` covers failed reads too, so those are
/// excluded by their extended code.
fn is_unwritable(error: &rusqlite::Error) -> bool {
    use ErrorCode::{CannotOpen, DiskFull, PermissionDenied, ReadOnly, SystemIoFailure};

    let Some(failure) = error.sqlite_error() else {
        return false;
    };
    let is_failed_read = matches!(failure.extended_code.get(), ffi::SQLITE_IOERR_READ | ffi::SQLITE_IOERR_SHORT_READ);
    !is_failed_read && matches!(failure.code, DiskFull | SystemIoFailure | ReadOnly | CannotOpen | PermissionDenied)
}

/// Whether the file is corrupt, or a row that braid wrote is missing or holds the wrong kind of value.
fn is_damage(error: &rusqlite::Error) -> bool {
    use rusqlite::Error::{FromSqlConversionFailure, IntegralValueOutOfRange, InvalidColumnType, QueryReturnedNoRows};

    let is_broken_file =
        matches!(error.sqlite_error_code(), Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase));
    let is_wrong_row = matches!(
        error,
        FromSqlConversionFailure(..) | IntegralValueOutOfRange(..) | InvalidColumnType(..) | QueryReturnedNoRows
    );
    is_broken_file || is_wrong_row
}
