//! A node's SQLite file, which its commands, its daemon and its servers all share.
//!
//! A [`Node`] opens the file, and every access is made through the [`Tx`] that it lends out. The methods of `Tx` are
//! grouped by subject, in [`records`], [`people`], [`capabilities`], [`requests`] and [`mail`]. `schema.sql` has the
//! tables.

mod capabilities;
mod error;
mod layout;
mod locks;
mod mail;
mod node;
mod people;
mod records;
mod requests;
mod transaction;

pub(crate) use error::{StoreError, StoreResult, TransactionError};
pub(crate) use locks::PRESENCE_LOCK;
pub use mail::{IncomingPart, QueuedMessage};
pub use node::{Node, StoreVersion};
pub use transaction::Tx;
