//! SQLite's failures, told as what happened to the store and what to do about it.

use std::{fmt::Display, path::Path};

use rusqlite::ErrorCode;

use crate::error::{Error, Kind};

pub fn damaged(cause: impl Display) -> Error {
    of_store(format!("the store is damaged: {cause}"))
        .hint("it was left as it is; restore its folder from a backup, or `braid import` an export into a new skein")
}

pub fn unwritable(cause: impl Display) -> Error {
    of_store(format!("the store cannot be written: {cause}"))
        .hint("check the folder's permissions and free space, or set BRAID_DATA_DIR to move the store")
}

pub fn newer(format: i32) -> Error {
    of_store(format!("the store is from a newer release of braid (format {format}; this one reads {})", super::FORMAT))
        .hint("upgrade braid; the store was left as it is")
}

/// Names the folder in a failure of the store itself, and leaves a refusal alone.
pub fn placed(error: Error, folder: &Path) -> Error {
    if error.kind == Kind::Store { error.within(folder.display()) } else { error }
}

fn of_store(message: String) -> Error {
    Error { kind: Kind::Store, ..Error::new(message) }
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        use ErrorCode::*;
        match error.sqlite_error_code() {
            Some(DiskFull | SystemIoFailure | ReadOnly | CannotOpen | PermissionDenied) => unwritable(error),
            Some(DatabaseBusy | DatabaseLocked) => of_store("another process has held the store for minutes".into())
                .hint("nothing was changed; end that process, or try again"),
            Some(OutOfMemory | TooBig) => of_store(error.to_string()),
            _ => damaged(error),
        }
    }
}
