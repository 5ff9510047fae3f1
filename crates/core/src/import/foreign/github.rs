//! Reads an issue from the JSON of `gh issue list`, which has only the fields that its user asked for.

use braid_base::error::UserError;
use serde_json::value::RawValue;

use super::issue::{ForeignIssue, id_from};
use crate::import::error::LineError;
use crate::import::fields::Fields;
use crate::import::format::ReadOptions;
use crate::import::lines::ParsedLine;
use crate::import::members::ImportedComment;
use crate::import::raw_json::{is_array, is_text, text_of, text_or_number_of, wrong_type};
use crate::strand::UNKNOWN_AUTHOR;
use crate::{EdgeType, IssueType};

const DEFAULT_PREFIX: &str = "gh";

/// GitHub's standard labels, and the type that each stands for.
const TYPES_BY_LABEL: [(&str, &str); 4] =
    [("bug", "bug"), ("enhancement", "feature"), ("documentation", "docs"), ("question", "question")];

/// Whether an object is a GitHub issue, and not a record that happens to have a `number`.
pub(in crate::import) fn is_issue(object: &RawValue) -> bool {
    let Ok(fields) = Fields::of(object) else {
        return false;
    };
    // GitHub's own `id` starts with one of these.
    let has_other_id = fields.peek_text("id").is_some_and(|id| !id.starts_with("I_") && !id.starts_with("MD"));
    let has_issue_url = fields.peek_text("url").is_some_and(|url| url.contains("/issues/"));
    !has_other_id && !fields.has("status") && (fields.has("number") || has_issue_url)
}

/// Reads one issue. The second key of each pair is the one that `gh api` gives.
pub(in crate::import) fn read_issue(object: &RawValue, options: ReadOptions<'_>) -> Result<ParsedLine, LineError> {
    let mut fields = Fields::of(object)?;
    let url = fields.take_text(&["html_url", "url"])?;
    let number = take_number(&mut fields, &url)?;
    if !fields.has_key("title") {
        return Err(UserError::new("the issue has no `title`")
            .hint("add title to the fields after `gh issue list --json`")
            .into());
    }
    let prefix = options.prefix_or(DEFAULT_PREFIX);

    let mut issue =
        ForeignIssue::new(id_from(&format!("{prefix}-{number}"))?, &fields.take_required_text("title")?, number)?;
    issue.strand.description = take_body(&mut fields)?;
    issue.strand.external_ref = url;
    issue.take_times(&mut fields, &["createdAt", "created_at"], &["updatedAt", "updated_at"])?;
    issue.set_author(take_login(&mut fields)?);

    issue.carried.assignee = fields.has_key("assignees");
    issue.set_assignees(take_names(&mut fields, "assignees", "login")?);
    take_state(&mut fields, &mut issue)?;
    take_labels(&mut fields, &mut issue)?;
    take_comments(&mut fields, &mut issue)?;
    take_relations(&mut fields, &mut issue, &prefix)?;
    issue.finish(fields, options)
}

/// The issue's number, which also ends its URL.
fn take_number(fields: &mut Fields<'_>, url: &str) -> Result<u32, LineError> {
    let read_number = |value| text_or_number_of(value)?.trim().parse().map_err(|_| wrong_type("a number", value));
    let number = fields.take_with(&["number"], read_number)?;
    let in_url = || url.rsplit('/').next()?.parse().ok();
    number.or_else(in_url).ok_or(LineError::MissingField("number"))
}

/// A browser sends GitHub its text with CRLF line ends.
fn take_body(fields: &mut Fields<'_>) -> Result<String, LineError> {
    Ok(fields.take_text(&["body"])?.replace("\r\n", "\n"))
}

fn take_login(fields: &mut Fields<'_>) -> Result<Option<String>, LineError> {
    let login = fields.take_with(&["author", "user"], |author| name_in(author, "login"))?;
    Ok(login.filter(|login| !login.is_empty()))
}

/// The text under `key` in an object. A user's `--jq` may have put the text itself in the object's place.
fn name_in(value: &RawValue, key: &'static str) -> Result<String, LineError> {
    if is_text(value) { text_of(value) } else { Fields::of(value)?.take_text(&[key]) }
}

fn take_names(
    fields: &mut Fields<'_>,
    list_key: &'static str,
    name_key: &'static str,
) -> Result<Vec<String>, LineError> {
    let mut names = Vec::new();
    fields.take_list(list_key, |_key, item| {
        names.push(name_in(item, name_key)?);
        Ok(())
    })?;
    names.retain(|name| !name.trim().is_empty());
    Ok(names)
}

fn take_state(fields: &mut Fields<'_>, issue: &mut ForeignIssue) -> Result<(), LineError> {
    let closed_at = fields.take_time(&["closedAt", "closed_at"])?;
    let state = match (fields.take_text(&["state"])?, fields.take("closed").map(RawValue::get)) {
        (state, _) if !state.is_empty() => state,
        (_, Some("false")) => "open".to_owned(),
        (_, is_closed) if is_closed.is_some() || closed_at.is_some() => "closed".to_owned(),
        _ => String::new(),
    };
    issue.set_status(&state)?;
    if state.is_empty() {
        issue.report.grouped_warnings.push("the file has no `state`, so a new one is open".to_owned());
    }

    let reason = fields.take_text(&["stateReason", "state_reason"])?;
    if issue.strand.is_closed() {
        issue.strand.closed_at = closed_at;
        issue.strand.close_reason = reason.to_lowercase().replace('_', " ");
    }
    Ok(())
}

fn take_labels(fields: &mut Fields<'_>, issue: &mut ForeignIssue) -> Result<(), LineError> {
    issue.carried.labels = fields.has_key("labels");
    issue.strand.labels.extend(take_names(fields, "labels", "name")?);
    let milestone = fields.take_with(&["milestone"], |milestone| name_in(milestone, "title"))?;
    issue.set_milestone(&milestone.unwrap_or_default());

    let named_type = fields.take_with(&["issueType"], |issue_type| name_in(issue_type, "name"))?;
    issue.carried.issue_type = named_type.is_some();
    let labelled_type = TYPES_BY_LABEL.into_iter().find(|(label, _)| issue.strand.labels.contains(*label));
    if let Some(name) = named_type.as_deref().or(labelled_type.map(|(_, name)| name)) {
        issue.strand.issue_type = name.parse::<IssueType>()?;
    }
    Ok(())
}

fn take_comments(fields: &mut Fields<'_>, issue: &mut ForeignIssue) -> Result<(), LineError> {
    // `gh api` gives only how many there are, which then counts as dropped.
    if !fields.peek("comments").is_some_and(is_array) {
        return Ok(());
    }
    fields.take_list("comments", |_key, comment| {
        let mut comment = Fields::of(comment)?;
        issue.members.comments.push(ImportedComment {
            id: comment.take("id").and_then(|id| text_of(id).ok()),
            text: take_body(&mut comment)?,
            author: take_login(&mut comment)?.unwrap_or_else(|| UNKNOWN_AUTHOR.to_owned()),
            time: comment.take_time(&["createdAt", "created_at"])?,
        });
        comment.drop_remaining("comments.", &mut issue.report.dropped_fields);
        Ok(())
    })
}

/// Takes the issue's parent and its blockers. One that is in another repository has no id here, and is dropped.
fn take_relations(fields: &mut Fields<'_>, issue: &mut ForeignIssue, prefix: &str) -> Result<(), LineError> {
    issue.carried.dependencies = fields.has_key("parent") && fields.has_key("blockedBy");

    let mut related = Vec::from_iter(fields.take("parent").map(|parent| (parent, EdgeType::PARENT_CHILD)));
    let mut blockers = match fields.take("blockedBy") {
        Some(list) if is_array(list) => Fields::single("nodes", list),
        Some(connection) => Fields::of(connection)?,
        None => Fields::default(),
    };
    blockers.take_list("nodes", |_key, blocker| {
        related.push((blocker, EdgeType::BLOCKS));
        Ok(())
    })?;

    let repository_of = |url: &str| url.rsplit_once('/').map(|(repository, _number)| repository.to_owned());
    let own_repository = repository_of(&issue.strand.external_ref);
    for (other, edge_type) in related {
        let mut other = Fields::of(other)?;
        let url = other.take_text(&["url"])?;
        if own_repository.is_some() && repository_of(&url).is_some_and(|other| Some(other) != own_repository) {
            issue.report.dropped_fields.add("edges to other repositories", 1);
            continue;
        }
        issue.add_edge(id_from(&format!("{prefix}-{}", take_number(&mut other, &url)?))?, edge_type);
    }
    Ok(())
}
