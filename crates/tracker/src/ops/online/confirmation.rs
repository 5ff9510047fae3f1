//! Waits for a saved write to reach the log.

use std::time::Duration;

use braid_base::error::{Result, UserError};
use braid_log::SyncHandle;

use super::silence::SilenceMarker;
use crate::ops::SyncStatus;
use crate::sync::WriteOutcome;

/// All that it takes to learn whether one write reaches the log. It does not borrow the session.
pub(crate) struct PendingConfirmation {
    pub(super) handle: SyncHandle,
    /// The store's revision after the write.
    pub(super) revision: i64,
    pub(super) timeout: Duration,
    pub(super) silence_marker: Option<SilenceMarker>,
}

impl PendingConfirmation {
    /// Waits for the relay, and adds a warning if the write is unconfirmed. It fails only if the skein was rotated.
    pub(crate) fn wait(self, warnings: &mut Vec<String>) -> Result<SyncStatus> {
        let waited = self.handle.wait(self.timeout, |progress| progress.is_settled(self.revision));
        if let Err(failure) = &waited
            && let Some(marker) = &self.silence_marker
        {
            marker.record_if_timed_out(failure);
        }

        match WriteOutcome::of(self.revision, waited) {
            WriteOutcome::Confirmed => Ok(SyncStatus::Confirmed),
            WriteOutcome::Offline => Ok(SyncStatus::Offline),
            WriteOutcome::Unconfirmed { reason } => {
                warnings.push(format!("unconfirmed: {reason} (the change is saved here, and will be sent again)"));
                Ok(SyncStatus::Unconfirmed)
            }
            WriteOutcome::Rotated(error) => {
                let message = format!(
                    "{}; after adopting, this change is in the new skein or in the file of stragglers",
                    error.message
                );
                Err(UserError { message, ..error })
            }
        }
    }
}
