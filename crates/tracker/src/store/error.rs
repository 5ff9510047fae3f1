//! What can be wrong with a batch of changes, or with an update in one.

use std::io;

use braid_base::error::UserError;
use braid_core::DocumentError;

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
    /// Loro refused an update, or the update leaves a record that cannot be read.
    #[error(transparent)]
    Document(#[from] DocumentError),
    /// Loro panicked on an update, or saved it as bytes that read back differently.
    #[error("an update is malformed")]
    MalformedUpdate,
    /// An update gives the strand another id than the key that it came under.
    #[error("an update changes a different strand from the one that it names")]
    WrongStrand,
}

impl From<BatchError> for UserError {
    fn from(error: BatchError) -> Self {
        match error {
            // When a batch is read from the inbox, a failure of the store is wrapped in an `io::Error`. This conversion
            // unwraps it.
            BatchError::Read(error) => error.into(),
            BatchError::Document(error) => error.into(),
            error => Self::new(error.to_string()),
        }
    }
}
