//! The ways in which a strand's document fails.

use braid_base::error::UserError;

/// Why a document could not be read or changed.
#[derive(Debug, thiserror::Error)]
pub enum DocumentError {
    /// Loro refused an update or an operation.
    #[error("a strand's document cannot be read: {0}")]
    Loro(#[from] loro::LoroError),
    /// Loro could not turn the document into bytes.
    #[error("a strand's document cannot be encoded: {0}")]
    Encode(#[from] loro::LoroEncodeError),
    /// Loro panicked on an update, or encoded it as bytes that read back differently.
    #[error("an update is malformed")]
    MalformedUpdate,
    /// An update gives the strand another id than the one that it came under.
    #[error("an update changes a different strand from the one that it names")]
    WrongStrand,
    /// The record lacks a value that it must have, or has one of the wrong type.
    #[error(transparent)]
    InvalidRecord(#[from] serde_json::Error),
    /// The record's title is empty.
    #[error("a strand has no title")]
    NoTitle,
    /// The record has an edge that no strand may have.
    #[error(transparent)]
    InvalidEdge(UserError),
    /// The change needs a record, and the strand has none.
    #[error("the strand was deleted")]
    Deleted,
}

impl From<DocumentError> for UserError {
    fn from(error: DocumentError) -> Self {
        match error {
            DocumentError::InvalidEdge(refusal) => refusal,
            error => Self::new(error.to_string()),
        }
    }
}
