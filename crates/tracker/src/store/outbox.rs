//! What this replica has yet to see in the log, and the parts of others' batches that are not yet whole.
//!
//! A batch is a run of keys and values, cut into parts that each fit in one entry.

use std::io::{self, BufRead, Read};

use braid_base::error::{Result, UserError};
use rusqlite::OptionalExtension;

use super::{Reader, Writer};
use braid_log::{OutboxPart, RandomId};
use braid_system::sqlite::Sql;

/// No strand's history comes near this; a length that does is a lie.
const LARGEST_VALUE: u32 = 256 << 20;

/// A batch on its way into the outbox.
pub(super) struct Batch {
    token: RandomId,
    revision: i64,
    part_bytes: usize,
    index: u32,
    part: Vec<u8>,
}

impl Batch {
    pub fn new(revision: i64, part_bytes: u32) -> Self {
        Self { token: rand::random(), revision, part_bytes: part_bytes as usize, index: 0, part: Vec::new() }
    }

    pub fn push(&mut self, db: Sql<'_>, key: &str, value: &[u8]) -> Result<()> {
        let item = encode_item(key, value);
        let mut rest = &item[..];
        while !rest.is_empty() {
            if self.part.len() >= self.part_bytes {
                self.cut(db, false)?;
            }
            let room = self.part_bytes.saturating_sub(self.part.len()).clamp(1, rest.len());
            self.part.extend(rest.split_off(..room).unwrap_or_default());
        }
        Ok(())
    }

    pub fn finish(mut self, db: Sql<'_>) -> Result<()> {
        if self.part.is_empty() { Ok(()) } else { self.cut(db, true) }
    }

    fn cut(&mut self, db: Sql<'_>, last: bool) -> Result<()> {
        let row = (self.revision, rand::random::<RandomId>(), self.token, self.index, last, &self.part);
        db.execute("INSERT INTO outbox VALUES (NULL, ?, ?, ?, ?, ?, ?)", row)?;
        self.index += 1;
        self.part.clear();
        Ok(())
    }
}

/// A key and a value, as a batch has them.
pub fn encode_item(key: &str, value: &[u8]) -> Vec<u8> {
    let length = |bytes: &[u8]| (bytes.len() as u32).to_be_bytes();
    [&length(key.as_bytes()), key.as_bytes(), &length(value), value].concat()
}

/// The keys and values in a batch's bytes.
pub fn decode_items(mut bytes: impl BufRead) -> impl Iterator<Item = Result<(String, Vec<u8>)>> {
    fn field(bytes: &mut impl Read) -> io::Result<Vec<u8>> {
        let (mut length, mut field) = ([0; 4], Vec::new());
        bytes.read_exact(&mut length)?;
        let length = u32::from_be_bytes(length);
        if length > LARGEST_VALUE || bytes.take(length.into()).read_to_end(&mut field)? < length as usize {
            return Err(io::Error::other("an item's length is wrong"));
        }
        Ok(field)
    }
    let mut next = move || {
        if bytes.fill_buf()?.is_empty() {
            return Ok(None);
        }
        let key = String::from_utf8(field(&mut bytes)?).map_err(|_| UserError::new("a key is not text"))?;
        Ok(Some((key, field(&mut bytes)?)))
    };
    std::iter::from_fn(move || next().transpose())
}

impl Reader<'_> {
    pub fn next_outbox_part(&self, after: i64) -> Result<Option<OutboxPart>> {
        let sql = "SELECT n, id, batch, part, last, bytes FROM outbox WHERE n > ? ORDER BY n LIMIT 1";
        let row = self.0.prepare_cached(sql)?.query_row([after], |row| row.try_into()).optional()?;
        Ok(row.map(|(n, id, batch, index, last, bytes)| OutboxPart { sequence: n, id, batch, index, last, bytes }))
    }

    /// The revision of the oldest change in the outbox. A copy of the whole store counts as 0.
    pub fn oldest_unconfirmed_revision(&self) -> Result<Option<i64>> {
        Ok(self.0.one("SELECT revision FROM outbox ORDER BY n LIMIT 1", ())?)
    }

    /// The size at which batches are cut, or `None` if the store has never met a relay, and so keeps no outbox.
    pub fn max_part_bytes(&self) -> Result<Option<u32>> {
        Ok(self.0.one("SELECT part_bytes FROM skein", ())?.flatten())
    }

    pub fn inbox_part(&self, batch: RandomId, index: u32) -> Result<Vec<u8>> {
        Ok(self.0.one("SELECT bytes FROM inbox WHERE batch = ? AND part = ?", (batch, index))?.unwrap_or_default())
    }
}

impl Writer<'_> {
    /// Replaces the outbox with one batch of all that the store has.
    pub fn queue_whole_store(&mut self) -> Result<()> {
        self.0.execute("DELETE FROM outbox", ())?;
        let Some(mut batch) = self.max_part_bytes()?.map(|size| Batch::new(0, size)) else { return Ok(()) };
        let all = "SELECT key, value FROM facts UNION ALL SELECT id, history FROM documents
                   UNION ALL SELECT id, pending FROM documents WHERE pending IS NOT NULL";
        let mut statement = self.0.prepare(all)?;
        for row in statement.query_map((), |row| <(String, Vec<u8>)>::try_from(row))? {
            let (key, value) = row?;
            batch.push(self.0, &key, &value)?;
        }
        batch.finish(self.0)
    }

    /// Cuts batches at this size from now on, and again if any that waits is too large.
    pub fn set_max_part_bytes(&mut self, size: u32) -> Result<()> {
        self.0.execute("UPDATE skein SET part_bytes = ?", [size])?;
        match self.0.one::<i64>("SELECT n FROM outbox WHERE length(bytes) > ?", [size])? {
            Some(_) => self.queue_whole_store(),
            None => Ok(()),
        }
    }

    /// Takes an entry that is in the log out of the outbox. Returns whether it was there.
    pub fn remove_from_outbox(&mut self, id: RandomId) -> Result<bool> {
        Ok(self.0.prepare_cached("DELETE FROM outbox WHERE id = ?")?.execute([id])? > 0)
    }

    /// Keeps a part. Once its batch is whole, returns how many parts that has.
    pub fn add_to_inbox(&mut self, batch: RandomId, index: u32, last: bool, bytes: &[u8]) -> Result<Option<u32>> {
        self.0.execute("INSERT OR IGNORE INTO inbox VALUES (?, ?, ?, ?)", (batch, index, last, bytes))?;
        let whole = "SELECT part + 1 FROM inbox WHERE batch = ?1 AND last
                     AND part = (SELECT count(*) FROM inbox AS earlier WHERE batch = ?1 AND earlier.part < inbox.part)";
        Ok(self.0.one(whole, [batch])?)
    }

    /// Drops the kept parts of one batch, or of all.
    pub fn remove_from_inbox(&mut self, batch: Option<RandomId>) -> Result<()> {
        match batch {
            Some(batch) => Ok(self.0.execute("DELETE FROM inbox WHERE batch = ?", [batch])?),
            None => Ok(self.0.execute("DELETE FROM inbox", ())?),
        }
    }
}
