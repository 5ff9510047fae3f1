//! Lists a document's changes, and reads the strand as it was at each.
//!
//! To read an earlier state, Loro *checks it out*: it turns the document back to that version. The document then stays
//! there, and cannot be edited.

use std::fmt;

use loro::{ChangeMeta, Frontiers, ID, PeerID};
use serde::Deserialize;

use super::change::{Change, StrandState, changed_fields, event_between};
use crate::document::peer;
use crate::{Agent, Document, DocumentError, Instant, Strand, Time};

/// Names one change, and is the same on every replica. People see it as a *version* of 16 hex digits.
#[derive(Clone, Copy, PartialEq)]
pub struct ChangeId(PeerID);

impl fmt::Display for ChangeId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

/// The time and author in the commit message of an edit. A strand's *first content*, the change that creates it or
/// brings it back, has neither.
#[derive(Deserialize)]
struct CommitMessage {
    at: Time,
    by: String,
}

impl CommitMessage {
    fn of(change: &ChangeMeta) -> Option<Self> {
        serde_json::from_str(change.message()).ok()
    }

    /// What stands in for a missing message: the strand's own author and time of creation.
    fn for_first_content(state: &StrandState) -> Self {
        match state {
            Some((strand, _)) => Self { at: strand.created_at.clone(), by: strand.created_by.clone() },
            None => Self { at: Time::epoch(), by: String::new() },
        }
    }
}

/// The agent in a commit message. First content may name one too.
#[derive(Deserialize)]
struct AgentInMessage {
    #[serde(deserialize_with = "Agent::deserialize_if_valid")]
    agent: Option<Agent>,
}

fn agent_of(change: &ChangeMeta) -> Option<Agent> {
    let message: AgentInMessage = serde_json::from_str(change.message()).ok()?;
    message.agent
}

/// A change's place in the history. These are compared field by field, from the top.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct HistoryOrder {
    /// This comes first because each generation's Lamport clock starts again from zero.
    generation: Option<u64>,
    /// A change's Lamport clock is above that of every change that its author had seen.
    lamport: u32,
    time: Option<Instant>,
    peer: PeerID,
}

impl Document {
    /// Every change, oldest first. Each comes after all those that its author had seen.
    pub fn versions(&self) -> Vec<ChangeId> {
        let mut changes = Vec::new();
        for &peer in self.loro.oplog_vv().keys() {
            if peer::starts_generation(peer) {
                continue;
            }
            let Some(change) = self.change_metadata(ChangeId(peer)) else {
                continue;
            };
            let version_edited = self.loro.frontiers_to_vv(&change.deps);
            changes.push(HistoryOrder {
                generation: version_edited.as_ref().map(peer::latest_generation),
                lamport: change.lamport,
                time: CommitMessage::of(&change).map(|message| message.at.instant()),
                peer,
            });
        }

        changes.sort();
        changes.into_iter().map(|change| ChangeId(change.peer)).collect()
    }

    /// The strand as a change left it, or `None` if that change deleted it. The document cannot be edited afterwards.
    pub fn as_of(&self, version: ChangeId) -> Result<Option<Strand>, DocumentError> {
        let state = self.check_out_after(version)?;
        Ok(state.map(|(strand, _claims)| strand))
    }

    /// Describes one change. The document cannot be edited afterwards.
    pub fn change_at(&self, version: ChangeId) -> Result<Change, DocumentError> {
        let metadata = self.change_metadata(version);
        let message = metadata.as_ref().and_then(CommitMessage::of);

        let before = match (&metadata, &message) {
            // If this deletes a strand that never had content, the record before it is empty and cannot be read. That
            // error is taken to mean that there was no strand.
            (Some(edit), Some(_)) => self.check_out(&edit.deps).unwrap_or(None),
            // A change with no time and author is first content, so there was no strand before it.
            _ => None,
        };
        let after = self.check_out_after(version)?;

        let message = message.unwrap_or_else(|| CommitMessage::for_first_content(&after));
        Ok(Change {
            version: version.to_string(),
            author: message.by,
            agent: metadata.as_ref().and_then(agent_of),
            time: message.at,
            event: event_between(&before, &after),
            fields: changed_fields(&before, &after),
        })
    }

    /// Whether it was a claim, and not an assignment, that gave the strand its assignee. For a closed strand, this
    /// looks at the claim that was in force just before the close.
    ///
    /// It consumes the document, because it may check out an earlier state.
    pub fn has_assignee_only_by_claim(self) -> Result<bool, DocumentError> {
        let Some((strand, claims)) = self.strand_and_claims()? else {
            return Ok(false);
        };
        // Closing a strand keeps its claim records. So if no record is in force now, none was before the close either.
        if claims.in_force().is_none() {
            return Ok(false);
        }

        if strand.is_closed() {
            self.check_out_last_unclosed_state()?;
        }
        let assigned_by_claim = self.holder_assigned_by_claim()?;
        let present_assignee = strand.assignee;
        Ok(assigned_by_claim == Some(present_assignee))
    }

    /// Checks out one version after another, newest first, and stops at the first in which the strand is not closed.
    fn check_out_last_unclosed_state(&self) -> Result<(), DocumentError> {
        for version in self.versions().into_iter().rev() {
            let state = self.check_out_after(version)?;
            let is_closed = state.is_some_and(|(strand, _claims)| strand.is_closed());
            if !is_closed {
                break;
            }
        }
        Ok(())
    }

    /// Loro's metadata for a change. Each peer id has only one change, which starts at that peer's operation 0.
    fn change_metadata(&self, ChangeId(peer): ChangeId) -> Option<ChangeMeta> {
        self.loro.get_change(ID::new(peer, 0))
    }

    /// Checks out the state that a change left.
    fn check_out_after(&self, ChangeId(peer): ChangeId) -> Result<StrandState, DocumentError> {
        let last_operation = match self.loro.oplog_vv().get(&peer) {
            Some(operation_count) => operation_count - 1,
            None => 0,
        };
        self.check_out(&Frontiers::from(ID::new(peer, last_operation)))
    }

    /// Checks out a version and reads the strand there. Loro names a version by its last operations, its *frontiers*.
    fn check_out(&self, frontiers: &Frontiers) -> Result<StrandState, DocumentError> {
        self.loro.checkout(frontiers)?;
        let generation = peer::latest_generation(&self.loro.state_vv());
        self.read_generation(generation)
    }
}
