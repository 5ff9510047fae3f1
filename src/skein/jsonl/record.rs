//! One JSON object into a strand, in every spelling that real beads files use.
//!
//! Nothing here depends on the clock or on chance: one file always gives the same strands.

use std::collections::HashMap;

use serde_json::{Map, Value};

use super::fields::{Dropped, Fields, expected, text};
use crate::error::Result;
use crate::skein::{Comment, Edge, EdgeType, Instant, Priority, Status, Strand, StrandId, Time, comment_id};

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

pub fn read(object: Map<String, Value>, dropped: &mut Dropped, warnings: &mut Vec<String>) -> Result<Line> {
    let mut fields = Fields::new(object);
    let is_header = fields.peek("_schema").is_some() && fields.peek("id").is_none();
    if is_header || fields.take("_type").is_some_and(|kind| kind != "issue") {
        return Ok(Line::Other);
    }
    if fields.peek("status").and_then(Value::as_str).is_some_and(Status::is_tombstone)
        || ["deleted_at", "delete_reason", "deleted_by"].iter().any(|key| fields.peek(key).is_some())
    {
        return Ok(Line::Tombstone(fields.required("id").and_then(StrandId::try_from).ok()));
    }

    let id = StrandId::try_from(fields.required("id")?)?;
    let mut edges = fields.members("dependencies", |_, value| edge(value, &id, dropped))?;
    edges.extend(fields.members("depends_on", |_, value| edge(value, &id, dropped))?);
    let comments = fields.members("comments", |key, value| comment(key, value, &id, dropped))?;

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
    add_edges(&mut strand, edges, warnings)?;
    add_comments(&mut strand, comments, warnings)?;
    fields.drop_rest("", dropped);
    let json = strand.to_checked_json(None)?;
    Ok(Line::Strand(strand.id, json))
}

fn read_plain_fields(strand: &mut Strand, fields: &mut Fields) -> Result<()> {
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
        strand
            .labels
            .extend(fields.members(key, |_, value| text(value))?.into_iter().filter(|label| !label.is_empty()));
    }
    Ok(())
}

fn priority(value: Value) -> Result<i64> {
    match &value {
        Value::String(text) => Priority::number(text).ok(),
        // A spreadsheet writes 2 as 2.0.
        Value::Number(number) => number.to_string().trim_end_matches(".0").parse().ok(),
        _ => None,
    }
    .ok_or_else(|| expected("an integer", &value))
}

fn edge(value: Value, owner: &str, dropped: &mut Dropped) -> Result<Member<(String, EdgeType)>> {
    let mut fields = member_fields(value, "depends_on_id", owner)?;
    let target = fields.required("depends_on_id")?;
    let kind = fields.read(&["type"], |value| text(value)?.parse())?.unwrap_or(EdgeType::BLOCKS);
    let edge = Member { what: (target, kind), author: fields.author("created_by")?, time: fields.time("created_at")? };
    fields.drop_rest("dependencies.", dropped);
    Ok(edge)
}

fn comment(
    key: Option<String>,
    value: Value,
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
fn member_fields(value: Value, main: &str, owner: &str) -> Result<Fields> {
    if value.is_string() {
        return Ok(Fields::new(Map::from_iter([(main.to_owned(), value)])));
    }
    let mut fields = Fields::of(value)?;
    if fields.peek("issue_id").is_some_and(|id| id == owner) {
        fields.take("issue_id");
    }
    Ok(fields)
}

fn add_edges(strand: &mut Strand, edges: Vec<Member<(String, EdgeType)>>, warnings: &mut Vec<String>) -> Result<()> {
    for Member { what: (target, r#type), author, time } in edges {
        let depends_on_id = StrandId::try_from(target.replace(':', "/"))?;
        if *depends_on_id != target {
            warnings.push(format!("the edge to {target} is kept as a dangling edge to {depends_on_id}"));
        }
        let created_at = time.unwrap_or_else(|| strand.created_at.clone());
        if let Err(refusal) = strand.depend(Edge { depends_on_id, r#type, created_at, created_by: author }) {
            warnings.push(format!("{refusal}; that edge was dropped"));
        }
    }
    Ok(())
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
