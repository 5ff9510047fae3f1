//! The words that a strand is described in: its [`Status`], its [`IssueType`], and each edge's [`EdgeType`].
//!
//! The three vocabularies are open. A known word is accepted in any letter case, and with `-`, `_` and a space mixed
//! up. Any other word is kept as it was written, so that an import loses nothing.

mod edge_type;
mod issue_type;
mod status;
mod word;

pub use edge_type::EdgeType;
pub use issue_type::IssueType;
pub use status::Status;
