//! The rules of a skein, with no I/O, clock or randomness: callers pass those in.
//!
//! [`Strand`] is the record, [`Document`] its mergeable form, and [`jsonl`]
//! reads both our exports and beads files.

pub mod doc_id;
mod document;
pub mod fragment;
pub mod history;
mod id;
pub mod jsonl;
mod layout;
pub mod limits;
pub mod rules;
pub mod search;
pub mod shape;
mod strand;
mod time;
mod vocabulary;

pub use doc_id::DocId;
pub use document::{ChangeStamp, Document, merge_prose};
pub use id::{IdPrefix, StrandId, comment_id};
pub use rules::claim::{ClaimKind, ClaimRecord, Claims, Lease};
pub use strand::{Comment, Edge, StatusFields, Strand};
pub use time::{Instant, Time};
pub use vocabulary::{EdgeType, IssueType, Priority, Status};

/// What a skein says about itself. It is set once, by `braid init`.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
pub struct Header {
    pub name: String,
    pub id_prefix: IdPrefix,
    pub created_at: Time,
}
