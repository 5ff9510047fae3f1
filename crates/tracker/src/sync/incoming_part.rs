//! What a store does with a part that it reads in the log.
//!
//! Its own part leaves the outbox, which is what confirms a write. Another replica's waits in the inbox until its
//! batch is whole, and then the batch is merged.

use std::io::{self, BufReader, Read};
use std::ops::Range;

use braid_base::error::{Result, UserError};
use braid_log::{RandomId, unpack_part};

use crate::store::{BatchOutcome, Reader, Writer, decode_items};

/// A decrypted entry that carries a part of a batch.
pub(super) struct IncomingPart<'a> {
    pub(super) entry_id: RandomId,
    pub(super) batch: RandomId,
    pub(super) index: u32,
    pub(super) is_last: bool,
    /// The part's bytes, still compressed.
    pub(super) packed: &'a [u8],
}

/// The state of a batch after one of its parts has been read.
pub(super) enum PartOutcome {
    MorePartsToCome,
    /// The batch is whole, and the store has all its changes.
    BatchApplied,
    /// None of the batch was applied, because of this fault in it.
    BatchRejected(UserError),
}

impl From<BatchOutcome> for PartOutcome {
    fn from(outcome: BatchOutcome) -> Self {
        match outcome {
            BatchOutcome::Merged => Self::BatchApplied,
            BatchOutcome::Rejected(fault) => Self::BatchRejected(fault),
        }
    }
}

impl IncomingPart<'_> {
    /// Removes the part from the outbox if it is this store's own. Otherwise merges its batch, once that is whole.
    ///
    /// An error is a failure of the store, and says nothing about the part.
    pub(super) fn apply(&self, writer: &mut Writer<'_>) -> Result<PartOutcome> {
        let is_own_part = writer.remove_from_outbox(self.entry_id)?;
        if is_own_part {
            // The store has had these changes since it made them.
            return Ok(if self.is_last { PartOutcome::BatchApplied } else { PartOutcome::MorePartsToCome });
        }

        let is_whole_batch = self.index == 0 && self.is_last;
        if is_whole_batch { self.merge_alone(writer) } else { self.merge_through_inbox(writer) }
    }

    /// Merges a batch that has only this part, and so has no need of the inbox.
    fn merge_alone(&self, writer: &mut Writer<'_>) -> Result<PartOutcome> {
        let bytes = match unpack_part(self.packed) {
            Ok(bytes) => bytes,
            Err(fault) => return Ok(PartOutcome::BatchRejected(fault.into())),
        };
        let outcome = writer.apply_batch(decode_items(bytes.as_slice()))?;
        Ok(outcome.into())
    }

    /// Keeps the part in the inbox, and merges its batch if that is now whole.
    fn merge_through_inbox(&self, writer: &mut Writer<'_>) -> Result<PartOutcome> {
        let part_count_if_whole = writer.add_to_inbox(self.batch, self.index, self.is_last, self.packed)?;
        let Some(part_count) = part_count_if_whole else {
            return Ok(PartOutcome::MorePartsToCome);
        };

        let bytes = InboxBatch::new(**writer, self.batch, part_count);
        let outcome = writer.apply_batch(decode_items(BufReader::new(bytes)))?;
        writer.remove_batch_from_inbox(self.batch)?;
        Ok(outcome.into())
    }
}

/// Reads the bytes of a batch that is in the inbox. Only one part is in memory at a time, however large the batch is.
struct InboxBatch<'a> {
    store: Reader<'a>,
    batch: RandomId,
    unread_indices: Range<u32>,
    current_part: io::Cursor<Vec<u8>>,
}

impl<'a> InboxBatch<'a> {
    fn new(store: Reader<'a>, batch: RandomId, part_count: u32) -> Self {
        Self { store, batch, unread_indices: 0..part_count, current_part: io::Cursor::default() }
    }

    fn load_part(&self, index: u32) -> Result<Vec<u8>> {
        let packed = self.store.inbox_part(self.batch, index)?;
        Ok(unpack_part(&packed)?)
    }
}

impl Read for InboxBatch<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let count = self.current_part.read(buffer)?;
            if count > 0 {
                return Ok(count);
            }

            let Some(index) = self.unread_indices.next() else {
                return Ok(0);
            };
            let part = self.load_part(index).map_err(io::Error::other)?;
            self.current_part = io::Cursor::new(part);
        }
    }
}
