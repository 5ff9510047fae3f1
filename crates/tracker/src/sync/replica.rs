//! A store's side of sync: where it stands in the log, and applying what comes next.
//!
//! Every process on a store has its own connection and hears every entry. Whichever
//! comes first applies it, and the place that is saved with it stops the others.

use std::io::{self, BufReader, Read};

use braid_base::error::{Result, UserError, counted};
use braid_log::RandomId;
use braid_log::wire::{Hello, Hex, Opened, RelayId};
use serde::{Deserialize, Serialize};

use crate::store::{self, Reader, Store, Writer};
use braid_log::{EncryptedEntry, EntryKind, LogKeys, LogPosition, Unreadable, WarningSink};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SyncCursor {
    /// How many times the store has started a log from its beginning.
    pub epoch: u64,
    pub relay: Option<RelayId>,
    /// The URL at which it met that relay.
    pub via: Option<UrlHash>,
    /// Whether meeting it there gives it no right to the user's token. The first release, which
    /// sent the token to any server, lacks this key.
    pub via_needs_choice: bool,
    pub at: LogPosition,
    /// Whether the last entry left its batch unfinished.
    pub mid_batch: bool,
}

/// A hash of a URL, which may itself hold a password.
pub type UrlHash = Hex<32>;

pub fn hash_url(url: &str) -> UrlHash {
    Hex(blake3::hash(url.as_bytes()).into())
}

pub struct Entry {
    pub mark: LogPosition,
    pub sealed: EncryptedEntry,
}

pub struct Replica {
    pub store: Store,
    pub(super) keys: LogKeys,
    report: WarningSink,
    /// The relay that the store followed when this process last looked.
    followed: Option<RelayId>,
}

/// What a connection knows of the log that it follows.
pub struct Cursor {
    pub epoch: u64,
    /// The last entry that the relay sent on this connection.
    pub told: LogPosition,
    /// The log's head when it was opened.
    pub head: i64,
}

impl Replica {
    pub fn new(store: Store, keys: LogKeys, report: WarningSink) -> Result<Self> {
        let followed = store.read(|store| store.sync_cursor::<SyncCursor>())?.relay;
        Ok(Self { store, keys, report, followed })
    }

    /// Takes the relay's answer to a log opened at `asked`. If that is not the log that the store knows,
    /// the store starts again and queues all that it has. `None` if another process has just done so.
    pub(super) fn follow(
        &mut self,
        hello: &Hello,
        via: UrlHash,
        opened: &Opened,
        asked: SyncCursor,
    ) -> Result<Option<Cursor>> {
        let is_same_relay = asked.relay == Some(hello.relay);
        // Two processes with different settings would otherwise take turns to upload everything.
        // At one URL, it is the relay that has changed and changed back: wiped, then restored.
        if !is_same_relay && self.followed == Some(hello.relay) && asked.via != Some(via) {
            return Err(UserError::new("another process has moved this store to a different relay: restart this one"));
        }
        let (told, size) = (LogPosition { seq: opened.after, chain: opened.chain }, braid_log::max_part_bytes(hello)?);
        let starts_again = !(is_same_relay && opened.agrees);
        let epoch = asked.epoch + u64::from(starts_again);
        if starts_again || self.store.read(|store| store.max_part_bytes())? != Some(size) {
            let is_first = self.store.write(|store| {
                if store.sync_cursor::<SyncCursor>()?.epoch != asked.epoch {
                    return Ok(false);
                }
                store.set_max_part_bytes(size)?;
                if starts_again {
                    store.remove_from_inbox(None)?;
                    store.queue_whole_store()?;
                    let relay = Some(hello.relay);
                    let via = Some(via);
                    let via_needs_choice = asked.via_needs_choice || asked.via != via;
                    store.set_sync_cursor(&SyncCursor {
                        epoch,
                        relay,
                        via,
                        via_needs_choice,
                        at: told,
                        mid_batch: false,
                    })?;
                }
                Ok(true)
            })?;
            if !is_first {
                return Ok(None);
            }
        }
        if starts_again && asked.epoch > 0 {
            let why = if is_same_relay { "has lost entries" } else { "is a different one, or was wiped" };
            (self.report)(format!("the relay {why}: reading its log from the start, and uploading the whole skein"));
        }
        self.followed = Some(hello.relay);
        Ok(Some(Cursor { epoch, told, head: opened.head }))
    }

    /// Applies entries in one transaction. Returns whether the cursor still holds: if not, open the log again.
    pub(super) fn apply(&mut self, cursor: &mut Cursor, entries: &[Entry]) -> Result<bool> {
        let mut passed = Vec::new();
        let holds = self.store.write(|store| {
            let mut place: SyncCursor = store.sync_cursor()?;
            if place.epoch != cursor.epoch || store.seal()?.is_some() {
                return Ok(Ok(false));
            }
            let (mut holds, start) = (Ok(true), place);
            for Entry { mark, sealed } in entries {
                let before = std::mem::replace(&mut cursor.told, *mark);
                if place.at.seq > mark.seq || place.at == *mark {
                    continue;
                }
                if place.at != before || mark.seq != before.seq + 1 {
                    holds = Ok(false);
                    break;
                }
                let taken = match self.keys.decrypt(sealed.id, &sealed.body) {
                    Err(Unreadable::Newer(error)) => {
                        holds = Err(error);
                        break;
                    }
                    Err(Unreadable::Damaged(error)) => Err(error),
                    Ok((EntryKind::Part { last, .. }, _)) if store.remove_from_outbox(sealed.id.0)? => Ok(last),
                    Ok((EntryKind::Part { batch, index, last }, body)) => {
                        take_part(store, batch.0, index, last, &body)?
                    }
                    Ok((EntryKind::Rotated { .. }, _)) => {
                        store.set_seal(&sealed.to_bytes())?;
                        (place.at, holds) = (*mark, Ok(false));
                        break;
                    }
                    Ok((EntryKind::Moved { .. } | EntryKind::Resumed, _)) => {
                        // Only the relay knows whether this one still closes the log.
                        holds = holds.map(|holds| holds && mark.seq <= cursor.head);
                        Ok(true)
                    }
                };
                (place.at, place.mid_batch) = (*mark, matches!(taken, Ok(false)));
                passed.extend(taken.err().map(|error| (mark.seq, error.message)));
            }
            if place != start {
                store.set_sync_cursor(&place)?;
            }
            if place.at.seq >= cursor.head {
                store.record_fetched()?;
            }
            Ok(holds)
        })?;
        if let Some((seq, why)) = passed.first() {
            (self.report)(format!(
                "passed over {} in the log (entry {seq}: {why}); if strands are missing, run `braid sync --resend` \
                on a replica that has them",
                counted(passed.len(), "unreadable change")
            ));
        }
        holds
    }
}

/// Returns whether the part finished its batch, or else what is wrong with that batch.
fn take_part(store: &mut Writer<'_>, batch: RandomId, index: u32, last: bool, body: &[u8]) -> Result<Result<bool>> {
    let merged = if index == 0 && last {
        match braid_log::decompress_part(body) {
            Ok(bytes) => store.merge_batch(store::decode_items(&bytes[..]))?,
            Err(error) => Err(error),
        }
    } else {
        let Some(count) = store.add_to_inbox(batch, index, last, body)? else { return Ok(Ok(false)) };
        let parts = Parts { store: **store, batch, indices: 0..count, part: io::Cursor::default() };
        let merged = store.merge_batch(store::decode_items(BufReader::new(parts)))?;
        store.remove_from_inbox(Some(batch))?;
        merged
    };
    Ok(merged.map(|()| true))
}

/// A batch's bytes, with one part unpacked at a time.
struct Parts<'a> {
    store: Reader<'a>,
    batch: RandomId,
    indices: std::ops::Range<u32>,
    part: io::Cursor<Vec<u8>>,
}

impl Read for Parts<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let count = self.part.read(buffer)?;
            let Some(index) = (count == 0).then(|| self.indices.next()).flatten() else { return Ok(count) };
            let part = self.store.inbox_part(self.batch, index).and_then(|part| braid_log::decompress_part(&part));
            self.part = io::Cursor::new(part.map_err(io::Error::other)?);
        }
    }
}
