//! A [`LogEntry`], which is one line of `braid log`.
//!
//! Entries are made for every change that a store takes in. So they are read from a change's own operations, which is
//! far quicker than comparing two versions of the strand as [`Change`](super::Change) does.

use std::collections::BTreeSet;

use braid_base::text::excerpt;

use super::operations::ChangeOperations;
use super::summary::{describe_closing, describe_comment, describe_edit};
use super::versions::{AgentInMessage, ChangeId, CommitMessage};
use crate::document::peer;
use crate::strand::UNKNOWN_AUTHOR;
use crate::{Agent, Document, Instant, Status, Strand, Time};

const MAX_SUMMARY_BYTES: usize = 200;

// The steps of the entries that first content gives. An edit's step is its Lamport clock, which is never negative.
const CREATION_STEP: i64 = -3;
const COMMENT_STEP: i64 = -2;
const LAST_STEP: i64 = -1;

/// One thing that happened to a strand.
pub struct LogEntry {
    /// When it happened.
    pub time: Instant,
    /// Orders the entries of one strand that have the same time.
    pub step: i64,
    /// Who did it.
    pub author: String,
    /// Which of their agents did it.
    pub agent: Option<Agent>,
    /// The edit's version in the strand's history. `None` for what came with the strand's first content.
    pub version: Option<ChangeId>,
    /// What happened, on one line.
    pub summary: String,
}

impl LogEntry {
    fn new(time: &Time, step: i64, author: &str, summary: &str) -> Self {
        let summary = excerpt(summary, MAX_SUMMARY_BYTES);
        Self { time: time.instant(), step, author: author.to_owned(), agent: None, version: None, summary }
    }

    /// The entries of a strand that has just been made.
    ///
    /// One that an import or a rotation made has a past, and no history of it. So its comments, its closing and its last
    /// update each get an entry too, at the times that the record gives.
    pub fn of_first_content(strand: &Strand, agent: Option<&Agent>) -> Vec<Self> {
        let verb = if strand.is_memory() { "remembered" } else { "created" };
        let creation = Self::new(&strand.created_at, CREATION_STEP, &strand.created_by, verb);
        let mut entries = vec![Self { agent: agent.cloned(), ..creation }];

        for comment in strand.comments.values() {
            entries.push(Self::new(&comment.created_at, COMMENT_STEP, &comment.author, &describe_comment(comment)));
        }

        // A record does not say who closed or updated it. Its assignee is the best clue.
        let assignment = match strand.assignee.as_str() {
            "" => String::new(),
            assignee => format!("assigned to {assignee}, "),
        };
        if strand.is_closed() {
            let time = strand.closed_at.as_ref().unwrap_or(&strand.updated_at);
            let summary = format!("{assignment}{}", describe_closing(&strand.close_reason));
            entries.push(Self::new(time, LAST_STEP, UNKNOWN_AUTHOR, &summary));
        }

        // Other trackers read the clock twice for one change, so only a clearly later update is another.
        let is_updated_later = entries.iter().all(|entry| (strand.updated_at.instant() - entry.time).as_secs() > 0);
        if is_updated_later {
            let summary = match &strand.status {
                status if *status == Status::OPEN => format!("{assignment}updated"),
                status => format!("{assignment}updated while {status}"),
            };
            entries.push(Self::new(&strand.updated_at, LAST_STEP, UNKNOWN_AUTHOR, &summary));
        }
        entries
    }
}

impl Document {
    /// The entries of each change whose id is not among `logged`, which holds [`Document::change_ids`] of an earlier
    /// time. A change that cannot be read has none, since that must not stop a replica from taking it in.
    pub fn log_entries(&self, logged: &BTreeSet<u64>) -> Vec<LogEntry> {
        let mut entries = Vec::new();
        for (&peer, &operation_count) in self.loro.oplog_vv().iter() {
            if !logged.contains(&peer) && !peer::starts_generation(peer) {
                let operations = ChangeOperations::read(self, peer, operation_count);
                entries.extend(entries_of_change(ChangeId(peer), operations));
            }
        }
        entries
    }
}

fn entries_of_change(version: ChangeId, operations: ChangeOperations) -> Vec<LogEntry> {
    let agent = AgentInMessage::parse(&operations.message);
    let Some(message) = CommitMessage::parse(&operations.message) else {
        return match operations.into_first_content() {
            Some(strand) => LogEntry::of_first_content(&strand, agent.as_ref()),
            None => Vec::new(),
        };
    };

    // This is how a rotation notes a strand that was deleted long ago, by someone else.
    if operations.follows_no_content {
        return Vec::new();
    }
    let entry = LogEntry::new(&message.at, operations.lamport.into(), &message.by, &describe_edit(&operations));
    vec![LogEntry { agent, version: Some(version), ..entry }]
}
