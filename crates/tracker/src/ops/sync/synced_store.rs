//! A store with its sync thread, for operations that need the relay, and so fail where others would go on offline.

use std::sync::Arc;

use braid_base::error::{Result, UserError, counted};
use braid_log::{LogKeys, LogPosition, OneShotError, Start, SyncProgress, SyncThread, WarningSink};
use jiff::SignedDuration;

use crate::config::Config;
use crate::ops::online::{SessionMode, SilenceMarker, open_replica, start_sync_thread};
use crate::ops::session::open_store;
use crate::store::{Reader, Store};
use crate::sync::{SyncCursor, log_keys_of};

/// A notice that closes a log must directly follow the last entry that its writer has read. This is how often that is
/// tried before the log counts as too busy.
pub(crate) const MAX_NOTICE_ATTEMPTS: usize = 200;

/// Why an operation that needs the relay failed.
#[derive(Debug, thiserror::Error)]
pub(crate) enum SyncError {
    /// There was no connection, or no answer in time.
    #[error("cannot sync: {}", .0.message)]
    Unreachable(#[source] UserError),
    /// The relay refused a change, or the store failed.
    #[error(transparent)]
    Other(#[from] UserError),
}

impl From<OneShotError> for SyncError {
    fn from(error: OneShotError) -> Self {
        Self::Unreachable(error.into())
    }
}

impl From<SyncError> for UserError {
    fn from(error: SyncError) -> Self {
        let message = error.to_string();
        match error {
            SyncError::Unreachable(cause) => {
                Self { message, ..cause }.hint("every change is saved on this machine; fix the cause, then try again")
            }
            SyncError::Other(error) => error,
        }
    }
}

/// An open store that is being synced, if its settings name a sync server.
pub(crate) struct SyncedStore {
    /// This comes first so that it is dropped before the store, whose connection must be the last to close.
    thread: Option<SyncThread>,
    pub(crate) config: Config,
    pub(crate) keys: LogKeys,
    pub(crate) store: Store,
}

impl SyncedStore {
    /// Opens the store and starts to sync it. `report` is never told of being offline, since here that is an error.
    pub(crate) fn open(config: Config, report: WarningSink) -> Result<Self> {
        let store = open_store(&config)?;
        let mut thread = None;
        if config.sync_server.is_some() {
            let replica = open_replica(&config, report)?;
            let ignore_offline_warning = Arc::new(drop);
            thread =
                Some(start_sync_thread(replica, &config, SessionMode::Command, Start::AtOnce, ignore_offline_warning)?);
        }
        let keys = log_keys_of(&config.doc_id.value);
        Ok(Self { thread, config, keys, store })
    }

    /// What to add to this machine's time to get the relay's, if the relay is connected and gave its time.
    pub(crate) fn clock_offset(&self) -> Option<SignedDuration> {
        self.thread.as_ref()?.handle.clock_offset()
    }

    /// How far into the log the store has read.
    pub(crate) fn position(&self) -> Result<LogPosition> {
        let cursor: SyncCursor = self.store.read(|reader| reader.sync_cursor())?;
        Ok(cursor.position)
    }

    /// Waits until `is_done`, and returns the progress that made it so. With no sync server it returns `None` at once.
    pub(crate) fn wait(&self, is_done: impl Fn(&SyncProgress) -> bool) -> Result<Option<SyncProgress>, SyncError> {
        let Some(thread) = &self.thread else {
            return Ok(None);
        };
        match thread.handle.wait(self.config.sync_timeout.value, is_done) {
            Ok(progress) => Ok(Some(progress)),
            Err(failure) => Err(SyncError::Unreachable(failure.cause)),
        }
    }

    /// Waits until the store has read the whole log, and the relay has accepted or refused every change that the store
    /// has now. Returns the relay's refusal, if there was one.
    pub(crate) fn settle(&self) -> Result<Option<UserError>, SyncError> {
        let revision = self.store.read(|reader| reader.revision())?;
        let progress = self.wait(|progress| progress.is_settled(revision))?;
        // The relay has answered, so later commands should again give it the full timeout.
        SilenceMarker::of(&self.config).clear();

        match progress {
            Some(progress) if !progress.is_confirmed(revision) => Ok(progress.refusal),
            _ => Ok(None),
        }
    }

    /// As [`SyncedStore::settle`], but a refusal is an error.
    pub(crate) fn flush(&self) -> Result<(), SyncError> {
        match self.settle()? {
            Some(refusal) => Err(SyncError::Other(refusal)),
            None => Ok(()),
        }
    }
}

/// The error to report if some strand has an update that cannot be applied, because an earlier update that it builds on
/// never arrived. `None` if there is no such strand.
pub(crate) fn missing_update_error(store: &Reader<'_>) -> Result<Option<UserError>> {
    let count = store.count_documents_with_pending_updates()?;
    if count == 0 {
        return Ok(None);
    }
    let error = UserError::new(format!("the log lacks an update to {}", counted(count, "strand")));
    Ok(Some(error.hint("run `braid sync --resend` on a replica that has it")))
}
