//! `braid sync`: waits until the store and the log agree, and can first move the skein to another relay.
//!
//! [`SyncNow`] is the request. It works through a `SyncedStore`, as do the other operations that cannot do without the
//! relay: rotating, and the doctor's checks of it.

mod command;
mod move_skein;
mod synced_store;

pub use command::{FirstSync, SyncNow, Synced, first_sync, only_copy_note};
pub(super) use synced_store::{MAX_NOTICE_ATTEMPTS, SyncError, SyncedStore, missing_update_error};
