//! How an ordinary operation uses the relay, when the skein has one.
//!
//! A session's [`OnlineSync`] runs the sync thread, and waits for it to catch up before the first operation. After a
//! write, a [`PendingConfirmation`] waits for the change to reach the log. A claim is not saved first, but is sent
//! straight to the log, which gives a [`ClaimSubmission`].
//!
//! Every one of these waits has a timeout, after which the operation goes on without the relay.

mod claim;
mod confirmation;
mod destination;
mod git_remote;
mod online_sync;
mod silence;
mod start;

pub(super) use claim::ClaimSubmission;
pub(super) use confirmation::PendingConfirmation;
pub(super) use destination::{remote_at, remote_of};
pub(super) use online_sync::OnlineSync;
pub(super) use silence::{SilenceMarker, StoreAccess};
pub use start::SessionMode;
pub(super) use start::{open_replica, start_sync_thread};
