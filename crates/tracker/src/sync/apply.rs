//! Applies the log's entries to the store, in order and each once.
//!
//! Every process on a store receives every entry. Whichever comes first applies it, and saves the cursor in the same
//! transaction. The others then find that the cursor is past the entry, and skip it.

use braid_base::error::{Result, UserError, counted};
use braid_log::{EncryptedEntry, EntryKind, LogKeys, LogPosition, Unreadable};

use super::cursor::{OpenLog, SyncCursor};
use super::incoming_part::{IncomingPart, PartOutcome};
use super::replica::Replica;
use crate::store::Writer;

/// An entry that the relay has sent.
pub(super) struct ReceivedEntry {
    /// The log's position just after it.
    pub(super) position: LogPosition,
    pub(super) entry: EncryptedEntry,
}

/// What a connection must do once its entries have been applied.
pub(super) enum AfterApplying {
    KeepFollowing,
    /// What it knows of the log is out of date, so it must open the log again.
    Reopen,
    /// It must end, since nothing after this entry can be applied.
    Fail(UserError),
}

/// What came of one entry.
enum EntryOutcome {
    /// It was a part of a batch, or could not be read at all.
    Part(PartOutcome),
    /// It says that the skein has moved, or moved back.
    MoveNotice,
    /// It ended the skein.
    Seal,
    /// It is in a format that this release does not know.
    TooNew(UserError),
}

/// An entry that was skipped, because it could not be read or because the batch that it completed was rejected.
struct PassedOver {
    seq: i64,
    fault: UserError,
}

/// Applies entries in one transaction, and warns of those that cannot be read. An error is a failure of the store.
pub(super) fn apply_entries(
    replica: &mut Replica,
    log: &mut OpenLog,
    entries: &[ReceivedEntry],
) -> Result<AfterApplying> {
    let mut passed_over = Vec::new();
    let next = replica.store.write(|writer| {
        let saved_cursor: SyncCursor = writer.sync_cursor()?;
        // Since this connection opened the log, another process may have started the store on a new log, or sealed it.
        if saved_cursor.epoch != log.epoch || writer.seal()?.is_some() {
            return Ok(AfterApplying::Reopen);
        }

        let mut cursor = saved_cursor;
        let next = apply_in_order(writer, &replica.keys, log, &mut cursor, entries, &mut passed_over)?;
        if cursor != saved_cursor {
            writer.set_sync_cursor(&cursor)?;
        }
        if cursor.position.seq >= log.head_when_opened {
            writer.record_fetched()?;
        }
        Ok(next)
    })?;

    if let Some(PassedOver { seq, fault }) = passed_over.first() {
        let count = counted(passed_over.len(), "unreadable change");
        let reason = &fault.message;
        (replica.report)(format!(
            "passed over {count} in the log (entry {seq}: {reason}); if strands are missing, run `braid sync --resend` \
             on a replica that has them"
        ));
    }
    Ok(next)
}

/// Applies the entries that the store does not have yet, and moves `cursor` past each. Those that cannot be read are
/// added to `passed_over`.
///
/// It stops early at an entry that does not follow on from `cursor`, at a seal, and at an entry in a newer format.
fn apply_in_order(
    writer: &mut Writer<'_>,
    keys: &LogKeys,
    log: &mut OpenLog,
    cursor: &mut SyncCursor,
    entries: &[ReceivedEntry],
    passed_over: &mut Vec<PassedOver>,
) -> Result<AfterApplying> {
    let mut next = AfterApplying::KeepFollowing;
    for &ReceivedEntry { position, ref entry } in entries {
        let previous = log.last_received;
        log.last_received = position;

        // A position is an entry's number with a hash of the log up to it. So equal positions mean equal histories.
        let is_already_applied = cursor.position.seq > position.seq || cursor.position == position;
        if is_already_applied {
            continue;
        }
        let comes_next = cursor.position == previous && position.seq == previous.seq + 1;
        if !comes_next {
            return Ok(AfterApplying::Reopen);
        }

        match apply_entry(writer, keys, entry)? {
            EntryOutcome::Part(PartOutcome::MorePartsToCome) => cursor.mid_batch = true,
            EntryOutcome::Part(PartOutcome::BatchApplied) => cursor.mid_batch = false,
            EntryOutcome::Part(PartOutcome::BatchRejected(fault)) => {
                cursor.mid_batch = false;
                passed_over.push(PassedOver { seq: position.seq, fault });
            }
            EntryOutcome::MoveNotice => {
                cursor.mid_batch = false;
                // A notice that the skein has moved holds only while it closes the log, which only the relay knows. If
                // the notice was appended after the log was opened, open the log again to ask.
                if position.seq > log.head_when_opened {
                    next = AfterApplying::Reopen;
                }
            }
            EntryOutcome::Seal => {
                cursor.position = position;
                return Ok(AfterApplying::Reopen);
            }
            EntryOutcome::TooNew(error) => return Ok(AfterApplying::Fail(error)),
        }
        cursor.position = position;
    }
    Ok(next)
}

/// Decrypts one entry and acts on it. An entry that cannot be decrypted counts as a rejected batch.
fn apply_entry(writer: &mut Writer<'_>, keys: &LogKeys, entry: &EncryptedEntry) -> Result<EntryOutcome> {
    let (kind, body) = match keys.decrypt(entry.id, &entry.body) {
        Ok(plaintext) => plaintext,
        Err(error @ Unreadable::NewerFormat(_)) => return Ok(EntryOutcome::TooNew(error.into())),
        Err(error) => return Ok(EntryOutcome::Part(PartOutcome::BatchRejected(error.into()))),
    };

    match kind {
        EntryKind::Part { batch, index, last } => {
            let part = IncomingPart { entry_id: entry.id.0, batch: batch.0, index, is_last: last, packed: &body };
            Ok(EntryOutcome::Part(part.apply(writer)?))
        }
        EntryKind::Rotated { .. } => {
            writer.set_seal(&entry.to_bytes())?;
            Ok(EntryOutcome::Seal)
        }
        EntryKind::Moved { .. } | EntryKind::Resumed => Ok(EntryOutcome::MoveNotice),
    }
}
