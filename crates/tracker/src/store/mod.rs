//! One skein's SQLite file, which any number of processes share with no daemon.
//!
//! The file holds each strand's Loro document, an [`index`] that is derived from the documents, and the outbox of
//! changes that the relay has yet to confirm. All access is inside a transaction. [`Store::read`] lends a [`Reader`].
//! [`Store::write`] lends a [`Writer`], which keeps the documents, the index and the outbox in step.
//!
//! Every failure of SQLite goes through [`DatabaseError`](braid_system::sqlite::DatabaseError), which tells damage
//! from a full disk or a busy store. What can be wrong with another replica's batch is a `BatchError`.

mod batch;
mod database;
mod documents;
mod error;
mod facts;
mod inbox;
pub mod index;
mod merge;
mod outbox;
mod read_only;
mod reader;
mod recent_documents;
mod repair;
mod schema;
mod strands;
mod sync_state;
mod wait_indicator;
mod writer;

pub use batch::{BatchItem, decode_items, encode_item};
pub use database::Store;
pub use documents::StoredDocument;
pub use index::listing::{LogRow, LogSelection, Selection, SortKey, StrandScope};
pub use index::overview::{Counts, LabelCount, StatusTotal};
pub use merge::{KeyedValues, MergeOutcome, MergedAhead};
pub use reader::{LinkedStrand, Presence, Reader, StoreVersion};
pub use repair::IndexHealth;
pub use wait_indicator::{LONG_WAIT, WaitGuard, WaitIndicator};
pub use writer::Writer;
