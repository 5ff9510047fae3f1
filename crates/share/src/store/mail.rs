//! Letters on their way out, and the parts of those on their way in.

use braid_base::error::Result;
use braid_log::RandomId;
use rusqlite::OptionalExtension;

use super::Tx;
use crate::directory::Peer;
use crate::letter::{Body, PeerMessage};
use crate::limits::MAX_PEER_MESSAGE_SIZE;
use crate::signed::{FORMAT, Id};

/// What a part counts for, on top of its bytes.
const OVERHEAD: i64 = 256;

impl Tx<'_> {
    pub fn post(&self, peer: &Peer, body: Body) -> Result<()> {
        let topic = match &body {
            Body::State(_) => "state".to_owned(),
            Body::Request { id, .. } | Body::Answer { id, .. } => id.clone(),
        };
        let letter = serde_json::to_vec(&PeerMessage { format: FORMAT, account: self.roster()?.signer, body })?;
        let row = (peer.id.to_string(), topic, &peer.member.relay, letter);
        Ok(self.sql.execute("INSERT OR REPLACE INTO outbox VALUES (NULL, ?, ?, ?, ?)", row)?)
    }

    /// The next letter for a relay: its place in the outbox, its reader, and its JSON.
    pub fn next_letter(&self, relay: &str, after: i64) -> Result<Option<(i64, String, Vec<u8>)>> {
        let sql = "SELECT n, peer, letter FROM outbox WHERE relay = ? AND n > ? ORDER BY n LIMIT 1";
        Ok(self.sql.prepare_cached(sql)?.query_row((relay, after), |row| row.try_into()).optional()?)
    }

    pub fn strike(&self, n: i64) -> Result<()> {
        Ok(self.sql.execute("DELETE FROM outbox WHERE n = ?", [n])?)
    }

    /// The place of the last letter ever posted.
    pub fn last_posted(&self) -> Result<i64> {
        Ok(self.sql.one("SELECT seq FROM sqlite_sequence WHERE name = 'outbox'", ())?.unwrap_or(0))
    }

    pub fn oldest_unsent(&self, relay: &str) -> Result<Option<i64>> {
        Ok(self.sql.one("SELECT n FROM outbox WHERE relay = ? ORDER BY n LIMIT 1", [relay])?)
    }

    /// Each relay that letters wait for, with the place of the last of them.
    pub fn relays_awaited(&self) -> Result<Vec<(String, i64)>> {
        Ok(self.sql.all("SELECT relay, max(n) FROM outbox GROUP BY relay", (), |row| row.try_into())?)
    }

    /// Keeps a part. Once its batch is whole, returns the parts in order. A peer has room for two whole letters.
    pub fn keep_part(&self, peer: Id, batch: RandomId, index: u32, last: bool, bytes: &[u8]) -> Result<Vec<Vec<u8>>> {
        let peer = peer.to_string();
        self.sql.execute("INSERT OR IGNORE INTO inbox VALUES (?, ?, ?, ?, ?)", (&peer, batch, index, last, bytes))?;
        let oldest = "DELETE FROM inbox WHERE rowid IN (SELECT kept FROM
            (SELECT rowid AS kept, sum(length(bytes) + ?2) OVER (ORDER BY rowid DESC) AS newer FROM inbox WHERE peer = ?1)
            WHERE newer > ?3)";
        self.sql.execute(oldest, (&peer, OVERHEAD, 2 * MAX_PEER_MESSAGE_SIZE.max as i64))?;
        let whole = "SELECT bytes FROM inbox WHERE peer = ?1 AND batch = ?2 AND (SELECT count(*) = max(part) + 1 AND
                     sum(last * (part + 1)) = count(*) FROM inbox WHERE peer = ?1 AND batch = ?2) ORDER BY part";
        let parts = self.sql.all(whole, (&peer, batch), |row| row.get(0))?;
        if !parts.is_empty() {
            self.sql.execute("DELETE FROM inbox WHERE peer = ? AND batch = ?", (&peer, batch))?;
        }
        Ok(parts)
    }

    pub fn forget_peer(&self, peer: Id) -> Result<()> {
        self.sql.execute("DELETE FROM outbox WHERE peer = ?", [peer.to_string()])?;
        self.sql.execute("DELETE FROM inbox WHERE peer = ?", [peer.to_string()])?;
        self.delete::<Peer>(peer)
    }
}
