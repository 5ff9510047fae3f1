//! Describes one change, by comparing the strand before it with the strand after it.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::{Agent, ClaimKind, Claims, Strand, Time};

/// The fields that [`Change::fields`] leaves out, because they add nothing to the change's own author and time.
const OMITTED_FIELDS: [&str; 4] = ["id", "created_at", "created_by", "updated_at"];

/// A strand and its claims at one point of its history. `None` before it was created, and after it was deleted.
pub(super) type StrandState = Option<(Strand, Claims)>;

/// One change to a strand.
#[derive(Serialize, JsonSchema)]
pub struct Change {
    /// The change's id, as text.
    pub version: String,
    /// Who made it.
    pub author: String,
    /// Which of their agents made it. Absent if the change names none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<Agent>,
    /// When they made it.
    pub time: Time,
    /// `None` for an ordinary edit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub event: Option<Event>,
    /// For each field that changed, an object with `before` and `after`, which are null for no value. Of comments and
    /// edges, it has only those that differ.
    #[schemars(with = "BTreeMap<String, Map<String, Value>>")]
    pub fields: Map<String, Value>,
}

/// What a change did, when that is more than setting fields.
#[derive(Clone, Copy, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "doc comments on the variants would turn the schema's `enum` into a `oneOf`")]
pub enum Event {
    // It gave the strand its first content, or brought it back.
    Created,
    Deleted,
    Claimed,
    // The holder extended their lease.
    Renewed,
    // Someone took the claim from its holder.
    Stolen,
    // It ended a claim without closing the strand.
    Released,
}

/// What the change from `before` to `after` did. `None` for an ordinary edit.
pub(super) fn event_between(before: &StrandState, after: &StrandState) -> Option<Event> {
    let Some((strand, claims)) = after else {
        return Some(Event::Deleted);
    };
    let Some((_, earlier_claims)) = before else {
        return Some(Event::Created);
    };

    let added_claim = claims.added_since(earlier_claims).next()?;
    match &added_claim.lease {
        Some(lease) => match lease.how {
            ClaimKind::Claimed => Some(Event::Claimed),
            ClaimKind::Renewed => Some(Event::Renewed),
            ClaimKind::Stolen => Some(Event::Stolen),
        },
        None if strand.is_closed() => None,
        None => Some(Event::Released),
    }
}

/// The value of [`Change::fields`] for the change from `before` to `after`.
pub(super) fn changed_fields(before: &StrandState, after: &StrandState) -> Map<String, Value> {
    differing_fields(&fields_as_json(before), &fields_as_json(after))
}

/// What [`Change::fields`] would be for an edit that turned one strand into the other.
pub fn fields_between(before: &Strand, after: &Strand) -> Map<String, Value> {
    differing_fields(&json!(before), &json!(after))
}

fn differing_fields(before: &Value, after: &Value) -> Map<String, Value> {
    let mut changed = Map::new();
    for name in field_names(after).chain(field_names(before)) {
        let old = &before[name];
        let new = &after[name];
        if old == new || OMITTED_FIELDS.contains(&name.as_str()) || changed.contains_key(name) {
            continue;
        }
        let pair = json!({ "before": without_shared_members(old, new), "after": without_shared_members(new, old) });
        changed.insert(name.clone(), pair);
    }
    changed
}

/// The strand as an export has it, with the end of its lease as one more field. Null if there is no strand.
fn fields_as_json(state: &StrandState) -> Value {
    let Some((strand, claims)) = state else {
        return Value::Null;
    };
    let lease_end = claims.current_lease().and_then(|lease| lease.until.as_ref());

    let mut fields = json!(strand);
    fields["lease_until"] = json!(lease_end);
    fields
}

fn field_names(fields: &Value) -> impl Iterator<Item = &String> {
    fields.as_object().into_iter().flat_map(Map::keys)
}

/// Reduces one side of a changed field to what differs from the `other` side.
///
/// If `value` is an object of comments or edges, this drops the members that `other` has too, and gives null if none is
/// left. Any other value is returned whole.
fn without_shared_members(value: &Value, other: &Value) -> Value {
    let Value::Object(members) = value else {
        return value.clone();
    };

    let mut unshared = Map::new();
    for (key, member) in members {
        if other[key] != *member {
            unshared.insert(key.clone(), member.clone());
        }
    }
    if unshared.is_empty() { Value::Null } else { Value::Object(unshared) }
}

/// The two sides of one of a change's [`fields`](Change::fields), as text that can be compared line by line.
pub fn before_and_after_text(pair: &Value) -> [String; 2] {
    [as_text(&pair["before"]), as_text(&pair["after"])]
}

/// A field's value as text, in which each label, comment or edge starts a new line.
fn as_text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(labels) => as_lines(labels),
        Value::Object(comment) if comment.contains_key("text") => as_text(&value["text"]),
        Value::Object(edge) if edge.contains_key("type") => {
            format!("{} ({})", as_text(&value["depends_on_id"]), as_text(&value["type"]))
        }
        Value::Object(comments_or_edges) => as_lines(comments_or_edges.values()),
        Value::Bool(_) | Value::Number(_) => value.to_string(),
    }
}

fn as_lines<'a>(values: impl IntoIterator<Item = &'a Value>) -> String {
    let lines: Vec<String> = values.into_iter().map(as_text).collect();
    lines.join("\n")
}
