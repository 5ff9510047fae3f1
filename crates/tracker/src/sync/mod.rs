//! Keeps a store in step with its skein's log, which the relay cannot read.
//!
//! [`Keys`] seal and open entries, a [`Replica`] applies them, and a [`Link`] is one
//! connection's part of the protocol, with no socket or clock. A [`Syncer`] runs links
//! on a thread, and its [`Watch`] says how far they have got. [`Line`] and [`cut`] serve
//! the two operations that end a log: moving and rotating.

mod client;
mod connection;
mod entries;
mod replica;
pub mod rotation;
mod status;

use braid_base::error::UserError;
pub use connection::ReplicaConnection;
pub use entries::{encrypt_claim, log_keys_of, rotated_error, successor_doc_id};
pub use replica::{Replica, SyncCursor, hash_url};
pub use status::ConnectionStatus;

pub fn moved(to: &str) -> UserError {
    UserError::new(format!("the skein has moved to {to} (run `braid sync --server` with that URL)"))
}
