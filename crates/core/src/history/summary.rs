//! Puts an edit into a few words, such as `claimed` or `priority 1; labelled api`.

use braid_base::text::excerpt;
use serde::Deserialize;
use serde_json::Value;

use super::operations::ChangeOperations;
use crate::document::layout;
use crate::{ClaimKind, ClaimRecord, Comment, Status, StatusFields};

/// How much of a title, reason or comment is quoted.
const MAX_QUOTED_BYTES: usize = 120;

/// What an edit did, with its change of status or holder first.
pub(super) fn describe_edit(operations: &ChangeOperations) -> String {
    if operations.deletes_strand {
        return "deleted".to_owned();
    }

    let claim = added_claim(operations);
    let state = operations.written.get(layout::STATE).and_then(|value| StatusFields::deserialize(value).ok());
    let mut parts = Vec::from_iter(describe_progress(claim.as_ref(), state.as_ref()));

    // Closing claimed work writes its holder as the assignee, which is no news.
    let closes_claimed_work = claim.is_some() && state.is_some_and(|state| state.status == Status::CLOSED);
    for (key, value) in &operations.written {
        if key != layout::ASSIGNEE || !closes_claimed_work {
            parts.extend(describe_write(key, value));
        }
    }
    parts.extend(operations.edited_prose.iter().map(|field| format!("edited {field}")));

    if parts.is_empty() { "updated".to_owned() } else { parts.join("; ") }
}

fn added_claim(operations: &ChangeOperations) -> Option<ClaimRecord> {
    let mut claims = operations.written.iter().filter(|(key, _)| layout::is_claim_key(key));
    claims.find_map(|(_, value)| ClaimRecord::deserialize(value).ok())
}

/// What an edit did to the strand's claim and status, if anything.
fn describe_progress(claim: Option<&ClaimRecord>, state: Option<&StatusFields>) -> Option<String> {
    if let Some(lease) = claim.and_then(|claim| claim.lease.as_ref()) {
        let words = match lease.how {
            ClaimKind::Claimed => "claimed",
            ClaimKind::Renewed => "renewed the claim",
            ClaimKind::Stolen => "claimed from its holder",
        };
        return Some(words.to_owned());
    }

    // A claim leaves the stored status as it was, so going back to that writes none.
    if claim.is_some() && state.is_none_or(|state| state.status == Status::OPEN) {
        return Some("released".to_owned());
    }

    let StatusFields { status, close_reason, defer_until, .. } = state?;
    Some(match defer_until {
        _ if *status == Status::CLOSED => describe_closing(close_reason),
        Some(time) if *status == Status::DEFERRED => format!("deferred until {time}"),
        _ => format!("set to {status}"),
    })
}

/// Describes the new value of one key of a record, which is null if the key was removed. `None` if it is of no interest.
fn describe_write(key: &str, value: &Value) -> Option<String> {
    let text = excerpt(value.as_str().unwrap_or_default(), MAX_QUOTED_BYTES);
    let is_removed = value.is_null();

    if let Some(label) = key.strip_prefix(layout::LABEL_PREFIX) {
        return Some(format!("{} the label {label}", if is_removed { "removed" } else { "added" }));
    }
    if let Some(edge_key) = key.strip_prefix(layout::EDGE_PREFIX) {
        let (target, edge_type) = edge_key.split_once(':')?;
        return Some(format!("{} an edge to {target} ({edge_type})", if is_removed { "removed" } else { "added" }));
    }
    if key.starts_with(layout::COMMENT_PREFIX) {
        if is_removed {
            return Some("removed a comment".to_owned());
        }
        return Some(describe_comment(&Comment::deserialize(value).ok()?));
    }

    Some(match key {
        "title" => format!("retitled: {text}"),
        "priority" => format!("set the priority to {value}"),
        "issue_type" => format!("set the type to {text}"),
        "external_ref" => "edited external_ref".to_owned(),
        layout::ASSIGNEE if is_removed => "unassigned".to_owned(),
        layout::ASSIGNEE => format!("assigned to {text}"),
        _ => return None,
    })
}

pub(super) fn describe_closing(reason: &str) -> String {
    match excerpt(reason, MAX_QUOTED_BYTES).as_str() {
        "" => "closed".to_owned(),
        reason => format!("closed: {reason}"),
    }
}

pub(super) fn describe_comment(comment: &Comment) -> String {
    format!("commented: {}", excerpt(&comment.text, MAX_QUOTED_BYTES))
}
