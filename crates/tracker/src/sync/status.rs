//! Truthful sync status: this file enforces that braid never says more about sync than it knows.
//!
//! - A write is `confirmed` only once it, and every earlier change of this store, has been read back from the log.
//!   [`first_unconfirmed_revision`] and [`WriteOutcome::of`] decide that. An acknowledgement alone is not enough.
//! - A write that is not confirmed is `unconfirmed` if the relay may have it, and `offline` if there was no connection.
//! - A skein is `online` only while it is connected, and `in_sync` only if nothing is left to send or to apply.
//!   [`ConnectionStatus::of`] decides those.

use std::fmt;

use braid_base::error::{Result, UserError};
use braid_log::{ConnectionState, NO_SERVER, SyncHandle, SyncProgress, WaitFailure, WaitFailureKind};
use schemars::JsonSchema;
use serde::Serialize;

use super::cursor::SyncCursor;
use crate::store::Reader;

/// The revision of the store's oldest change that is not known to be in the log. All the earlier ones are confirmed.
///
/// A change leaves the outbox only when it is read back from the log, so the outbox is the evidence.
pub(super) fn first_unconfirmed_revision(store: &Reader<'_>, cursor: &SyncCursor) -> Result<i64> {
    // Epoch 0 means that the store has never met a relay. It keeps no outbox, so none of its changes is confirmed.
    if cursor.epoch == 0 {
        return Ok(0);
    }
    match store.oldest_unconfirmed_revision()? {
        Some(revision) => Ok(revision),
        None => Ok(store.revision()? + 1),
    }
}

/// What may be said of a write that is saved in the store, once the wait for the relay is over.
pub(crate) enum WriteOutcome {
    /// The log has the write, and all that it depends on.
    Confirmed,
    /// There was a connection, but the write was refused or was not read back in time.
    Unconfirmed { reason: String },
    /// There was no connection.
    Offline,
    /// The skein ended before the write was seen in its log. The error says how to go over to the new one.
    Rotated(UserError),
}

impl WriteOutcome {
    /// Decides what to report of the write that made `revision`. `wait` is the result of waiting for the relay to
    /// confirm or refuse that write.
    pub(crate) fn of(revision: i64, wait: Result<SyncProgress, WaitFailure>) -> Self {
        let progress = match wait {
            Ok(progress) => progress,
            Err(failure) => return Self::after_failed_wait(failure),
        };
        if progress.is_confirmed(revision) {
            return Self::Confirmed;
        }
        match progress.refusal {
            Some(refusal) if progress.is_rotated => Self::Rotated(refusal),
            Some(refusal) => Self::Unconfirmed { reason: refusal.message },
            None => Self::Unconfirmed { reason: String::new() },
        }
    }

    fn after_failed_wait(failure: WaitFailure) -> Self {
        if !failure.was_connected {
            return Self::Offline;
        }
        let reason = match failure.kind {
            WaitFailureKind::TimedOut => "no acknowledgement came in time".to_owned(),
            _ => failure.cause.message,
        };
        Self::Unconfirmed { reason }
    }
}

/// Whether a replica is connected to its relay, and has nothing left to exchange with it.
#[derive(Clone, PartialEq, Serialize, JsonSchema)]
#[schemars(description = "")]
pub struct ConnectionStatus {
    /// Whether there is a connection now, on which the relay has opened the log.
    #[schemars(description = "")]
    pub online: bool,
    /// Null while offline: nobody can know.
    pub in_sync: Option<bool>,
    offline_reason: Option<String>,
}

impl ConnectionStatus {
    /// The status now. `handle` is `None` in a process that has no sync thread.
    pub fn of(handle: Option<&SyncHandle>, store: &Reader<'_>) -> Result<Self> {
        let state = handle.map_or(ConnectionState::NoServer, SyncHandle::connection_state);
        match state {
            ConnectionState::NoServer => Ok(Self::offline(NO_SERVER)),
            ConnectionState::Connecting => Ok(Self::offline("not connected yet")),
            ConnectionState::Offline(cause) => Ok(Self::offline(&cause.message)),
            ConnectionState::Online(progress) => {
                let in_sync = is_in_sync(&progress, store)?;
                Ok(Self { online: true, in_sync: Some(in_sync), offline_reason: None })
            }
        }
    }

    fn offline(reason: &str) -> Self {
        Self { online: false, in_sync: None, offline_reason: Some(reason.to_owned()) }
    }
}

/// Whether the store has applied the whole log, has no batch or update left incomplete, and has nothing to send.
///
/// It asks the store as well as `progress`, since another process may have written since the sync thread last looked.
fn is_in_sync(progress: &SyncProgress, store: &Reader<'_>) -> Result<bool> {
    let cursor: SyncCursor = store.sync_cursor()?;
    let has_read_whole_log = progress.caught_up && cursor.position.seq >= progress.known_head;
    if !has_read_whole_log || cursor.mid_batch {
        return Ok(false);
    }
    let is_outbox_empty = store.oldest_unconfirmed_revision()?.is_none();
    Ok(is_outbox_empty && store.count_documents_with_pending_updates()? == 0)
}

impl fmt::Display for ConnectionStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.offline_reason, self.in_sync) {
            (Some(reason), _) => write!(f, "offline ({reason})"),
            (None, Some(true)) => f.write_str("online, and in sync"),
            (None, _) => f.write_str("online, with changes still to exchange"),
        }
    }
}

#[cfg(test)]
mod tests {
    use braid_log::LogPosition;

    use super::*;
    use crate::store::Store;

    /// Whether an empty store with this cursor is in sync, given this progress.
    fn is_in_sync_at(cursor: SyncCursor, progress: SyncProgress) -> bool {
        let folder = tempfile::tempdir().unwrap();
        let store_folder = folder.path().join("store");
        Store::create(&store_folder, None).unwrap();
        let mut store = Store::open(&store_folder).unwrap();

        store.write(|writer| writer.set_sync_cursor(&cursor)).unwrap();
        store.read(|reader| is_in_sync(&progress, reader)).unwrap()
    }

    #[test]
    fn in_sync_takes_the_whole_log_as_far_as_it_is_known() {
        let cursor = SyncCursor { position: LogPosition { seq: 5, ..LogPosition::default() }, ..SyncCursor::default() };
        let progress = SyncProgress { caught_up: true, known_head: 5, ..SyncProgress::default() };

        assert!(is_in_sync_at(cursor, progress.clone()));
        assert!(!is_in_sync_at(cursor, SyncProgress { caught_up: false, ..progress.clone() }));
        assert!(!is_in_sync_at(cursor, SyncProgress { known_head: 6, ..progress.clone() }));
        assert!(!is_in_sync_at(SyncCursor { mid_batch: true, ..cursor }, progress));
    }
}
