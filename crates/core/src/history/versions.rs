//! Lists a document's changes, and reads the strand as it was at each.

use std::collections::HashMap;
use std::fmt;

use loro::{ChangeMeta, Frontiers, ID, PeerID};
use serde::Deserialize;

use super::change::{Change, StrandState, changed_fields, event_between};
use super::past::Past;
use crate::document::peer;
use crate::{Agent, Claims, Document, DocumentError, Instant, Strand, Time};

/// How many changes are looked through at a time, going back, for the one that closed a strand.
const CHANGES_PER_LOOK: usize = 32;

/// Names one change, and is the same on every replica. People see it as a *version* of 16 hex digits.
#[derive(Clone, Copy, PartialEq)]
pub struct ChangeId(pub(super) PeerID);

impl fmt::Display for ChangeId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

/// The time and author in the commit message of an edit. A strand's *first content*, the change that creates it or
/// brings it back, has neither.
#[derive(Deserialize)]
pub(super) struct CommitMessage {
    pub at: Time,
    pub by: String,
}

impl CommitMessage {
    pub fn parse(message: &str) -> Option<Self> {
        serde_json::from_str(message).ok()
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
pub(super) struct AgentInMessage {
    #[serde(deserialize_with = "Agent::deserialize_if_valid")]
    agent: Option<Agent>,
}

impl AgentInMessage {
    pub fn parse(message: &str) -> Option<Agent> {
        let parsed: Self = serde_json::from_str(message).ok()?;
        parsed.agent
    }
}

/// A change's place in the history. These are compared field by field, from the top.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct HistoryOrder {
    /// This comes first because each generation's Lamport clock starts again from zero.
    generation: u64,
    /// A change's Lamport clock is above that of every change that its author had seen.
    lamport: u32,
    time: Option<Instant>,
    peer: PeerID,
}

impl Document {
    /// Every change, oldest first. Each comes after all those that its author had seen.
    pub fn versions(&self) -> Vec<ChangeId> {
        let peers = self.change_ids().into_iter().filter(|&peer| !peer::starts_generation(peer));
        let mut changes: Vec<ChangeMeta> = peers.filter_map(|peer| self.change_metadata(ChangeId(peer))).collect();
        // With this order, a change's generation can be told from those of the changes that it follows.
        changes.sort_by_key(|change| change.lamport);

        let mut generations = HashMap::new();
        let mut places = Vec::new();
        for change in changes {
            let generation_of = |id: ID| match generations.get(&id.peer) {
                Some(&generation) => generation,
                // It is the change that started a generation, whose peer id is that generation's number.
                None => id.peer,
            };
            let generation = change.deps.iter().map(generation_of).max().unwrap_or(0);
            generations.insert(change.id.peer, generation);

            let time = CommitMessage::parse(change.message()).map(|message| message.at.instant());
            places.push(HistoryOrder { generation, lamport: change.lamport, time, peer: change.id.peer });
        }

        places.sort();
        places.into_iter().map(|place| ChangeId(place.peer)).collect()
    }

    /// The strand as a change left it, or `None` if that change deleted it.
    pub fn as_of(&self, version: ChangeId) -> Result<Option<Strand>, DocumentError> {
        Past::of(self).at(&self.frontiers_after(version))?.strand()
    }

    /// Describes each of these changes. That is quickest if they are in the order of [`Document::versions`].
    pub fn changes(&self, versions: &[ChangeId]) -> impl Iterator<Item = Result<Change, DocumentError>> {
        let mut past = Past::of(self);
        versions.iter().map(move |&version| self.describe_change(&mut past, version))
    }

    fn describe_change(&self, past: &mut Past<'_>, version: ChangeId) -> Result<Change, DocumentError> {
        let metadata = self.change_metadata(version);
        let message_text = metadata.as_ref().map_or("", ChangeMeta::message);
        let message = CommitMessage::parse(message_text);

        let edit = metadata.as_ref().filter(|_| message.is_some());
        let before = Self::state_before(past, edit)?;
        let after = past.at(&self.frontiers_after(version))?.strand_and_claims()?;

        let message = message.unwrap_or_else(|| CommitMessage::for_first_content(&after));
        Ok(Change {
            version: version.to_string(),
            author: message.by,
            agent: AgentInMessage::parse(message_text),
            time: message.at,
            event: event_between(&before, &after),
            fields: changed_fields(&before, &after),
        })
    }

    /// The strand and its claims as the author of a change saw them. `None` if that change created the strand.
    pub fn before(&self, version: ChangeId) -> Result<Option<(Strand, Claims)>, DocumentError> {
        let edit = self.change_metadata(version).filter(|change| CommitMessage::parse(change.message()).is_some());
        Self::state_before(&mut Past::of(self), edit.as_ref())
    }

    /// `edit` is `None` for a change with no time and author. That is first content, so there was no strand before it.
    fn state_before(past: &mut Past<'_>, edit: Option<&ChangeMeta>) -> Result<StrandState, DocumentError> {
        let Some(edit) = edit else {
            return Ok(None);
        };
        // If this deletes a strand that never had content, the record before it is empty and cannot be read. That error
        // is taken to mean that there was no strand.
        Ok(past.at(&edit.deps)?.strand_and_claims().unwrap_or(None))
    }

    /// Whether it was a claim, and not an assignment, that gave the strand its assignee. For a closed strand, this
    /// looks at the claim that was in force just before the close.
    pub fn has_assignee_only_by_claim(&self) -> Result<bool, DocumentError> {
        let Some((strand, claims)) = self.strand_and_claims()? else {
            return Ok(false);
        };
        // Closing a strand keeps its claim records. So if no record is in force now, none was before the close either.
        if claims.in_force().is_none() {
            return Ok(false);
        }

        let assigned_by_claim =
            if strand.is_closed() { self.holder_assigned_before_close()? } else { self.holder_assigned_by_claim()? };
        Ok(assigned_by_claim == Some(strand.assignee))
    }

    /// What [`Document::holder_assigned_by_claim`] gives at the latest version in which the strand is not closed.
    fn holder_assigned_before_close(&self) -> Result<Option<String>, DocumentError> {
        // The past is slow to go back through. So this goes back by many changes at once, and forward through those.
        for versions in self.versions().rchunks(CHANGES_PER_LOOK) {
            let mut past = Past::of(self);
            let mut latest_answer = None;
            for &version in versions {
                let document = past.at(&self.frontiers_after(version))?;
                if !document.strand()?.is_some_and(|strand| strand.is_closed()) {
                    latest_answer = Some(document.holder_assigned_by_claim()?);
                }
            }
            if let Some(holder) = latest_answer {
                return Ok(holder);
            }
        }
        Ok(None)
    }

    /// Loro's metadata for a change. Each peer id has only one change, which starts at that peer's operation 0.
    fn change_metadata(&self, ChangeId(peer): ChangeId) -> Option<ChangeMeta> {
        self.loro.get_change(ID::new(peer, 0))
    }

    /// The version that a change left. Loro names a version by its last operations, its *frontiers*.
    fn frontiers_after(&self, ChangeId(peer): ChangeId) -> Frontiers {
        let last_operation = match self.loro.oplog_vv().get(&peer) {
            Some(operation_count) => operation_count - 1,
            None => 0,
        };
        Frontiers::from(ID::new(peer, last_operation))
    }
}
