//! Batches: all the changes of one transaction, as other replicas get them.
//!
//! A batch is a run of items. Each is a key and then a value, and each of those has its length in front, as four
//! big-endian bytes. The run is cut into parts that each fit in one entry of the log.

use std::io::{BufRead, Read};
use std::iter;

use braid_base::error::Result;
use braid_log::RandomId;
use braid_system::sqlite::{DatabaseError, Sql};

use super::error::BatchError;

/// No strand's history comes near this size, so a greater length means that the batch is malformed.
const MAX_FIELD_BYTES: u32 = 256 << 20;

/// A strand's id and an update to its document, or a fact's key and its value.
pub type BatchItem = (String, Vec<u8>);

/// Encodes one item of a batch: the key and then the value, each with its length in front.
pub fn encode_item(key: &str, value: &[u8]) -> Vec<u8> {
    let key_length = (key.len() as u32).to_be_bytes();
    let value_length = (value.len() as u32).to_be_bytes();
    [&key_length, key.as_bytes(), &value_length, value].concat()
}

/// The items in a batch's bytes, read one at a time.
pub fn decode_items(mut bytes: impl BufRead) -> impl Iterator<Item = Result<BatchItem>> {
    iter::from_fn(move || read_item(&mut bytes).map_err(Into::into).transpose())
}

/// The next item, or `None` at the end of the batch.
fn read_item(bytes: &mut impl BufRead) -> Result<Option<BatchItem>, BatchError> {
    if bytes.fill_buf()?.is_empty() {
        return Ok(None);
    }
    let key = String::from_utf8(read_field(bytes)?).map_err(BatchError::KeyNotText)?;
    let value = read_field(bytes)?;
    Ok(Some((key, value)))
}

/// Reads a length, and then that many bytes.
fn read_field(bytes: &mut impl Read) -> Result<Vec<u8>, BatchError> {
    let mut length_bytes = [0; 4];
    bytes.read_exact(&mut length_bytes)?;
    let length = u32::from_be_bytes(length_bytes);
    if length > MAX_FIELD_BYTES {
        return Err(BatchError::WrongLength);
    }

    // The buffer grows only as bytes arrive, so a length that is overstated wastes no memory.
    let mut field = Vec::new();
    bytes.take(length.into()).read_to_end(&mut field)?;
    if field.len() < length as usize {
        return Err(BatchError::WrongLength);
    }
    Ok(field)
}

/// A batch that is being written to the outbox. Only the part that is being filled is in memory.
pub(super) struct OutgoingBatch {
    id: RandomId,
    /// The revision whose changes it carries.
    revision: i64,
    max_part_bytes: usize,
    part_index: u32,
    part: Vec<u8>,
}

/// Whether a part is the last of its batch.
#[derive(PartialEq)]
enum PartPosition {
    NotLast,
    Last,
}

impl OutgoingBatch {
    pub fn new(revision: i64, max_part_bytes: u32) -> Self {
        Self { id: rand::random(), revision, max_part_bytes: max_part_bytes as usize, part_index: 0, part: Vec::new() }
    }

    /// Adds an item, which may run over several parts.
    pub fn push(&mut self, db: Sql<'_>, key: &str, value: &[u8]) -> Result<(), DatabaseError> {
        let item = encode_item(key, value);
        let mut remaining = item.as_slice();
        while !remaining.is_empty() {
            // A full part is saved only once there is more to add, since until then it may be the last.
            if self.part.len() >= self.max_part_bytes {
                self.save_part(db, PartPosition::NotLast)?;
            }

            // At least one byte goes in, so that the loop ends whatever the size of a part is.
            let room = self.max_part_bytes.saturating_sub(self.part.len()).max(1);
            let (fitting, rest) = remaining.split_at(room.min(remaining.len()));
            self.part.extend_from_slice(fitting);
            remaining = rest;
        }
        Ok(())
    }

    /// Saves the last part. A batch with no items leaves nothing in the outbox.
    pub fn finish(mut self, db: Sql<'_>) -> Result<(), DatabaseError> {
        if self.part.is_empty() {
            return Ok(());
        }
        self.save_part(db, PartPosition::Last)
    }

    /// Moves the part that is being filled to the outbox, and starts the next one.
    fn save_part(&mut self, db: Sql<'_>, position: PartPosition) -> Result<(), DatabaseError> {
        let entry_id: RandomId = rand::random();
        let is_last = position == PartPosition::Last;
        db.execute(
            "INSERT INTO outbox (revision, id, batch, part, last, bytes) VALUES (?, ?, ?, ?, ?, ?)",
            (self.revision, entry_id, self.id, self.part_index, is_last, &self.part),
        )?;

        self.part_index += 1;
        self.part.clear();
        Ok(())
    }
}
