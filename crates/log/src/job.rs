//! A [`Job`] is a request to the relay whose answer some thread is waiting for.
//!
//! Ordinary changes need none, since they wait in the outbox. Jobs are kept by the sync handle and not by a connection,
//! so one that is unfinished when its connection ends is given to the next.

use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use crate::entry::EncryptedEntry;

/// A request, and its outcome once it has one. A job that nobody holds any more is not sent.
pub struct Job {
    /// What is asked.
    pub kind: JobKind,
    /// Counts the jobs of one process, from 1.
    pub(crate) number: u64,
    outcome: OnceLock<JobOutcome>,
}

/// What a job asks for.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum JobKind {
    /// Learn where the log ends now, and read it that far.
    CatchUp,
    /// Append an entry that is not in the outbox, such as a bid for a claim.
    Append {
        /// The entry.
        entry: EncryptedEntry,
        /// Which of the logs that the store has followed the entry was made for. It goes in no other.
        epoch: u64,
        /// If this is set, the entry is appended only if it is the number of the log's last entry.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        head: Option<i64>,
    },
}

/// How a job ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum JobOutcome {
    /// The store has every entry that the log had when the job was made.
    CaughtUp,
    /// The entry is in the log, with this number.
    Appended(i64),
    /// The log already had an entry with the same id, which has this number. It may be this very entry, if the job was
    /// sent on an earlier connection too.
    IdTaken(i64),
    /// The entry was not appended this time, because the log has grown past the job's `head`.
    HeadMoved,
    /// The entry was not appended, for this reason.
    Refused(String),
}

impl Job {
    /// A job with no outcome yet. [`SyncHandle::submit`](crate::SyncHandle::submit) makes and numbers those of a sync
    /// thread.
    pub fn new(kind: JobKind, number: u64) -> Self {
        Self { kind, number, outcome: OnceLock::new() }
    }

    /// How it ended, or `None` if it has not.
    pub fn outcome(&self) -> Option<&JobOutcome> {
        self.outcome.get()
    }

    /// Ends the job. If it has ended already, the first outcome stands.
    pub fn finish(&self, outcome: JobOutcome) {
        self.outcome.set(outcome).ok();
    }
}
