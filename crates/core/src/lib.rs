//! What a strand is, and the rules of a skein.
//!
//! This crate does no I/O, and reads no clock, environment or randomness. Callers pass in the time, the random
//! numbers and the bytes to read, so the same calls give the same results on any machine.
//!
//! | Start with | It is |
//! |---|---|
//! | [`Strand`] | One issue, as an export has it |
//! | [`Document`] | A strand's whole history, in a form that replicas can merge |
//! | [`DocId`] | The secret that names a skein and opens it |
//! | [`rules`] | What is ready, who holds a claim, and what makes a cycle |
//! | [`import`] | The readers of braid's exports, and of other trackers' files |
//! | [`search`] | How text is looked for, and how alike two titles are |
//!
//! # Example
//!
//! Two replicas edit one strand while they are apart. Once they have swapped updates, each has both edits.
//!
//! ```
//! use braid_core::{ChangeStamp, Document, FIRST_GENERATION, Status, Strand, StrandId, Time};
//!
//! let now = Time::parse_imported("2026-07-01T09:00:00Z")?;
//! let id = StrandId::try_from("br-1".to_owned())?;
//! let original = Strand::new(id, "Fix the login".to_owned(), "ann".to_owned(), now.clone());
//!
//! let first_content = Document::first_content(&original, FIRST_GENERATION)?;
//! let anns = Document::default();
//! let bobs = Document::default();
//! anns.merge(&first_content)?;
//! bobs.merge(&first_content)?;
//!
//! let mut closed = original.clone();
//! closed.change_status(Status::CLOSED, &now);
//! let by_ann = ChangeStamp { author: "ann", agent: None, time: &now, random: 0x1111 };
//! let from_ann = anns.write_strand(&closed, &by_ann)?;
//!
//! let mut annotated = original.clone();
//! annotated.append_notes("Only on Safari.");
//! let by_bob = ChangeStamp { author: "bob", agent: None, time: &now, random: 0x2222 };
//! let from_bob = bobs.write_strand(&annotated, &by_bob)?;
//!
//! anns.merge(&from_bob)?;
//! bobs.merge(&from_ann)?;
//!
//! let merged = anns.strand()?.expect("nobody deleted it");
//! assert!(merged.is_closed());
//! assert_eq!(merged.notes, "Only on Safari.");
//! assert_eq!(bobs.strand()?, Some(merged));
//! # Ok::<(), braid_base::error::UserError>(())
//! ```

mod agent;
pub mod doc_id;
mod document;
pub mod fragment;
mod hash;
mod header;
pub mod history;
mod id;
pub mod import;
pub mod limits;
mod memory;
mod priority;
pub mod rules;
pub mod search;
pub mod shape;
mod strand;
mod time;
mod validation;
mod vocabulary;

pub use agent::Agent;
pub use doc_id::DocId;
pub use document::{
    AddedClaim, ChangeStamp, ClaimSlot, Document, DocumentError, FIRST_GENERATION, MergedDocument, SavedDocument,
    merge_prose,
};
pub use header::Header;
pub use id::{IdPrefix, StrandId, comment_id, id_sort_key};
pub use priority::Priority;
pub use rules::claim::{ClaimKind, ClaimRecord, Claims, Lease};
pub use strand::{Comment, Edge, StatusFields, Strand};
pub use time::{Instant, Time};
pub use vocabulary::{EdgeType, IssueType, Status};
