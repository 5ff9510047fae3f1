//! The [jobs](Job) that one connection has taken on: catching up for another process, and appending bids for claims.

use std::sync::{Arc, Weak};

use braid_log::wire::{EntryId, RefusalCode, Reply};
use braid_log::{Job, JobKind, JobOutcome, LogKeys};

/// Why a bid is not sent.
const WRONG_LOG: &str = "the log is closed, or is not the one that this replica has read";

/// The unfinished jobs of one connection.
#[derive(Default)]
pub(super) struct Jobs {
    /// Catch-ups that came after the log was last opened. The relay's answer to that says nothing of where the log
    /// ended when they came.
    catch_ups_awaiting_open: Vec<Arc<Job>>,
    /// Catch-ups that end when the store has read as far as the latest opening said.
    catch_ups_under_way: Vec<Arc<Job>>,
    /// These are held weakly, so that a bid is never sent after its owner has given it up.
    unsent_appends: Vec<Weak<Job>>,
    /// In the order in which the relay will answer them. Rival bids have the same id.
    sent_appends: Vec<(EntryId, Arc<Job>)>,
}

impl Jobs {
    pub(super) fn accept(&mut self, job: &Arc<Job>) {
        match job.kind {
            JobKind::CatchUp => self.catch_ups_awaiting_open.push(job.clone()),
            JobKind::Append { .. } => self.unsent_appends.push(Arc::downgrade(job)),
        }
    }

    pub(super) fn need_log_reopened(&self) -> bool {
        !self.catch_ups_awaiting_open.is_empty()
    }

    /// Call this when the relay is asked to open the log.
    pub(super) fn note_log_reopened(&mut self) {
        self.catch_ups_under_way.append(&mut self.catch_ups_awaiting_open);
    }

    /// Call this when the store has all that the log had when it was last opened.
    pub(super) fn finish_catch_ups(&mut self) {
        for job in self.catch_ups_under_way.drain(..) {
            job.finish(JobOutcome::CaughtUp);
        }
    }

    /// Sends the appends that were made for the log of this `epoch`, and refuses the others. Returns how many it sent.
    pub(super) fn send_appends(&mut self, epoch: u64, keys: &LogKeys, frames_to_send: &mut Vec<Vec<u8>>) -> usize {
        let mut sent = 0;
        for job in self.take_unsent_appends() {
            match &job.kind {
                JobKind::Append { entry, epoch: intended_epoch, head } if *intended_epoch == epoch => {
                    frames_to_send.push(keys.append_frame(entry, None, *head));
                    self.sent_appends.push((entry.id, job));
                    sent += 1;
                }
                _ => job.finish(JobOutcome::Refused(WRONG_LOG.to_owned())),
            }
        }
        sent
    }

    /// If this reply answers a job's append, and not a part of the outbox, ends that job.
    pub(super) fn finish_append_answered_by(&mut self, reply: &Reply) {
        let (id, outcome) = match reply {
            Reply::Appended { id, seq, fresh: true, .. } => (Some(*id), JobOutcome::Appended(*seq)),
            Reply::Appended { id, seq, fresh: false, .. } => (Some(*id), JobOutcome::IdTaken(*seq)),
            Reply::Refused(refused) if refused.code == RefusalCode::HeadMoved => (refused.id, JobOutcome::HeadMoved),
            Reply::Refused(refused) => (refused.id, JobOutcome::Refused(refused.to_string())),
            _ => return,
        };
        if let Some(index) = self.sent_appends.iter().position(|(sent_id, _)| Some(*sent_id) == id) {
            let (_, job) = self.sent_appends.remove(index);
            job.finish(outcome);
        }
    }

    /// A sealed log has nothing more to read, and takes nothing more.
    pub(super) fn finish_all_on_sealed_log(&mut self) {
        self.catch_ups_under_way.append(&mut self.catch_ups_awaiting_open);
        self.finish_catch_ups();
        for job in self.take_unsent_appends() {
            job.finish(JobOutcome::Refused(WRONG_LOG.to_owned()));
        }
    }

    fn take_unsent_appends(&mut self) -> Vec<Arc<Job>> {
        self.unsent_appends.drain(..).filter_map(|job| job.upgrade()).collect()
    }
}
