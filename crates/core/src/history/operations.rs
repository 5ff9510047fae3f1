//! Reads what one change wrote, without working out any version of the strand.

use std::collections::BTreeSet;

use loro::{ContainerID, IdSpan, JsonMapOp, JsonOp, JsonOpContent, PeerID};
use serde_json::{Map, Value};

use crate::document::{layout, peer};
use crate::{Document, Strand};

/// The operations of one change, by what they touch. `spec/document.md` has the keys of a record.
#[derive(Default)]
pub(super) struct ChangeOperations {
    /// The commit message.
    pub message: String,
    pub lamport: u32,
    /// Whether the record was still empty when the change was made.
    pub follows_no_content: bool,
    pub deletes_strand: bool,
    /// The value that it gave each key of the record, or null for a key that it removed. Prose is not here.
    pub written: Map<String, Value>,
    /// The prose fields that it changed.
    pub edited_prose: BTreeSet<String>,
}

impl ChangeOperations {
    /// Reads the change that has this peer id.
    pub fn read(document: &Document, peer: PeerID, operation_count: i32) -> Self {
        let mut read = Self::default();
        let mut last_edited_text = None;

        // Loro may keep a large change in several pieces.
        for piece in document.loro.export_json_in_id_span(IdSpan::new(peer, 0, operation_count)) {
            if piece.id.counter == 0 {
                read.message = piece.msg.unwrap_or_default();
                read.lamport = piece.lamport;
                read.follows_no_content = piece.deps.iter().all(|id| peer::starts_generation(id.peer));
            }
            for JsonOp { container, content, .. } in piece.ops {
                match content {
                    JsonOpContent::Map(_) if container.is_root() => read.deletes_strand = true,
                    JsonOpContent::Map(operation) => read.add_write(operation),
                    JsonOpContent::Text(_)
                        if !read.follows_no_content && last_edited_text.as_ref() != Some(&container) =>
                    {
                        read.edited_prose.extend(field_of_text(document, &container));
                        last_edited_text = Some(container);
                    }
                    _ => {}
                }
            }
        }
        read
    }

    fn add_write(&mut self, operation: JsonMapOp) {
        let (key, value) = match operation {
            JsonMapOp::Insert { key, value } => (key, value.into()),
            JsonMapOp::Delete { key } => (key, Value::Null),
        };
        if Strand::PROSE_FIELDS.contains(&key.as_str()) {
            self.edited_prose.insert(key);
        } else {
            self.written.insert(key, value);
        }
    }

    /// The strand, without its prose, if the change wrote a whole record.
    pub fn into_first_content(self) -> Option<Strand> {
        let (strand, _claims) = layout::read_record(self.written.into()).ok()?;
        Some(strand)
    }
}

/// The prose field that a text container was made for.
fn field_of_text(document: &Document, container: &ContainerID) -> Option<String> {
    let ContainerID::Normal { peer, counter, .. } = *container else {
        let (_record, field, _type) = container.parse_mergeable()?;
        return Some(field);
    };

    // Any other container has the id of the operation that put it into the record.
    let mut change = document.loro.export_json_in_id_span(IdSpan::new(peer, counter, counter.checked_add(1)?)).pop()?;
    match change.ops.pop()?.content {
        JsonOpContent::Map(JsonMapOp::Insert { key, .. }) => Some(key),
        _ => None,
    }
}
