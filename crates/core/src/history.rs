//! A strand's history, read from its document.
//!
//! Each change is shown as its author saw it, from the state that they edited to the state that
//! they made. So a value that lost a merge is here, though no replica now shows it.

use std::collections::BTreeSet;

use braid_base::error::Result;
use loro::{Frontiers, ID, PeerID};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::document::GENERATIONS;
use super::{ClaimKind, Claims, Document, Strand, Time};

/// What says nothing about a change that its author and time do not.
const UNTOLD: [&str; 4] = ["id", "created_at", "created_by", "updated_at"];

/// Names one change, the same on every replica.
#[derive(Clone, Copy, PartialEq)]
pub struct ChangeId(PeerID);

impl std::fmt::Display for ChangeId {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Change {
    pub version: String,
    pub author: String,
    pub time: Time,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub event: Option<Event>,
    /// Each has `before` and `after`, which are null for no value. Of comments and edges, only those that differ.
    #[schemars(with = "std::collections::BTreeMap<String, Map<String, Value>>")]
    pub fields: Map<String, Value>,
}

#[derive(Clone, Copy, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    Created,
    Deleted,
    Claimed,
    Renewed,
    Stolen,
    Released,
}

#[derive(Deserialize)]
struct Message {
    at: Time,
    by: String,
}

type State = Option<(Strand, Claims)>;

impl Document {
    /// Oldest first, and each after all that its author had seen.
    pub fn versions(&self) -> Vec<ChangeId> {
        let mut keyed = Vec::new();
        for &peer in self.0.oplog_vv().keys().filter(|peer| **peer >= GENERATIONS) {
            let Some(change) = self.0.get_change(ID::new(peer, 0)) else { continue };
            let time = serde_json::from_str::<Message>(change.message()).ok().map(|message| message.at.instant());
            // A strand that was brought back starts again from a count of nothing.
            let generation = self.0.frontiers_to_vv(&change.deps).map(|seen| super::document::generation_in(&seen));
            keyed.push((generation, change.lamport, time, peer));
        }
        keyed.sort();
        keyed.into_iter().map(|(.., peer)| ChangeId(peer)).collect()
    }

    /// The strand as a change left it, or `None` if that deleted it. The document cannot be edited afterwards.
    pub fn as_of(&self, version: ChangeId) -> Result<Option<Strand>> {
        Ok(self.state_at(&self.end_of(version))?.map(|(strand, _)| strand))
    }

    /// Whether the strand has its assignee only by a claim: the one in force, or the one that closing it ended.
    pub fn is_assigned_by_claim(self) -> Result<bool> {
        let Some((strand, claims)) = self.strand_and_claims()? else { return Ok(false) };
        if claims.in_force().is_none() {
            return Ok(false);
        }
        if strand.is_closed() {
            // Go back to how it stood when it was last open.
            for version in self.versions().into_iter().rev() {
                if self.as_of(version)?.is_none_or(|earlier| !earlier.is_closed()) {
                    break;
                }
            }
        }
        Ok(self.self_assigned_holder(self.generation())? == Some(strand.assignee))
    }

    /// The document cannot be edited afterwards.
    pub fn change_at(&self, version: ChangeId) -> Result<Change> {
        let first = self.0.get_change(ID::new(version.0, 0));
        let message = first.as_ref().and_then(|change| serde_json::from_str::<Message>(change.message()).ok());
        // First content has no message, and follows an empty record.
        let before =
            first.filter(|_| message.is_some()).map(|change| self.state_at(&change.deps).ok()).unwrap_or_default();
        let (before, after) = (before.flatten(), self.state_at(&self.end_of(version))?);
        let (author, time) = match (message, &after) {
            (Some(Message { at, by }), _) => (by, at),
            (None, Some((strand, _))) => (strand.created_by.clone(), strand.created_at.clone()),
            (None, None) => (String::new(), Time::at(Default::default())?),
        };
        Ok(Change {
            version: version.to_string(),
            author,
            time,
            event: event(&before, &after),
            fields: differences(&before, &after),
        })
    }

    fn end_of(&self, ChangeId(peer): ChangeId) -> Frontiers {
        ID::new(peer, self.0.oplog_vv().get(&peer).map_or(0, |end| end - 1)).into()
    }

    fn state_at(&self, frontiers: &Frontiers) -> Result<State> {
        self.0.checkout(frontiers)?;
        self.read_generation(super::document::generation_in(&self.0.state_vv()))
    }
}

/// A field before and after a change, as lines to compare.
pub fn before_and_after_text(pair: &Value) -> [String; 2] {
    fn lines(value: &Value) -> String {
        let each = |items: &mut dyn Iterator<Item = &Value>| items.map(lines).collect::<Vec<_>>().join("\n");
        match value {
            Value::Null => String::new(),
            Value::String(text) => text.clone(),
            Value::Array(items) => each(&mut items.iter()),
            Value::Object(comment) if comment.contains_key("text") => lines(&comment["text"]),
            Value::Object(edge) if edge.contains_key("type") => {
                format!("{} ({})", lines(&value["depends_on_id"]), lines(&edge["type"]))
            }
            Value::Object(members) => each(&mut members.values()),
            value => value.to_string(),
        }
    }
    ["before", "after"].map(|side| lines(&pair[side]))
}

fn event(before: &State, after: &State) -> Option<Event> {
    let ((_, old), (strand, new)) = match (before, after) {
        (_, None) => return Some(Event::Deleted),
        (None, _) => return Some(Event::Created),
        (Some(before), Some(after)) => (before, after),
    };
    match new.added_since(old).next()?.lease.as_ref().map(|hold| hold.how) {
        Some(ClaimKind::Claimed) => Some(Event::Claimed),
        Some(ClaimKind::Renewed) => Some(Event::Renewed),
        Some(ClaimKind::Stolen) => Some(Event::Stolen),
        None => (!strand.is_closed()).then_some(Event::Released),
    }
}

fn differences(before: &State, after: &State) -> Map<String, Value> {
    let [before, after] = [before, after].map(|state| {
        let Some((strand, claims)) = state else { return Value::Null };
        let mut record = json!(strand);
        record["lease_until"] = json!(claims.lease_in_force().map(|hold| &hold.until));
        record
    });
    let keys = |value: &Value| Vec::from_iter(value.as_object().into_iter().flat_map(Map::keys).cloned());
    let (mut fields, mut seen) = (Map::new(), BTreeSet::from(UNTOLD.map(String::from)));
    for key in [keys(&after), keys(&before)].concat().into_iter().filter(|key| seen.insert(key.clone())) {
        let own = |one: &Value, other: &Value| match one[&key].as_object() {
            Some(members) => {
                let own: Map<_, _> = members
                    .iter()
                    .filter(|(name, member)| other[&key][name] != **member)
                    .map(|(name, member)| (name.clone(), member.clone()))
                    .collect();
                if own.is_empty() { Value::Null } else { own.into() }
            }
            None => one[&key].clone(),
        };
        if before[&key] != after[&key] {
            fields.insert(key.clone(), json!({ "before": own(&before, &after), "after": own(&after, &before) }));
        }
    }
    fields
}
