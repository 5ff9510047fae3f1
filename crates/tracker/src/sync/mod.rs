//! Keeps a store in step with its skein's log, as `spec/sync.md` and `spec/protocol.md` specify.
//!
//! Nothing here has a socket or a clock. [`braid_log::SyncThread`] supplies those, and drives a [`Replica`].
//!
//! - A [`Replica`] is a store with its log's keys, and its `SyncCursor` says how far into the log it has read.
//! - A [`ReplicaConnection`] is the state of one connection: it opens the log, sends the outbox and applies entries.
//! - [`ConnectionStatus`] and `WriteOutcome` are what the user may be told of all that.
//! - [`rotation`] copies a skein to its successor, and finds the changes that the copy missed.

mod apply;
mod connection;
mod cursor;
mod entries;
mod incoming_part;
mod jobs;
mod replica;
pub mod rotation;
mod run;
mod status;

pub use connection::ReplicaConnection;
pub(crate) use cursor::{SyncCursor, hash_url};
pub use entries::{encrypt_claim, log_keys_of};
pub(crate) use entries::{moved_error, rotated_error, successor_doc_id};
pub use replica::Replica;
pub use status::ConnectionStatus;
pub(crate) use status::WriteOutcome;
