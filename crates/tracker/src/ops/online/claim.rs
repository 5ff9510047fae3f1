//! Sends a claim to the log, which takes only the first of all the claims on one slot.

use std::sync::Arc;
use std::time::{Duration, Instant};

use braid_base::error::{Result, UserError};
use braid_log::{EncryptedEntry, Job, JobKind, JobOutcome, SyncProgress, WaitFailure, WaitFailureKind};

use super::online_sync::OnlineSync;
use crate::ops::Session;
use crate::sync::SyncCursor;

/// For this long after losing a bid, a process takes it that it still has rivals.
const LOSS_IS_RECENT_FOR: Duration = Duration::from_secs(2);

/// What came of sending a claim to the relay.
pub(crate) enum ClaimSubmission {
    /// The log has a claim in its slot, and the store has read that far. So the store knows whose it is.
    Decided,
    /// The log has another claim in its slot, but for this reason the store could not read whose it is.
    LostToUnknown(UserError),
    /// It was not appended, because the log had entries that it was made without.
    Outdated,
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
        // The claim's update may build on any change that the store has, so wait until those are all in the log.
        let settled = self.sync_handle().wait(self.timeout_for_writes(), |progress| progress.is_settled(revision));
        // If the skein was rotated during the wait, this read fails and says so. It comes before the `match`, so that a
        // rotation is an error and not an undecided claim.
        let cursor: SyncCursor = session.read(|view| view.store.sync_cursor())?;
        match settled {
            Ok(SyncProgress { refusal: None, .. }) => {}
            Ok(SyncProgress { refusal: Some(refusal), .. }) => return Ok(undecided_after_connecting(refusal)),
            Err(failure) => return Ok(self.undecided(failure)),
        }

        let bid = self.sync_handle().submit(JobKind::Append { entry: entry.clone(), epoch: cursor.epoch, head: None });
        Ok(self.await_answer(&bid, true))
    }

    /// Sends a claim's entry with no wait. It is appended only if the log ends at `cursor`, and so only if the store
    /// was up to date when the claim was made.
    pub(crate) fn send_claim_if_up_to_date(&self, entry: &EncryptedEntry, cursor: &SyncCursor) -> Arc<Job> {
        let head = Some(cursor.position.seq);
        self.sync_handle().submit(JobKind::Append { entry: entry.clone(), epoch: cursor.epoch, head })
    }

    /// Waits for the answer to a claim from [`OnlineSync::send_claim_if_up_to_date`]. Call it after catching up.
    pub(crate) fn await_early_answer(&self, bid: &Job) -> ClaimSubmission {
        self.await_answer(bid, self.sync_handle().is_connected())
    }

    /// Waits for the answer to a claim that has been sent, and reads the log up to the entry that has its slot.
    /// `was_connected` says whether the relay had answered this process before the wait.
    fn await_answer(&self, bid: &Job, was_connected: bool) -> ClaimSubmission {
        let answered = self.sync_handle().wait(self.timeout_for_writes(), |_| bid.outcome().is_some());

        // The answer counts even if the connection failed just after it.
        match bid.outcome() {
            Some(JobOutcome::Appended(seq)) => match self.read_log_through(*seq) {
                Ok(()) => ClaimSubmission::Decided,
                Err(failure) => self.undecided(WaitFailure { was_connected: true, ..failure }),
            },
            Some(JobOutcome::IdTaken(seq)) => match self.read_log_through(*seq) {
                Ok(()) => ClaimSubmission::Decided,
                Err(failure) => ClaimSubmission::LostToUnknown(failure.cause),
            },
            Some(JobOutcome::HeadMoved) => ClaimSubmission::Outdated,
            Some(JobOutcome::Refused(reason)) => undecided_after_connecting(UserError::new(reason)),
            Some(JobOutcome::CaughtUp) | None => match answered {
                Err(failure) => {
                    self.undecided(WaitFailure { was_connected: was_connected || failure.was_connected, ..failure })
                }
                Ok(_) => undecided_after_connecting(UserError::new("the answer was not to this claim")),
            },
        }
    }

    /// Waits until the store has applied the entry that won the slot, which is either ours or a rival's.
    fn read_log_through(&self, seq: i64) -> Result<(), WaitFailure> {
        let has_read_entry = |progress: &SyncProgress| progress.applied_seq >= seq || progress.is_rotated;
        self.sync_handle().wait(self.timeout_for_writes(), has_read_entry)?;
        Ok(())
    }

    /// The outcome for a wait that failed. If it timed out, that is recorded so that the next command waits less.
    fn undecided(&self, failure: WaitFailure) -> ClaimSubmission {
        self.record_if_timed_out(&failure);
        ClaimSubmission::Undecided(failure)
    }
}

/// What a claim needs in order to bid while it catches up.
impl OnlineSync {
    /// Starts to catch up once more, in a connected process that has done so before. Returns the job to wait for.
    pub(crate) fn start_catching_up_again(&self) -> Option<Arc<Job>> {
        let may_be_behind = self.has_caught_up() && self.sync_handle().is_connected();
        may_be_behind.then(|| self.sync_handle().submit(JobKind::CatchUp))
    }

    /// Whether the store is only as new as a fetch from a git remote that was made before this operation began.
    pub(crate) fn goes_by_earlier_fetch(&self) -> bool {
        let handle = self.sync_handle();
        handle.is_between_fetches() || (handle.is_server_polled() && self.has_caught_up() && handle.is_connected())
    }

    /// Waits for a job. If the wait fails, the operation goes on with what the store has.
    pub(crate) fn wait_for_job(&self, job: &Job) {
        self.sync_handle().wait(self.timeout_for_writes(), |_| job.outcome().is_some()).ok();
    }

    pub(crate) fn record_lost_bid(&self) {
        *self.last_lost_bid.lock() = Some(Instant::now());
    }

    pub(crate) fn has_lost_a_bid_lately(&self) -> bool {
        self.last_lost_bid.lock().is_some_and(|time| time.elapsed() < LOSS_IS_RECENT_FOR)
    }

    /// Whether this process has yet to catch up, and will do so through another that holds the link.
    pub(crate) fn will_catch_up_through_holder(&self) -> bool {
        !self.has_caught_up() && self.sync_handle().wait_for_holder(self.timeout_for_writes())
    }
}

/// The outcome when the relay was reached, but the claim could not be appended or its answer did not come.
fn undecided_after_connecting(cause: UserError) -> ClaimSubmission {
    ClaimSubmission::Undecided(WaitFailure { kind: WaitFailureKind::ConnectionFailed, was_connected: true, cause })
}
