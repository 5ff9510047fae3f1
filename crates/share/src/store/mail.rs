//! Stores messages on their way out, the parts of those on their way in, and how far each log has been read.

use braid_log::wire::LogAddress;
use braid_log::{LogPosition, RandomId};
use rusqlite::OptionalExtension;
use serde::{Deserialize, Serialize};

use super::error::StoreResult;
use super::records::Record;
use super::transaction::Tx;
use crate::model::limits::MAX_PEER_MESSAGE_SIZE;
use crate::model::message::{Body, PeerMessage};
use crate::model::people::Peer;
use crate::model::signed::{FORMAT, NodeId};

/// How many bytes of unfinished messages are kept for one peer: enough for two of the largest.
const INBOX_BYTES_PER_PEER: i64 = 2 * MAX_PEER_MESSAGE_SIZE.max as i64;
/// What each part counts for on top of its bytes, so that empty parts cannot fill the disk.
const OVERHEAD_BYTES_PER_PART: i64 = 256;

/// A message in the outbox.
pub struct QueuedMessage {
    /// Its place in the outbox. Each message gets a higher one than any before it.
    pub sequence: i64,
    /// The id of the node that it is for, in hex.
    pub peer: String,
    pub json: Vec<u8>,
}

/// A relay that has messages waiting for it in the outbox.
pub struct AwaitedRelay {
    pub url: String,
    /// The sequence number of the last of those messages.
    pub last_sequence: i64,
}

/// One part of a message that was too large for one entry of a log.
pub struct IncomingPart {
    /// The id that all of the message's parts share.
    pub batch: RandomId,
    /// Its place among them, from 0.
    pub index: u32,
    pub is_last: bool,
    pub bytes: Vec<u8>,
}

/// How far a log has been read.
#[derive(Serialize, Deserialize)]
struct ReadPosition {
    log: LogAddress,
    at: LogPosition,
}

impl Record for ReadPosition {
    const KIND: &str = "progress";

    fn record_key(&self) -> String {
        self.log.to_string()
    }
}

impl Tx<'_> {
    /// Puts a message for a peer in the outbox. It replaces any that is waiting there with the same peer and topic.
    ///
    /// All state messages share one topic, so only the latest is sent. The topic of a request or answer is the
    /// request's id.
    pub fn queue_message(&self, peer: &Peer, body: Body) -> StoreResult<()> {
        let topic = match &body {
            Body::State(_) => "state".to_owned(),
            Body::Request { id, .. } | Body::Answer { id, .. } => id.clone(),
        };
        let message = PeerMessage { format: FORMAT, account: self.own_account()?, body };
        let json = serde_json::to_vec(&message)?;

        let sql = "INSERT OR REPLACE INTO outbox VALUES (NULL, ?, ?, ?, ?)";
        self.sql.execute(sql, (peer.id.to_string(), topic, &peer.member.relay, json))?;
        Ok(())
    }

    /// The first message for a relay whose sequence number is higher than `after`.
    pub fn next_queued_message(&self, relay: &str, after: i64) -> StoreResult<Option<QueuedMessage>> {
        let sql = "SELECT n, peer, letter FROM outbox WHERE relay = ? AND n > ? ORDER BY n LIMIT 1";
        let mut statement = self.sql.prepare_cached(sql)?;
        let message = statement.query_row((relay, after), |row| {
            Ok(QueuedMessage { sequence: row.get(0)?, peer: row.get(1)?, json: row.get(2)? })
        });
        Ok(message.optional()?)
    }

    pub fn remove_from_outbox(&self, sequence: i64) -> StoreResult<()> {
        self.sql.execute("DELETE FROM outbox WHERE n = ?", [sequence])?;
        Ok(())
    }

    /// The sequence number of the last message that was ever queued, or 0 if there has been none.
    pub fn last_queued_sequence(&self) -> StoreResult<i64> {
        let sequence = self.sql.one("SELECT seq FROM sqlite_sequence WHERE name = 'outbox'", ())?;
        Ok(sequence.unwrap_or(0))
    }

    /// The sequence number of the oldest message that a relay has not acknowledged.
    pub fn first_unacknowledged_sequence(&self, relay: &str) -> StoreResult<Option<i64>> {
        Ok(self.sql.one("SELECT n FROM outbox WHERE relay = ? ORDER BY n LIMIT 1", [relay])?)
    }

    /// Whether a request, or the answer to one, has yet to be taken by its relay.
    pub fn is_queued(&self, request_id: &str) -> StoreResult<bool> {
        Ok(self.sql.one::<i64>("SELECT n FROM outbox WHERE topic = ?", [request_id])?.is_some())
    }

    /// Addresses the messages that are waiting for a peer to its present relay.
    pub fn redirect_queued_messages(&self, peer: &Peer) -> StoreResult<()> {
        // Each gets a new sequence number, since a connection to that relay sends only those after its last one.
        let sql =
            "INSERT OR REPLACE INTO outbox SELECT NULL, peer, topic, ?, letter FROM outbox WHERE peer = ? ORDER BY n";
        self.sql.execute(sql, (&peer.member.relay, peer.id.to_string()))?;
        Ok(())
    }

    /// Every relay that has messages waiting for it.
    pub fn awaited_relays(&self) -> StoreResult<Vec<AwaitedRelay>> {
        let sql = "SELECT relay, max(n) FROM outbox GROUP BY relay";
        let relays = self.sql.all(sql, (), |row| Ok(AwaitedRelay { url: row.get(0)?, last_sequence: row.get(1)? }))?;
        Ok(relays)
    }

    /// Adds a part to the inbox. If that completes its message, removes all of the parts and returns them in order.
    pub fn add_incoming_part(&self, sender: NodeId, part: &IncomingPart) -> StoreResult<Option<Vec<Vec<u8>>>> {
        let sender = sender.to_string();
        let row = (&sender, part.batch, part.index, part.is_last, &part.bytes);
        self.sql.execute("INSERT OR IGNORE INTO inbox VALUES (?, ?, ?, ?, ?)", row)?;

        self.drop_oldest_parts_over_quota(&sender)?;
        self.take_batch_if_complete(&sender, part.batch)
    }

    /// Keeps the newest of a peer's parts that together fit in [`INBOX_BYTES_PER_PEER`].
    fn drop_oldest_parts_over_quota(&self, sender: &str) -> StoreResult<()> {
        let sql = "DELETE FROM inbox WHERE rowid IN (
                       SELECT part_row FROM (
                           SELECT rowid AS part_row, sum(length(bytes) + ?2) OVER (ORDER BY rowid DESC) AS running_size
                           FROM inbox WHERE peer = ?1
                       ) WHERE running_size > ?3
                   )";
        self.sql.execute(sql, (sender, OVERHEAD_BYTES_PER_PART, INBOX_BYTES_PER_PEER))?;
        Ok(())
    }

    /// If the inbox has every part of a message, removes them and returns them in order. `batch` is the id that they
    /// share.
    fn take_batch_if_complete(&self, sender: &str, batch: RandomId) -> StoreResult<Option<Vec<Vec<u8>>>> {
        // The inner query tests that the batch is complete. Its first condition holds if the parts are numbered from 0
        // with no gap. Its second holds if the highest part is the one marked last: `last` is 0 or 1, so the sum is
        // that part's number plus one.
        let sql = "SELECT bytes FROM inbox WHERE peer = ?1 AND batch = ?2 AND (
                       SELECT count(*) = max(part) + 1 AND sum(last * (part + 1)) = count(*)
                       FROM inbox WHERE peer = ?1 AND batch = ?2
                   ) ORDER BY part";
        let parts = self.sql.all(sql, (sender, batch), |row| row.get(0))?;
        if parts.is_empty() {
            return Ok(None);
        }

        self.sql.execute("DELETE FROM inbox WHERE peer = ? AND batch = ?", (sender, batch))?;
        Ok(Some(parts))
    }

    /// How far a log has been read. For a log that has never been read, this is its start.
    pub fn read_position(&self, log: LogAddress) -> StoreResult<LogPosition> {
        match self.get::<ReadPosition>(log)? {
            Some(position) => Ok(position.at),
            None => Ok(LogPosition::default()),
        }
    }

    pub fn set_read_position(&self, log: LogAddress, at: LogPosition) -> StoreResult<()> {
        self.put(&ReadPosition { log, at })
    }

    /// Deletes a peer, with all that is on its way to or from it.
    pub fn forget_peer(&self, peer: NodeId) -> StoreResult<()> {
        self.sql.execute("DELETE FROM outbox WHERE peer = ?", [peer.to_string()])?;
        self.sql.execute("DELETE FROM inbox WHERE peer = ?", [peer.to_string()])?;
        self.delete::<Peer>(peer)
    }
}
