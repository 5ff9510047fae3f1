//! A strand as the keys of one flat Loro map, and back. `spec/document.md` is normative.

use std::collections::BTreeMap;

use braid_base::error::{Result, UserError};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::{ClaimRecord, Claims, Comment, Edge, StatusFields, Strand};

pub const STATE: &str = "state";
pub const ASSIGNEE: &str = "assignee";
pub const CLAIM: &str = "claim/";
pub const GRANT: &str = "grant/";
const LABEL: &str = "label/";
const EDGE: &str = "edge/";
const COMMENT: &str = "comment/";

pub fn value_of(value: impl Serialize) -> Value {
    json!(value)
}

/// Every key but the prose, in the order in which a new record writes them.
///
/// Loro settles rival writes to a key by their position in each writer's history.
/// With the keys that every record has first, an edit on one replica comes later
/// than the first content on any other.
pub fn values(strand: &Strand) -> Vec<(String, Value)> {
    let scalars = [
        ("id", value_of(&strand.id)),
        ("title", value_of(&strand.title)),
        (STATE, value_of(strand.status_fields())),
        ("priority", value_of(strand.priority)),
        ("issue_type", value_of(&strand.issue_type)),
        ("created_at", value_of(&strand.created_at)),
        ("created_by", value_of(&strand.created_by)),
        ("updated_at", value_of(&strand.updated_at)),
        (ASSIGNEE, value_of(&strand.assignee)),
        ("external_ref", value_of(&strand.external_ref)),
    ];
    let scalars = scalars.into_iter().filter(|(_, value)| value != "").map(|(key, value)| (key.to_owned(), value));
    scalars
        .chain(strand.labels.iter().map(|label| (format!("{LABEL}{label}"), Value::Bool(true))))
        .chain(strand.dependencies.iter().map(|(key, edge)| (format!("{EDGE}{key}"), value_of(edge))))
        .chain(strand.comments.iter().map(|(id, comment)| (format!("{COMMENT}{id}"), value_of(comment))))
        .collect()
}

/// Prose as it is stored. The added newline makes the last line a whole line,
/// so that two appends do not run together.
pub fn stored_prose(text: &str) -> String {
    if text.is_empty() { String::new() } else { format!("{text}\n") }
}

/// Reads the record and its claims. Keys from a later layout are passed over.
pub fn read(mut map: Value) -> Result<(Strand, Claims)> {
    fn parse<T: DeserializeOwned>(value: Value) -> Result<T> {
        Ok(serde_json::from_value(value)?)
    }
    let mut keys = map.as_object_mut().map(std::mem::take).unwrap_or_default();
    let state: StatusFields = parse(keys.remove(STATE).unwrap_or_default())?;
    let (members, mut fields): (Map<_, _>, Map<_, _>) = keys.into_iter().partition(|(key, _)| key.contains('/'));
    // The record has these, but a document keeps their members under other keys.
    fields.retain(|key, _| !matches!(key.as_str(), "labels" | "dependencies" | "comments"));
    fields.insert("status".to_owned(), value_of(&state.status));

    let mut strand: Strand = parse(fields.into())?;
    if strand.title.is_empty() {
        return Err(UserError::new("a strand has no title"));
    }
    strand.set_status_fields(state);
    for (_, text) in strand.prose_mut().filter(|(_, text)| text.ends_with('\n')) {
        text.pop();
    }
    let mut claims = BTreeMap::new();
    for (key, value) in members {
        if let Some(label) = key.strip_prefix(LABEL) {
            strand.labels.insert(label.to_owned());
        } else if key.starts_with(EDGE) {
            strand.add_edge(parse::<Edge>(value)?)?;
        } else if key.starts_with(COMMENT) {
            let comment: Comment = parse(value)?;
            strand.comments.insert(comment.id.clone(), comment);
        } else if let Some(token) = key.strip_prefix(CLAIM) {
            claims.entry(token.to_owned()).or_insert(parse(value)?);
        } else if let Some(token) = key.strip_prefix(GRANT) {
            claims.insert(token.to_owned(), ClaimRecord { granted: true, ..parse(value)? });
        }
    }
    Ok((strand, Claims(claims)))
}
