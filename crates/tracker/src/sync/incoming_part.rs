//! A part of another replica's batch of several. It waits in the inbox until the batch is whole.

use std::io::{self, BufReader, Read};
use std::ops::Range;

use braid_base::error::Result;
use braid_log::{RandomId, unpack_part};

use crate::store::{KeyedValues, Reader, Writer, decode_items};

/// A decrypted entry that carries a part of a batch.
pub(super) struct IncomingPart {
    pub(super) batch: RandomId,
    pub(super) index: u32,
    pub(super) is_last: bool,
    /// The part's bytes, still compressed.
    pub(super) packed: Vec<u8>,
}

impl IncomingPart {
    /// Keeps the part. Returns the batch's number of parts if the inbox now has all of them.
    pub(super) fn add_to_inbox(&self, writer: &mut Writer<'_>) -> Result<Option<u32>> {
        writer.add_to_inbox(self.batch, self.index, self.is_last, &self.packed)
    }

    /// The items of the part's batch, read from the inbox.
    pub(super) fn items_of_batch(
        &self,
        store: Reader<'_>,
        part_count: u32,
    ) -> impl Iterator<Item = Result<KeyedValues>> {
        let bytes = InboxBatch::new(store, self.batch, part_count);
        decode_items(BufReader::new(bytes)).map(|item| item.map(KeyedValues::from))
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
