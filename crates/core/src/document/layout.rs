//! Turns a strand into the keys of a record, which is one flat Loro map, and back. `spec/document.md` is normative.
//!
//! Each label, edge, comment and claim is a *member*, with a key of its own such as `label/urgent`. So two replicas
//! that each add one keep both.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use super::error::DocumentError;
use crate::{ClaimRecord, Claims, Comment, StatusFields, Strand, StrandId, Time};

/// The name of the document's root map, which has a record under the number of each generation.
pub const ROOT: &str = "strand";

/// The key of the [`StatusFields`], which are stored as one value.
pub const STATE: &str = "state";
pub const ASSIGNEE: &str = "assignee";
pub const UPDATED_AT: &str = "updated_at";

pub const LABEL_PREFIX: &str = "label/";
pub const EDGE_PREFIX: &str = "edge/";
pub const COMMENT_PREFIX: &str = "comment/";
const CLAIM_PREFIX: &str = "claim/";
const GRANT_PREFIX: &str = "grant/";

/// A strand's keys and values, without its prose. Empty text, such as no assignee, gets no key.
///
/// The order is part of the format, for two reasons:
///
/// - A new record is written in this order, and the list is hashed to give that change its peer id. So two replicas
///   that import the same file make identical operations, which Loro merges into one.
/// - Of two rival writes to a key, Loro keeps the one that is later in its own writer's history. Required keys are
///   written before optional ones, so any edit of a required key comes later than the key's first value on any replica.
pub fn keys_and_values(strand: &Strand) -> Vec<(String, Value)> {
    let fields = [
        ("id", json!(strand.id)),
        ("title", json!(strand.title)),
        (STATE, json!(strand.status_fields())),
        ("priority", json!(strand.priority)),
        ("issue_type", json!(strand.issue_type)),
        ("created_at", json!(strand.created_at)),
        ("created_by", json!(strand.created_by)),
        (UPDATED_AT, json!(strand.updated_at)),
        (ASSIGNEE, json!(strand.assignee)),
        ("external_ref", json!(strand.external_ref)),
    ];

    let mut pairs = Vec::with_capacity(fields.len());
    for (key, value) in fields {
        if value != "" {
            pairs.push((key.to_owned(), value));
        }
    }
    for label in &strand.labels {
        pairs.push((format!("{LABEL_PREFIX}{label}"), json!(true)));
    }
    for (key, edge) in &strand.dependencies {
        pairs.push((format!("{EDGE_PREFIX}{key}"), json!(edge)));
    }
    for (id, comment) in &strand.comments {
        pairs.push((format!("{COMMENT_PREFIX}{id}"), json!(comment)));
    }
    pairs
}

/// A record of the strand `id` that has only the keys that every record must have.
pub fn smallest_record(id: &StrandId) -> Map<String, Value> {
    let strand = Strand::new(id.clone(), "title".to_owned(), "author".to_owned(), Time::epoch());
    Map::from_iter(keys_and_values(&strand))
}

/// The key of a claim record. Only the key says whether the relay granted the claim.
pub fn claim_key(token: &str, claim: &ClaimRecord) -> String {
    let prefix = if claim.granted { GRANT_PREFIX } else { CLAIM_PREFIX };
    format!("{prefix}{token}")
}

/// Both keys that the claim with this token may have. A provisional claim that is granted later has the two of them.
pub fn claim_keys(token: &str) -> [String; 2] {
    [CLAIM_PREFIX, GRANT_PREFIX].map(|prefix| format!("{prefix}{token}"))
}

/// Whether a record keeps a claim under this key.
pub fn is_claim_key(key: &str) -> bool {
    key.starts_with(CLAIM_PREFIX) || key.starts_with(GRANT_PREFIX)
}

/// Prose as it is stored. The added newline makes the last line a whole line, so that two appends do not run together.
pub fn stored_prose(text: &str) -> String {
    if text.is_empty() { String::new() } else { format!("{text}\n") }
}

/// Undoes [`stored_prose`].
pub fn remove_added_newline(stored: &mut String) {
    if stored.ends_with('\n') {
        stored.pop();
    }
}

/// Reads a record into a strand and its claim records. Unknown keys, which a later layout may add, are ignored.
///
/// The strand has the status and assignee that are stored, even if a claim in force overrides them.
pub fn read_record(record: Value) -> Result<(Strand, Claims), DocumentError> {
    let entries = match record {
        Value::Object(entries) => entries,
        _ => Map::new(),
    };
    let (members, fields): (Map<_, _>, Map<_, _>) = entries.into_iter().partition(|(key, _)| key.contains('/'));

    let mut strand = read_fields(fields)?;
    let mut claims = BTreeMap::new();
    for (key, value) in members {
        if let Some(label) = key.strip_prefix(LABEL_PREFIX) {
            strand.labels.insert(label.to_owned());
        } else if key.starts_with(EDGE_PREFIX) {
            let edge = serde_json::from_value(value)?;
            strand.add_edge(edge).map_err(DocumentError::InvalidEdge)?;
        } else if key.starts_with(COMMENT_PREFIX) {
            let comment: Comment = serde_json::from_value(value)?;
            strand.comments.insert(comment.id.clone(), comment);
        } else if let Some(token) = key.strip_prefix(CLAIM_PREFIX) {
            // `or_insert` leaves a granted record with the same token in place, and the `insert` below replaces a
            // provisional one. So the granted record wins, whichever is read first.
            let claim = serde_json::from_value(value)?;
            claims.entry(token.to_owned()).or_insert(claim);
        } else if let Some(token) = key.strip_prefix(GRANT_PREFIX) {
            let claim = serde_json::from_value(value)?;
            claims.insert(token.to_owned(), ClaimRecord { granted: true, ..claim });
        }
    }
    Ok((strand, Claims(claims)))
}

/// Reads the keys that are not members, into a strand that has no labels, edges or comments yet.
fn read_fields(mut fields: Map<String, Value>) -> Result<Strand, DocumentError> {
    let state = fields.remove(STATE).unwrap_or_default();
    let status_fields: StatusFields = serde_json::from_value(state)?;
    fields.insert("status".to_owned(), json!(status_fields.status));

    // The layout has no keys by these names, so they must be ignored like any unknown key. If they were left in, serde
    // would read them into the fields of `Strand` that have the same names.
    fields.retain(|key, _| !matches!(key.as_str(), "labels" | "dependencies" | "comments"));

    let mut strand: Strand = serde_json::from_value(Value::Object(fields))?;
    if strand.title.is_empty() {
        return Err(DocumentError::NoTitle);
    }

    strand.set_status_fields(status_fields);
    for (_, text) in strand.prose_mut() {
        remove_added_newline(text);
    }
    Ok(strand)
}
