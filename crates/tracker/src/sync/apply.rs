//! Applies the log's entries to the store, in order and each once.
//!
//! Every connected process on a store receives every entry. Whichever comes first applies it, and saves the cursor in
//! the same transaction. The others then find that the cursor is past the entry, and skip it without taking the lock.

use braid_base::error::{Result, UserError, counted};
use braid_log::LogPosition;

use super::cursor::{OpenLog, SyncCursor};
use super::replica::Replica;
use super::run::{ReceivedEntry, Run, RunKind};
use crate::store::{MergeOutcome, Store, Writer};

/// What a connection must do once its entries have been applied.
pub(super) enum AfterApplying {
    KeepFollowing,
    /// What it knows of the log is out of date, so it must open the log again.
    Reopen,
    /// It must end, since nothing after this entry can be applied.
    Fail(UserError),
}

/// What came of trying to apply a run.
enum RunOutcome {
    Applied,
    /// The cursor has moved past its one entry, which has this fault.
    PassedOver(UserError),
    /// Nothing was applied, because one of its several batches has a fault.
    HasFault,
    /// Nothing was applied, because another process has moved the cursor.
    Overtaken,
}

/// An entry that was skipped, because it could not be read or because the batch that it completed was rejected.
struct PassedOver {
    seq: i64,
    fault: UserError,
}

/// Applies entries, and warns of those that cannot be read. An error is a failure of the store.
pub(super) fn apply_entries(
    replica: &mut Replica,
    log: &mut OpenLog,
    entries: &[ReceivedEntry<'_>],
) -> Result<AfterApplying> {
    let mut passed_over = Vec::new();
    let next = apply_in_runs(replica, log, entries, &mut passed_over);

    if let Some(PassedOver { seq, fault }) = passed_over.first() {
        let count = counted(passed_over.len(), "unreadable change");
        let reason = &fault.message;
        (replica.report)(format!(
            "passed over {count} in the log (entry {seq}: {reason}); if strands are missing, run `braid sync --resend` \
             on a replica that has them"
        ));
    }
    next
}

/// Applies the entries that the store does not have yet, one [`Run`] at a time. Those that cannot be read are added to
/// `passed_over`.
///
/// It stops early at an entry that does not follow on from the cursor, at a seal, and at an entry in a newer format.
fn apply_in_runs(
    replica: &mut Replica,
    log: &mut OpenLog,
    mut entries: &[ReceivedEntry<'_>],
    passed_over: &mut Vec<PassedOver>,
) -> Result<AfterApplying> {
    let mut next = AfterApplying::KeepFollowing;
    let mut max_run_length = usize::MAX;
    loop {
        let (cursor, is_sealed) =
            replica.store.read(|reader| Ok((reader.sync_cursor::<SyncCursor>()?, reader.seal()?.is_some())))?;
        // Since this connection opened the log, the store may have been started on a new log, or sealed.
        if cursor.epoch != log.epoch || is_sealed {
            return Ok(AfterApplying::Reopen);
        }

        entries = skip_applied(entries, cursor.position, log);
        let Some(first) = entries.first() else {
            record_if_fetched(&mut replica.store, &cursor, log)?;
            return Ok(next);
        };
        if cursor.position != log.last_received || first.position.seq != cursor.position.seq + 1 {
            return Ok(AfterApplying::Reopen);
        }

        let candidates = &entries[..entries.len().min(max_run_length)];
        let run = replica.store.read(|reader| Run::at_start_of(candidates, &replica.keys, reader))?;
        match run.kind {
            RunKind::TooNew(error) => return Ok(AfterApplying::Fail(error)),
            // A notice that the skein has moved holds only while it closes the log, which only the relay knows. If the
            // notice was appended after the log was opened, open the log again to ask.
            RunKind::MoveNotice if run.end.seq > log.head_when_opened => next = AfterApplying::Reopen,
            _ => {}
        }

        // Halving a run that has a fault soon leaves the batch at fault on its own.
        match apply_run(&mut replica.store, &run, &cursor, log)? {
            RunOutcome::Applied => max_run_length = max_run_length.saturating_mul(2),
            RunOutcome::PassedOver(fault) => passed_over.push(PassedOver { seq: run.end.seq, fault }),
            RunOutcome::HasFault => max_run_length = run.length / 2,
            RunOutcome::Overtaken => {}
        }
    }
}

/// The entries from the first that a store at `applied` lacks.
fn skip_applied<'a, 'body>(
    entries: &'a [ReceivedEntry<'body>],
    applied: LogPosition,
    log: &mut OpenLog,
) -> &'a [ReceivedEntry<'body>] {
    // A position is an entry's number with a hash of the log up to it. So equal positions mean equal histories.
    let is_applied = |entry: &&ReceivedEntry<'_>| entry.position.seq < applied.seq || entry.position == applied;
    let (skipped, rest) = entries.split_at(entries.iter().take_while(is_applied).count());
    if let Some(last) = skipped.last() {
        log.last_received = last.position;
    }
    rest
}

/// Marks the store as fetched if it has all that the log had when it was opened. The process that applied those entries
/// may have opened the log later, and so have been waiting for more.
fn record_if_fetched(store: &mut Store, cursor: &SyncCursor, log: &OpenLog) -> Result<()> {
    if cursor.position.seq >= log.head_when_opened && !store.read(|reader| reader.is_fetched())? {
        store.write(|writer| writer.record_fetched())?;
    }
    Ok(())
}

/// Applies a run that follows on from `cursor`, and moves the cursor past it in the same transaction.
fn apply_run(store: &mut Store, run: &Run, cursor: &SyncCursor, log: &OpenLog) -> Result<RunOutcome> {
    let mut part_count_if_whole = None;
    if let RunKind::Part(part) = &run.kind {
        // The part is saved first, so that its whole batch can be read without the lock. Saving it twice does no harm.
        let Some(count) = write_unless_overtaken(store, cursor, |writer| part.add_to_inbox(writer))? else {
            return Ok(RunOutcome::Overtaken);
        };
        part_count_if_whole = count;
    }
    let ahead = store.read(|reader| reader.merge_ahead(run.items(*reader, part_count_if_whole)))?;

    let outcome = write_unless_overtaken(store, cursor, |writer| {
        let outcome = match writer.merge(run.items(**writer, part_count_if_whole), ahead)? {
            MergeOutcome::Merged => RunOutcome::Applied,
            MergeOutcome::Rejected(fault) if run.length == 1 => RunOutcome::PassedOver(fault),
            MergeOutcome::Rejected(_) => {
                writer.discard();
                return Ok(RunOutcome::HasFault);
            }
        };

        let mid_batch = record_run(writer, run, part_count_if_whole)?;
        writer.set_sync_cursor(&SyncCursor { position: run.end, mid_batch, ..*cursor })?;
        if run.end.seq >= log.head_when_opened {
            writer.record_fetched()?;
        }
        Ok(outcome)
    })?;
    Ok(outcome.unwrap_or(RunOutcome::Overtaken))
}

/// Saves what a run changes besides strands and facts: the outbox, the inbox or the seal. Returns whether the run
/// leaves a batch unfinished.
fn record_run(writer: &mut Writer<'_>, run: &Run, part_count_if_whole: Option<u32>) -> Result<bool> {
    match &run.kind {
        RunKind::Batches(batches) => {
            for &entry_id in &batches.own_entry_ids {
                writer.remove_from_outbox(entry_id)?;
            }
            return Ok(batches.ends_mid_batch);
        }
        RunKind::Part(_) if part_count_if_whole.is_none() => return Ok(true),
        RunKind::Part(part) => writer.remove_batch_from_inbox(part.batch)?,
        RunKind::Seal(seal) => writer.set_seal(seal)?,
        RunKind::Unreadable(_) | RunKind::MoveNotice | RunKind::TooNew(_) => {}
    }
    Ok(false)
}

/// Runs `write` in a transaction if the store's cursor is still `expected`. Otherwise it returns `None`.
fn write_unless_overtaken<T>(
    store: &mut Store,
    expected: &SyncCursor,
    write: impl FnOnce(&mut Writer<'_>) -> Result<T>,
) -> Result<Option<T>> {
    store.write(|writer| {
        let is_overtaken = writer.sync_cursor::<SyncCursor>()? != *expected || writer.seal()?.is_some();
        if is_overtaken { Ok(None) } else { write(writer).map(Some) }
    })
}
