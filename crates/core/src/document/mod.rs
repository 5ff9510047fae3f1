//! One strand's Loro document: its whole history, in a form that merges.
//!
//! A document holds one *record* for each *generation* of its strand. A strand starts in generation 1, and an import
//! that brings it back after a delete starts the next. Each method that changes a [`Document`] returns an *update*:
//! the bytes that other replicas pass to [`Document::merge`]. A store keeps a [`SavedDocument`], which takes the
//! same updates without trusting them.
//!
//! `spec/document.md` gives the layout, and the reason for each rule.

mod edit_distance;
mod error;
pub(crate) mod layout;
pub(crate) mod peer;
mod prose;
mod read;
mod replay;
mod saved;
mod write;

pub use error::DocumentError;
pub use peer::FIRST_GENERATION;
pub use prose::merge_prose;
pub use read::Document;
pub use saved::{MergedDocument, SavedDocument};
pub use write::{AddedClaim, ChangeStamp, ClaimSlot};
