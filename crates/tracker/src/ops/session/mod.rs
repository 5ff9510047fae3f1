//! A [`Session`] is an open skein, on which operations run.
//!
//! It gives each operation its transaction, its time and its author. With a sync server, it catches up with the log
//! before its first operation, and each write can wait to be confirmed.
//!
//! A query gives its result [`WithWarnings`]. A mutation gives a [`PendingWrite`], which becomes [`Saved`] once the
//! wait for the relay is over.

mod open_skein;
mod pending_write;
mod results;
mod usable_store;

pub use open_skein::{Session, SessionOpener};
pub use pending_write::PendingWrite;
pub use results::{Saved, SyncStatus, WithWarnings};
pub use usable_store::rotation_notice;
pub(super) use usable_store::{check_usable, not_fetched_error, open_store};
