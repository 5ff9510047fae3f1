//! Decrypts the log's entries, and divides them into [`Run`]s.
//!
//! Most entries are whole batches. Those that come together share a run, so that each strand is loaded and saved once
//! for all its updates. A store that is far behind then catches up about as fast as if they had been one batch.

use std::collections::BTreeMap;
use std::iter;

use braid_base::error::{Result, UserError};
use braid_log::wire::EntryId;
use braid_log::{EncryptedEntry, EntryKind, LogKeys, LogPosition, RandomId, Unreadable, unpack_part};

use super::incoming_part::IncomingPart;
use crate::store::{BatchItem, KeyedValues, Reader, decode_items};

/// A run takes no more batches once it has this many bytes, since they are all in memory.
const MAX_RUN_BYTES: usize = 48 << 20;

/// An entry that the relay has sent.
pub(super) struct ReceivedEntry<'a> {
    /// The log's position just after it.
    pub(super) position: LogPosition,
    pub(super) id: EntryId,
    /// Still encrypted.
    pub(super) body: &'a [u8],
}

/// Entries that are next to each other in the log, and are applied in one transaction.
pub(super) struct Run {
    /// How many entries it has. That is one, unless they are [`RunKind::Batches`].
    pub(super) length: usize,
    /// The log's position just after it.
    pub(super) end: LogPosition,
    pub(super) kind: RunKind,
}

pub(super) enum RunKind {
    Batches(Batches),
    /// One of several parts of another replica's batch.
    Part(IncomingPart),
    /// An entry that could not be decrypted or decoded.
    Unreadable(UserError),
    /// It says that the skein has moved, or moved back.
    MoveNotice,
    /// The entry that ended the skein, as the store keeps it.
    Seal(Vec<u8>),
    /// An entry in a format that this release does not know.
    TooNew(UserError),
}

/// Other replicas' whole batches, and this store's own parts.
#[derive(Default)]
pub(super) struct Batches {
    values_by_key: BTreeMap<String, Vec<Vec<u8>>>,
    bytes: usize,
    /// The store has had these changes since it made them. Taking them out of the outbox is what confirms them.
    pub(super) own_entry_ids: Vec<RandomId>,
    /// Whether the last entry is an own part that others must follow.
    pub(super) ends_mid_batch: bool,
}

/// One entry, decrypted.
enum Content {
    OwnPart { is_last: bool },
    WholeBatch(Vec<BatchItem>),
    NeedsOwnRun(RunKind),
}

impl Run {
    /// The longest run that starts with the first of `entries`, which must not be empty.
    pub(super) fn at_start_of(entries: &[ReceivedEntry<'_>], keys: &LogKeys, store: &Reader<'_>) -> Result<Self> {
        let mut batches = Batches::default();
        let mut length = 0;
        let mut end = entries[0].position;

        for entry in entries {
            let is_consecutive = length == 0 || entry.position.seq == end.seq + 1;
            if !is_consecutive || batches.bytes >= MAX_RUN_BYTES {
                break;
            }
            match read_content(entry, keys, store)? {
                Content::OwnPart { is_last } => batches.add_own_part(entry.id.0, is_last),
                Content::WholeBatch(items) => batches.add(items),
                Content::NeedsOwnRun(kind) if length == 0 => return Ok(Self { length: 1, end, kind }),
                Content::NeedsOwnRun(_) => break,
            }
            length += 1;
            end = entry.position;
        }
        Ok(Self { length, end, kind: RunKind::Batches(batches) })
    }

    /// What the run brings to merge. A part brings its batch if the inbox has all of that, in `part_count_if_whole`
    /// parts.
    pub(super) fn items<'a>(
        &'a self,
        store: Reader<'a>,
        part_count_if_whole: Option<u32>,
    ) -> Box<dyn Iterator<Item = Result<KeyedValues>> + 'a> {
        match (&self.kind, part_count_if_whole) {
            (RunKind::Batches(batches), _) => Box::new(batches.items().map(Ok)),
            (RunKind::Part(part), Some(part_count)) => Box::new(part.items_of_batch(store, part_count)),
            (RunKind::Unreadable(fault), _) => Box::new(iter::once(Err(fault.clone()))),
            _ => Box::new(iter::empty()),
        }
    }
}

impl Batches {
    fn add_own_part(&mut self, entry_id: RandomId, is_last: bool) {
        self.own_entry_ids.push(entry_id);
        self.ends_mid_batch = !is_last;
    }

    fn add(&mut self, items: Vec<BatchItem>) {
        for (key, value) in items {
            self.bytes += size_of::<BatchItem>() + key.len() + value.len();
            self.values_by_key.entry(key).or_default().push(value);
        }
        self.ends_mid_batch = false;
    }

    fn items(&self) -> impl Iterator<Item = KeyedValues> {
        self.values_by_key.iter().map(|(key, values)| KeyedValues { key: key.clone(), values: values.clone() })
    }
}

/// Decrypts and decodes one entry. An error is a failure of the store, and says nothing about the entry.
fn read_content(entry: &ReceivedEntry<'_>, keys: &LogKeys, store: &Reader<'_>) -> Result<Content> {
    let (kind, body) = match keys.decrypt(entry.id, entry.body) {
        Ok(plaintext) => plaintext,
        Err(error @ Unreadable::NewerFormat(_)) => return Ok(Content::NeedsOwnRun(RunKind::TooNew(error.into()))),
        Err(error) => return Ok(Content::NeedsOwnRun(RunKind::Unreadable(error.into()))),
    };

    let run_kind = match kind {
        EntryKind::Part { last, .. } if store.is_in_outbox(entry.id.0)? => {
            return Ok(Content::OwnPart { is_last: last });
        }
        EntryKind::Part { index: 0, last: true, .. } => match decode_whole_batch(&body) {
            Ok(items) => return Ok(Content::WholeBatch(items)),
            Err(fault) => RunKind::Unreadable(fault),
        },
        EntryKind::Part { batch, index, last } => {
            RunKind::Part(IncomingPart { batch: batch.0, index, is_last: last, packed: body })
        }
        EntryKind::Rotated { .. } => {
            RunKind::Seal(EncryptedEntry { id: entry.id, body: entry.body.to_vec() }.to_bytes())
        }
        EntryKind::Moved { .. } | EntryKind::Resumed => RunKind::MoveNotice,
    };
    Ok(Content::NeedsOwnRun(run_kind))
}

fn decode_whole_batch(packed: &[u8]) -> Result<Vec<BatchItem>> {
    let bytes = unpack_part(packed)?;
    decode_items(bytes.as_slice()).collect()
}
