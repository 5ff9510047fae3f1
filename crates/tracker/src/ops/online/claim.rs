//! Sends a claim to the log, which takes only the first of all the claims on one slot.

use braid_base::error::{Result, UserError};
use braid_log::{
    AppendOutcome, EncryptedEntry, LogKeys, LogPosition, OneShotClient, Remote, SyncProgress, WaitFailure,
    WaitFailureKind,
};

use super::online_sync::OnlineSync;
use crate::ops::Session;
use crate::sync::{SyncCursor, log_keys_of};

/// What came of sending a claim to the relay.
pub(crate) enum ClaimSubmission {
    /// The log took it, and the store has read that far.
    Accepted,
    /// The log has another claim in its slot, and the store has read that far.
    Lost,
    /// The log has another claim in its slot, but for this reason the store could not read whose it is.
    LostToUnknown(UserError),
    /// It is not known to have won or lost.
    Undecided(WaitFailure),
}

impl OnlineSync {
    /// Appends a claim's entry, and reads the log up to it. The claim was made from the store as it was at `revision`.
    pub(crate) fn submit_claim(
        &self,
        entry: &EncryptedEntry,
        revision: i64,
        session: &Session,
    ) -> Result<ClaimSubmission> {
        let timeout = self.timeout_for_writes();

        // The claim's update may build on any change that the store has, so wait until those are all in the log.
        let settled = self.sync_handle().wait(timeout, |progress| progress.is_settled(revision));
        // If the skein was rotated during the wait, this read fails and says so. It comes before the `match`, so that a
        // rotation is an error and not an undecided claim.
        let cursor: SyncCursor = session.read(|view| view.store.sync_cursor())?;
        match settled {
            Ok(SyncProgress { refusal: None, .. }) => {}
            Ok(SyncProgress { refusal: Some(refusal), .. }) => return Ok(undecided_after_connecting(refusal)),
            Err(failure) => return Ok(self.undecided(failure)),
        }

        let keys = log_keys_of(&session.config.doc_id.value);
        match self.append_claim(entry, &keys, cursor.position) {
            Ok(outcome) => Ok(self.read_back_claim(outcome)),
            Err(cause) => Ok(undecided_after_connecting(cause)),
        }
    }

    /// Appends the entry, on a new connection. It fails if the relay's log does not have `position`, the point up to
    /// which the store has read: the claim would then be based on a different log.
    fn append_claim(&self, entry: &EncryptedEntry, keys: &LogKeys, position: LogPosition) -> Result<AppendOutcome> {
        let Some(remote) = self.sync_handle().remote() else {
            return Err(UserError::new("the settings no longer name a sync server"));
        };
        let remote = Remote { timeout: self.timeout_for_writes(), ..remote };
        let client = OneShotClient::open_at(&remote, keys, position)?;
        Ok(client.append(entry)?)
    }

    /// Waits until the store has applied the entry that won the slot, which is either ours or a rival's. Returns the
    /// outcome of the claim.
    fn read_back_claim(&self, outcome: AppendOutcome) -> ClaimSubmission {
        let (AppendOutcome::Appended(seq) | AppendOutcome::IdTaken(seq)) = outcome;
        let has_read_entry = |progress: &SyncProgress| progress.applied_seq >= seq || progress.is_rotated;
        let read_back = self.sync_handle().wait(self.timeout_for_writes(), has_read_entry);

        match (outcome, read_back) {
            (AppendOutcome::Appended(_), Ok(_)) => ClaimSubmission::Accepted,
            (AppendOutcome::Appended(_), Err(failure)) => {
                self.undecided(WaitFailure { was_connected: true, ..failure })
            }
            (AppendOutcome::IdTaken(_), Ok(_)) => ClaimSubmission::Lost,
            (AppendOutcome::IdTaken(_), Err(failure)) => ClaimSubmission::LostToUnknown(failure.cause),
        }
    }

    /// The outcome for a wait that failed. If it timed out, that is recorded so that the next command waits less.
    fn undecided(&self, failure: WaitFailure) -> ClaimSubmission {
        self.record_if_timed_out(&failure);
        ClaimSubmission::Undecided(failure)
    }
}

/// The outcome when the relay was reached, but the claim could not be appended or its answer did not come.
fn undecided_after_connecting(cause: UserError) -> ClaimSubmission {
    ClaimSubmission::Undecided(WaitFailure { kind: WaitFailureKind::ConnectionFailed, was_connected: true, cause })
}
