//! One JSON object into a strand, in every spelling that real beads files use.
//!
//! Nothing here depends on the clock or on chance: one file always gives the same strands.

use std::collections::HashMap;

use braid_base::error::{Result, UserError};
use braid_base::text::shortened;
use serde_json::value::RawValue;

use super::beads;
use super::fields::{Dropped, Fields, expected, is_text, text};
use crate::{Comment, Edge, EdgeType, Instant, Priority, Status, Strand, StrandId, Time, comment_id, limits};

/// In an export, no edge or comment takes fewer bytes than this.
const SHORTEST_MEMBER: usize = 64;

/// What there is to tell about one line.
#[derive(Default)]
pub struct Report {
    pub dropped: Dropped,
    pub warnings: Vec<String>,
    /// Warnings that other strands may share.
    pub remarks: Vec<String>,
}

pub enum Line {
    /// A strand that keeps to every limit, as its line of an export.
    Strand(StrandId, String),
    Tombstone(Option<StrandId>),
    /// A header, a memory, or anything else that is no issue.
    Other,
}

/// An edge or comment as the file has it. Its time may have to come from the strand's.
struct Member<T> {
    what: T,
    author: String,
    time: Option<Time>,
}

pub fn read(object: &RawValue, report: &mut Report) -> Result<Line> {
    let mut fields = Fields::of(object)?;
    let has_id = fields.peek("id").is_some();
    let is_header = !has_id && fields.peek("_schema").is_some();
    if is_header || fields.take("_type").is_some_and(|kind| text(kind).ok().as_deref() != Some("issue")) {
        return Ok(Line::Other);
    }
    if fields.peek_text("status").is_some_and(|status| Status::is_tombstone(&status))
        || ["deleted_at", "delete_reason", "deleted_by"].iter().any(|key| fields.peek(key).is_some())
    {
        return Ok(Line::Tombstone(fields.required("id").and_then(StrandId::try_from).ok()));
    }
    if !has_id && fields.peek("jsonl").is_some() {
        return Err(UserError::new("found an export inside JSON, as `braid export --json` gives it")
            .hint("take it out first: `jq -j .jsonl FILE | braid import -`"));
    }

    let is_flagged_as_no_work = beads::is_flagged_as_no_work(&fields);
    let mut strand = read_strand(fields, object.get().len(), report)?;
    let mut json = strand.to_json();
    if json == object.get() {
        // This is a line of an export. Merging may have taken it past the limits on prose and on the whole record.
        strand.check_fields(Some(&strand))?;
        return Ok(Line::Strand(strand.id, json));
    }
    report.remarks = beads::translate(&mut strand, is_flagged_as_no_work);
    if !report.remarks.is_empty() {
        json = strand.to_json();
    }
    report.remarks.extend(beads::differences(&strand));
    strand.check_fields(None)?;
    limits::LINE.check("the whole record", json.len())?;
    Ok(Line::Strand(strand.id, json))
}

fn read_strand(mut fields: Fields<'_>, line_length: usize, report: &mut Report) -> Result<Strand> {
    let id = StrandId::try_from(fields.required("id")?)?;
    // A short line can hold more members than any record could. It is refused before they fill the memory.
    let mut count = 0;
    let mut count_member = || {
        count += 1;
        if count * SHORTEST_MEMBER <= line_length {
            return Ok(());
        }
        limits::LINE.check("the whole record", count * SHORTEST_MEMBER)
    };
    let mut edges = Vec::new();
    for key in ["dependencies", "depends_on", "blocked_by", "blockedBy"] {
        fields.members(key, |_, value| {
            count_member()?;
            edges.extend(edge(value, &id, report)?);
            Ok(())
        })?;
    }
    let mut comments = Vec::new();
    fields.members("comments", |key, value| {
        count_member()?;
        comments.push(comment(key.map(String::from), value, &id, &mut report.dropped)?);
        Ok(())
    })?;

    let [created, updated, closed] = ["created_at", "updated_at", "closed_at"].map(|key| fields.time(key));
    let (created, updated, closed) = (created?, updated?, closed?);
    let member_times = edges.iter().map(|edge| &edge.time).chain(comments.iter().map(|comment| &comment.time));
    let times = [&created, &updated, &closed].into_iter().chain(member_times).flatten();
    let epoch = Time::at(Instant::ZERO)?;
    let earliest = times.clone().min_by_key(|time| time.instant()).unwrap_or(&epoch).clone();
    let latest = times.max_by_key(|time| time.instant()).unwrap_or(&epoch).clone();

    let title = fields.required("title")?;
    let mut strand = Strand::new(id, title, fields.author("created_by")?, created.unwrap_or(earliest));
    strand.updated_at = updated.unwrap_or(latest);
    strand.closed_at = closed;
    read_plain_fields(&mut strand, &mut fields)?;
    add_edges(&mut strand, edges, &mut report.warnings);
    add_comments(&mut strand, comments, &mut report.warnings)?;
    fields.drop_rest("", &mut report.dropped);
    Ok(strand)
}

fn read_plain_fields(strand: &mut Strand, fields: &mut Fields<'_>) -> Result<()> {
    for (key, prose) in strand.prose_mut() {
        *prose = fields.text(&[key])?.unwrap_or_default();
    }
    strand.status = fields.read(&["status"], |value| text(value)?.parse())?.unwrap_or(Status::OPEN);
    strand.priority = fields.read(&["priority"], priority)?.unwrap_or(strand.priority);
    strand.issue_type = fields.read(&["issue_type", "type"], |value| text(value)?.parse())?.unwrap_or_default();
    strand.assignee = fields.text(&["assignee"])?.unwrap_or_default();
    strand.close_reason = fields.text(&["close_reason", "closed_reason"])?.unwrap_or_default();
    strand.defer_until = fields.time("defer_until")?;
    strand.external_ref = fields.text(&["external_ref"])?.unwrap_or_default();
    for key in ["labels", "tags"] {
        fields.members(key, |_, value| {
            strand.labels.extend(Some(text(value)?).filter(|label| !label.trim().is_empty()));
            Ok(())
        })?;
    }
    Ok(())
}

fn priority(value: &RawValue) -> Result<i64> {
    let number = match text(value) {
        Ok(text) => Priority::parse_number(&text).ok(),
        // A spreadsheet writes 2 as 2.0.
        Err(_) => {
            let number = value.get().parse::<serde_json::Number>().ok();
            number.and_then(|number| number.to_string().trim_end_matches(".0").parse().ok())
        }
    };
    number.ok_or_else(|| expected("an integer", value))
}

/// An edge whose target can be no id points at nothing, so it is dropped and the record is kept.
fn edge(value: &RawValue, owner: &str, report: &mut Report) -> Result<Option<Member<(StrandId, EdgeType)>>> {
    let written = match member_fields(value, "depends_on_id", owner) {
        Ok(fields) => fields.peek("depends_on_id").map(|target| (target, fields)),
        Err(_) => None,
    };
    let Some((target, mut fields)) = written else {
        report.warnings.push(format!("an edge of {owner} has no target, and was dropped"));
        return Ok(None);
    };
    fields.take("depends_on_id");
    let written = text(target).unwrap_or_default();
    let Ok(id) = StrandId::try_from(written.trim().replace(':', "/")) else {
        let target = shortened(target.get(), 60);
        report.warnings.push(format!("an edge of {owner} has the target {target}, which is no id, and was dropped"));
        return Ok(None);
    };
    if written.contains(':') {
        report.warnings.push(format!("the edge to {written} is kept as a dangling edge to {id}"));
    }
    let kind = fields.read(&["type"], |value| text(value)?.parse())?.unwrap_or(EdgeType::BLOCKS);
    let edge = Member { what: (id, kind), author: fields.author("created_by")?, time: fields.time("created_at")? };
    fields.drop_rest("dependencies.", &mut report.dropped);
    Ok(Some(edge))
}

fn comment(
    key: Option<String>,
    value: &RawValue,
    owner: &str,
    dropped: &mut Dropped,
) -> Result<Member<(Option<String>, String)>> {
    let mut fields = member_fields(value, "text", owner)?;
    // An integer id is a row number in one clone's database, and differs in the next.
    let id = fields.take("id").and_then(|id| text(id).ok()).or(key.filter(|key| !key.is_empty()));
    let text = fields.text(&["text"])?.unwrap_or_default();
    let comment = Member { what: (id, text), author: fields.author("author")?, time: fields.time("created_at")? };
    fields.drop_rest("comments.", dropped);
    Ok(comment)
}

/// The fields of an edge or comment. Bare text stands for its `main` field.
fn member_fields<'a>(value: &'a RawValue, main: &'a str, owner: &str) -> Result<Fields<'a>> {
    if is_text(value) {
        return Ok(Fields::single(main, value));
    }
    let mut fields = Fields::of(value)?;
    if fields.peek_text("issue_id").is_some_and(|id| id == owner) {
        fields.take("issue_id");
    }
    Ok(fields)
}

fn add_edges(strand: &mut Strand, edges: Vec<Member<(StrandId, EdgeType)>>, warnings: &mut Vec<String>) {
    for Member { what: (depends_on_id, r#type), author, time } in edges {
        let created_at = time.unwrap_or_else(|| strand.created_at.clone());
        if let Err(refusal) = strand.add_edge(Edge { depends_on_id, r#type, created_at, created_by: author }) {
            warnings.push(format!("{refusal}; that edge was dropped"));
        }
    }
}

fn add_comments(
    strand: &mut Strand,
    comments: Vec<Member<(Option<String>, String)>>,
    warnings: &mut Vec<String>,
) -> Result<()> {
    // People do post one comment twice; the count tells the copies apart.
    let mut copies: HashMap<[u8; 32], u64> = HashMap::new();
    for Member { what: (mut id, text), author, time } in comments {
        if text.is_empty() {
            warnings.push(format!("a comment on {} has no text, and was dropped", strand.id));
            continue;
        }
        let created_at = time.unwrap_or_else(|| strand.created_at.clone());
        let id = loop {
            if let Some(id) = id.filter(|id| !strand.comments.contains_key(id)) {
                break id;
            }
            let content = serde_json::to_vec(&(&strand.id, &author, &created_at, &text))?;
            let hash @ [a, b, c, d, e, f, g, h, ..] = blake3::derive_key("braid 1 imported comment id", &content);
            let copy = *copies.entry(hash).and_modify(|count| *count += 1).or_default();
            id = Some(comment_id(u64::from_be_bytes([a, b, c, d, e, f, g, h]).wrapping_add(copy)));
        };
        strand.comments.insert(id.clone(), Comment { id, author, created_at, text });
    }
    Ok(())
}
