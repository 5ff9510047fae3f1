//! A store as one replica of a skein, and what it does when the relay's log is not the one that it knows.
//!
//! Every process on a store has its own [`Replica`], and several may be connected at once. They coordinate only through the store.

use braid_base::error::{Result, UserError};
use braid_log::wire::{Hello, Opened, RelayId};
use braid_log::{LogKeys, LogPosition, WarningSink};

use super::cursor::{OpenLog, SyncCursor, UrlHash};
use crate::store::Store;

/// One process's hold on a store, for syncing it.
pub struct Replica {
    /// The store, on a connection of its own.
    pub store: Store,
    pub(super) keys: LogKeys,
    pub(super) report: WarningSink,
    /// The relay that the store followed when this process last looked.
    last_relay: Option<RelayId>,
}

impl Replica {
    /// `report` is told when the relay has lost entries, and when entries cannot be read.
    pub fn new(store: Store, keys: LogKeys, report: WarningSink) -> Result<Self> {
        let cursor: SyncCursor = store.read(|reader| reader.sync_cursor())?;
        Ok(Self { store, keys, report, last_relay: cursor.relay })
    }

    /// Readies the store to follow a log that the relay has just opened. `cursor` is the one that the request gave.
    ///
    /// The log may not be the one that the store knows: the relay may be a different one, or may have lost entries.
    /// Then the store *restarts*: it reads the log from the beginning, and sends all that it has. Each restart adds one
    /// to the cursor's `epoch`.
    ///
    /// Returns `None` if another process has just restarted the store. The caller must then open the log again.
    pub(super) fn start_following(
        &mut self,
        hello: &Hello,
        url_hash: UrlHash,
        opened: &Opened,
        cursor: SyncCursor,
    ) -> Result<Option<OpenLog>> {
        self.check_not_moved_by_another_process(hello.relay, url_hash, &cursor)?;
        let part_bytes = braid_log::max_part_bytes(hello)?;
        let start = LogPosition { seq: opened.after, chain: opened.chain };
        let is_same_relay = cursor.relay == Some(hello.relay);
        let is_known_log = is_same_relay && opened.agrees;

        let new_cursor = if is_known_log { None } else { Some(restarted(&cursor, hello.relay, url_hash, start)) };
        if self.save_log_settings(cursor.epoch, part_bytes, new_cursor)? == SaveOutcome::Overtaken {
            return Ok(None);
        }

        let has_synced_before = cursor.epoch > 0;
        if has_synced_before && !is_known_log {
            let cause = if is_same_relay { "has lost entries" } else { "is a different one, or was wiped" };
            (self.report)(format!(
                "the sync server {cause}: reading its log from the start, and uploading the whole skein"
            ));
        }

        self.last_relay = Some(hello.relay);
        let epoch = new_cursor.unwrap_or(cursor).epoch;
        Ok(Some(OpenLog { epoch, last_received: start, head_when_opened: opened.head }))
    }

    /// Fails if this process was following `relay`, and another process has since moved the store to a different relay.
    ///
    /// Without this check, two processes with different settings would move the store back and forth, and upload the
    /// whole skein each time.
    fn check_not_moved_by_another_process(&self, relay: RelayId, url_hash: UrlHash, cursor: &SyncCursor) -> Result<()> {
        let store_has_left_relay = self.last_relay == Some(relay) && cursor.relay != Some(relay);
        // If the URL is the same, no process moved the store. The relay's id changed when it was wiped, and changed
        // back when it was restored.
        if store_has_left_relay && cursor.url_hash != Some(url_hash) {
            return Err(UserError::new(
                "another process has moved this store to a different sync server: restart this one",
            ));
        }
        Ok(())
    }

    /// Saves the largest size of part that the relay takes. Given a new cursor, it also restarts the store from there,
    /// which empties the inbox and queues the whole skein.
    ///
    /// It saves nothing if the store's epoch is no longer `expected_epoch`.
    fn save_log_settings(
        &mut self,
        expected_epoch: u64,
        part_bytes: u32,
        new_cursor: Option<SyncCursor>,
    ) -> Result<SaveOutcome> {
        // Most connections change nothing, and they must not wait for the write lock.
        if new_cursor.is_none() && self.store.read(|reader| reader.max_part_bytes())? == Some(part_bytes) {
            return Ok(SaveOutcome::Saved);
        }

        self.store.write(|writer| {
            if writer.sync_cursor::<SyncCursor>()?.epoch != expected_epoch {
                return Ok(SaveOutcome::Overtaken);
            }
            writer.set_max_part_bytes(part_bytes)?;
            if let Some(new_cursor) = new_cursor {
                writer.clear_inbox()?;
                writer.queue_whole_store()?;
                writer.set_sync_cursor(&new_cursor)?;
            }
            Ok(SaveOutcome::Saved)
        })
    }
}

#[derive(PartialEq)]
enum SaveOutcome {
    Saved,
    /// Another process has started the store on a new log, so nothing was saved.
    Overtaken,
}

/// The cursor with which a store starts again, at the beginning of this relay's log.
fn restarted(old: &SyncCursor, relay: RelayId, url_hash: UrlHash, start: LogPosition) -> SyncCursor {
    let is_new_url = old.url_hash != Some(url_hash);
    SyncCursor {
        epoch: old.epoch + 1,
        relay: Some(relay),
        url_hash: Some(url_hash),
        url_needs_choice: old.url_needs_choice || is_new_url,
        position: start,
        mid_batch: false,
    }
}
