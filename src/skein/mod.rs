//! The rules of a skein, with no I/O, clock or randomness: callers pass those in.
//!
//! [`Strand`] is the record, [`Document`] its mergeable form, and [`jsonl`]
//! reads both our exports and beads files.

mod claim;
pub mod deadlock;
mod document;
pub mod fragment;
pub mod graph;
pub mod history;
mod id;
pub mod jsonl;
mod layout;
pub mod limits;
pub mod search;
pub mod shape;
mod strand;
mod time;
mod vocabulary;

pub use claim::{Claim, Claims, Hold, How};
pub use document::{Document, Stamp, merge_prose};
pub use id::{Prefix, StrandId, comment_id};
pub use strand::{Comment, Edge, State, Strand};
pub use time::{Instant, Time};
pub use vocabulary::{EdgeType, IssueType, Priority, Status};

/// What a skein says about itself. It is set once, by `braid init`.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
pub struct Header {
    pub name: String,
    pub id_prefix: Prefix,
    pub created_at: Time,
}
