//! The parts of a batch.
//!
//! A batch is applied whole but may be of any size, so it travels in parts that each fit in one entry.

use std::io::{self, Read};

use braid_base::error::UserError;

use crate::wire::Hello;

/// The size at which batches are cut, if the relay takes entries that large.
const PREFERRED_PART_BYTES: usize = 1 << 20;
/// The most that a part from another writer may hold once it is unpacked.
const MAX_UNPACKED_BYTES: u64 = 32 << 20;
/// The smallest limit on entries that leaves useful room for a part.
const SMALLEST_USABLE_ENTRY_LIMIT: usize = 1024;
/// Room in an entry for its nonce, its header and its authentication tag.
const ENTRY_OVERHEAD_BYTES: usize = 512;
/// Compression makes random bytes grow a little, so one byte in this many is kept free.
const GROWTH_MARGIN_DIVISOR: usize = 64;
const COMPRESSION_LEVEL: i32 = 1;

/// The id of a part or of a batch.
pub type RandomId = [u8; 16];

/// A part that is waiting to be sent.
pub struct OutboxPart {
    /// Its place in the outbox.
    pub sequence: i64,
    /// The id of the entry that will carry it. It is the same each time, so a part that is sent twice is stored once.
    pub id: RandomId,
    /// The id that all the parts of its batch share.
    pub batch: RandomId,
    /// Its place in the batch, counted from 0.
    pub index: u32,
    /// Whether it is the batch's last part.
    pub is_last: bool,
    /// Its share of the batch's bytes, not yet compressed.
    pub bytes: Vec<u8>,
}

/// Why a part cannot be made or unpacked.
#[derive(Debug, thiserror::Error)]
pub enum PartError {
    /// The relay's entries are too small to carry parts.
    #[error("the relay's --max-entry-bytes is under 1024, which is too small for a skein")]
    EntryLimitTooSmall,
    /// The part would take more memory than a reader gives it.
    #[error("it is over the limit of 32 MiB when unpacked")]
    TooLarge,
    /// The part is not valid Zstandard.
    #[error(transparent)]
    Corrupt(#[from] io::Error),
}

impl From<PartError> for UserError {
    fn from(error: PartError) -> Self {
        Self::new(error.to_string())
    }
}

/// The size of part that is sure to fit in one of this relay's entries.
pub fn max_part_bytes(hello: &Hello) -> Result<u32, PartError> {
    if hello.max_entry_bytes < SMALLEST_USABLE_ENTRY_LIMIT {
        return Err(PartError::EntryLimitTooSmall);
    }
    let room = hello.max_entry_bytes - ENTRY_OVERHEAD_BYTES;
    let room_before_compression = room / GROWTH_MARGIN_DIVISOR * (GROWTH_MARGIN_DIVISOR - 1);
    Ok(room_before_compression.min(PREFERRED_PART_BYTES) as u32)
}

/// Compresses a part's bytes.
pub(crate) fn pack_part(bytes: &[u8]) -> io::Result<Vec<u8>> {
    zstd::bulk::compress(bytes, COMPRESSION_LEVEL)
}

/// Decompresses the body of an entry that carries a part.
pub fn unpack_part(packed: &[u8]) -> Result<Vec<u8>, PartError> {
    let decoder = zstd::Decoder::with_buffer(packed)?;
    let mut bytes = Vec::new();
    // One byte past the limit is enough to know that the part is over it.
    decoder.take(MAX_UNPACKED_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_UNPACKED_BYTES {
        return Err(PartError::TooLarge);
    }
    Ok(bytes)
}
