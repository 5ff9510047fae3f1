//! What can be wrong with the bytes of a batch.

use std::io;

use braid_base::error::UserError;

/// A fault in a batch's content, as opposed to a failure of the store.
#[derive(Debug, thiserror::Error)]
pub enum BatchError {
    /// The batch's bytes could not be read, or they end inside a length.
    #[error(transparent)]
    Read(#[from] io::Error),
    /// A key or value is said to be longer than the rest of the batch, or than any real one.
    #[error("an item's length is wrong")]
    WrongLength,
    /// A key is not UTF-8.
    #[error("a key is not text")]
    KeyNotText(#[source] std::string::FromUtf8Error),
}

impl From<BatchError> for UserError {
    fn from(error: BatchError) -> Self {
        match error {
            // When a batch is read from the inbox, a failure of the store is wrapped in an `io::Error`. This conversion
            // unwraps it.
            BatchError::Read(error) => error.into(),
            error => Self::new(error.to_string()),
        }
    }
}
