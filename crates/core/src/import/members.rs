//! Reads a record's *members*: its edges and its comments.
//!
//! They are read before the strand's own fields, because a strand that lacks its times takes them from its members.
//! They are added afterwards, because a member that lacks its time takes the strand's.

use std::collections::BTreeMap;

use braid_base::text::shortened;
use serde_json::value::RawValue;

use super::error::LineError;
use super::fields::Fields;
use super::raw_json::{Key, is_text, text_of};
use super::report::{DroppedFields, LineReport};
use crate::hash::derive_number;
use crate::{Comment, Edge, EdgeType, Strand, StrandId, Time, comment_id, limits};

/// The keys under which real files list a record's edges.
const EDGE_LIST_KEYS: [&str; 5] = ["dependencies", "depends_on", "dependsOn", "blocked_by", "blockedBy"];
/// In an export, no edge or comment takes fewer bytes than this.
const MIN_EXPORTED_MEMBER_BYTES: usize = 64;
/// How much of an invalid target a warning quotes.
const MAX_QUOTED_BYTES: usize = 60;

/// The edges and comments of one record, as the file has them.
#[derive(Default)]
pub struct Members {
    pub edges: Vec<ImportedEdge>,
    pub comments: Vec<ImportedComment>,
}

pub struct ImportedEdge {
    pub target: StrandId,
    pub edge_type: EdgeType,
    pub author: String,
    pub time: Option<Time>,
}

pub struct ImportedComment {
    pub id: Option<String>,
    pub text: String,
    pub author: String,
    pub time: Option<Time>,
}

impl Members {
    /// Takes the members out of the fields of the strand `owner`, whose line has `line_length` bytes.
    pub fn take_from(
        fields: &mut Fields<'_>,
        owner: &str,
        line_length: usize,
        report: &mut LineReport,
    ) -> Result<Self, LineError> {
        let mut member_count = 0;

        let mut edges = Vec::new();
        for list_key in EDGE_LIST_KEYS {
            fields.take_list(list_key, |_key, value| {
                member_count += 1;
                check_member_count(member_count, line_length)?;
                if let Some(edge) = read_edge(value, owner, report)? {
                    edges.push(edge);
                }
                Ok(())
            })?;
        }

        let mut comments = Vec::new();
        fields.take_list("comments", |key, value| {
            member_count += 1;
            check_member_count(member_count, line_length)?;
            comments.push(read_comment(key, value, owner, &mut report.dropped_fields)?);
            Ok(())
        })?;

        Ok(Self { edges, comments })
    }

    /// The times that the members have.
    pub fn times(&self) -> impl Iterator<Item = &Time> + Clone {
        let edge_times = self.edges.iter().filter_map(|edge| edge.time.as_ref());
        let comment_times = self.comments.iter().filter_map(|comment| comment.time.as_ref());
        edge_times.chain(comment_times)
    }

    /// Adds the members to their strand. One that no strand may have is dropped with a warning.
    pub fn add_to(self, strand: &mut Strand, warnings: &mut Vec<String>) -> Result<(), LineError> {
        add_edges(strand, self.edges, warnings);
        add_comments(strand, self.comments, warnings)
    }
}

/// Refuses a line that lists more members than a record could hold, before they fill the memory.
///
/// The limit on lines does not catch this, because a member can be written in far fewer bytes than an export gives it.
fn check_member_count(member_count: usize, line_length: usize) -> Result<(), LineError> {
    let least_exported_bytes = member_count * MIN_EXPORTED_MEMBER_BYTES;
    // If the line is long enough to hold its members in exported form, it may be from braid's own export. Such a line
    // is allowed past the limit, so it is not checked here.
    if least_exported_bytes > line_length {
        limits::LINE.check("the whole record", least_exported_bytes)?;
    }
    Ok(())
}

/// Reads one edge of the strand `owner`. If its target is missing or is not a valid id, this warns and gives `None`.
fn read_edge(value: &RawValue, owner: &str, report: &mut LineReport) -> Result<Option<ImportedEdge>, LineError> {
    let mut fields = member_fields(value, "depends_on_id", owner).unwrap_or_default();
    // `bd show --json` lists each target's whole record, with the type of the edge added.
    let target_key = if fields.has("dependency_type") && !fields.has("depends_on_id") { "id" } else { "depends_on_id" };
    let Some(target) = read_target(fields.take(target_key), owner, &mut report.warnings) else {
        return Ok(None);
    };

    let edge_type = fields.take_with(&["type", "dependency_type"], |value| Ok(text_of(value)?.parse()?))?;
    let author = fields.take_author(&["created_by"])?;
    let time = fields.take_time(&["created_at", "createdAt"])?;
    fields.drop_remaining("dependencies.", &mut report.dropped_fields);

    Ok(Some(ImportedEdge { target, edge_type: edge_type.unwrap_or(EdgeType::BLOCKS), author, time }))
}

/// The id that an edge points at. It warns if there is none, or if the id had to be changed.
fn read_target(value: Option<&RawValue>, owner: &str, warnings: &mut Vec<String>) -> Option<StrandId> {
    let Some(value) = value else {
        warnings.push(format!("an edge of {owner} has no target, and was dropped"));
        return None;
    };

    // beads names an issue of another project with colons, which an id cannot have.
    let written = text_of(value).unwrap_or_default();
    let Ok(target) = StrandId::try_from(written.trim().replace(':', "/")) else {
        let quoted = shortened(value.get(), MAX_QUOTED_BYTES);
        warnings.push(format!("an edge of {owner} has the target {quoted}, which is not a valid id, and was dropped"));
        return None;
    };

    if written.contains(':') {
        warnings.push(format!("the edge to {written} is kept as a dangling edge to {target}"));
    }
    Some(target)
}

/// Reads one comment of the strand `owner`. If the file lists comments in an object, `key` is this comment's key there,
/// and serves as its id if it has no other.
fn read_comment(
    key: Option<Key<'_>>,
    value: &RawValue,
    owner: &str,
    dropped: &mut DroppedFields,
) -> Result<ImportedComment, LineError> {
    let mut fields = member_fields(value, "text", owner)?;

    // Only text counts as an id. An integer is a row number in one clone's database, and differs in the next.
    let own_id = fields.take("id").and_then(|id| text_of(id).ok());
    let id_from_key = key.filter(|key| !key.is_empty());
    let id = own_id.or_else(|| id_from_key.map(String::from));

    let text = fields.take_text(&["text", "body"])?;
    let author = fields.take_author(&["author"])?;
    let time = fields.take_time(&["created_at", "createdAt"])?;
    fields.drop_remaining("comments.", dropped);

    Ok(ImportedComment { id, text, author, time })
}

/// The fields of an edge or a comment. Bare text stands for an object that has only the field `main_key`.
fn member_fields<'a>(value: &'a RawValue, main_key: &'a str, owner: &str) -> Result<Fields<'a>, LineError> {
    if is_text(value) {
        return Ok(Fields::single(main_key, value));
    }

    let mut fields = Fields::of(value)?;
    // beads repeats the owner's id in each member. Nothing is lost with it, so it is not counted as dropped.
    if fields.peek_text("issue_id").is_some_and(|id| id == owner) {
        fields.take("issue_id");
    }
    Ok(fields)
}

fn add_edges(strand: &mut Strand, edges: Vec<ImportedEdge>, warnings: &mut Vec<String>) {
    for imported in edges {
        let edge = Edge {
            depends_on_id: imported.target,
            r#type: imported.edge_type,
            created_at: imported.time.unwrap_or_else(|| strand.created_at.clone()),
            created_by: imported.author,
        };
        if let Err(refusal) = strand.add_edge(edge) {
            warnings.push(format!("{refusal}; that edge was dropped"));
        }
    }
}

/// Adds each comment that has text. A comment whose id is missing, or is taken already, gets a derived one.
fn add_comments(
    strand: &mut Strand,
    comments: Vec<ImportedComment>,
    warnings: &mut Vec<String>,
) -> Result<(), LineError> {
    let mut derived_ids = DerivedCommentIds::default();
    for ImportedComment { id, text, author, time } in comments {
        if text.is_empty() {
            warnings.push(format!("a comment on {} has no text, and was dropped", strand.id));
            continue;
        }

        let created_at = time.unwrap_or_else(|| strand.created_at.clone());
        let id = match id {
            Some(id) if !strand.comments.contains_key(&id) => id,
            _ => derived_ids.next_unused(strand, &author, &created_at, &text)?,
        };
        strand.comments.insert(id.clone(), Comment { id, author, created_at, text });
    }
    Ok(())
}

/// Makes ids for one strand's comments that have no usable one. Each comes from the comment's content, so replicas
/// that import one file give a comment the same id.
#[derive(Default)]
struct DerivedCommentIds {
    /// How many ids have been made from each hash. People do post one comment twice, and this tells the copies apart.
    copies_by_hash: BTreeMap<u64, u64>,
}

impl DerivedCommentIds {
    /// An id that no comment of `strand` has yet. It is made from a hash of the comment, plus a count that goes up
    /// until the id is free.
    fn next_unused(&mut self, strand: &Strand, author: &str, time: &Time, text: &str) -> Result<String, LineError> {
        let content = serde_json::to_vec(&(&strand.id, author, time, text))?;
        let hash = derive_number("braid 1 imported comment id", &content);

        let copies = self.copies_by_hash.entry(hash).or_default();
        loop {
            let id = comment_id(hash.wrapping_add(*copies));
            *copies += 1;
            if !strand.comments.contains_key(&id) {
                return Ok(id);
            }
        }
    }
}
