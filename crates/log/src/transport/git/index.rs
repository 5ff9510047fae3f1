//! The mirror's SQLite file, which holds the log as a relay would: numbered entries, each id once.
//!
//! With it, checking an id or finding an entry costs the same however many commits the log has.

use std::fs;
use std::path::Path;
use std::time::{Duration, SystemTime};

use braid_system::sqlite::{Layout, Sql, parse_json};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, Row, TransactionBehavior, params};
use serde::{Deserialize, Serialize};

use super::error::Result;
use super::layout::{CommitFile, Entry};
use super::objects::CommitId;
use crate::position::LogPosition;
use crate::wire::{AppendEffect, Chain, EntryId, Hex, LogStatus, RelayId};

const LAYOUT: Layout = Layout {
    file: "index.db",
    application_id: 0x6272_6467,
    schema: "CREATE TABLE log (state TEXT NOT NULL) STRICT;
             CREATE TABLE entries (
                 seq INTEGER PRIMARY KEY, id BLOB NOT NULL UNIQUE, chain BLOB NOT NULL, body BLOB NOT NULL
             ) STRICT;",
    migrations: &[],
    damage_remedy: "delete it",
};

/// A page of entries ends at this many, or with the one that takes it to `MAX_PAGE_BYTES`.
const MAX_PAGE_ENTRIES: usize = 256;
const MAX_PAGE_BYTES: usize = 1 << 20;

/// Each process that opens the file reads through SQLite's write-ahead log. This is about ten pushes' worth.
const MAX_KEPT_LOG_BYTES: u64 = 256 << 10;

pub(super) struct Index(Connection);

/// Where the log stands, as far as this machine has read it.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct LogState {
    /// The last commit, or `None` if the remote lacks the ref.
    pub commit: Option<CommitId>,
    pub relay: RelayId,
    pub end: LogPosition,
    /// The effect of the last entry.
    pub effect: Option<AppendEffect>,
    /// When the latest exchange began that found the log to end here, as the time since 1970.
    pub fetched_at: Option<Duration>,
    /// How many exchanges have added objects to the repository.
    pub exchanges: u64,
}

impl LogState {
    pub(super) fn status(&self) -> LogStatus {
        LogStatus::after(self.effect)
    }

    pub(super) fn last_fetch(&self) -> Option<SystemTime> {
        SystemTime::UNIX_EPOCH.checked_add(self.fetched_at?)
    }
}

/// An entry with its place in the log.
pub(super) struct NumberedEntry {
    pub position: LogPosition,
    pub id: EntryId,
    pub body: Vec<u8>,
}

/// What has been learned of the remote since it was at the commit `from`.
#[derive(Default)]
pub(super) struct Update {
    pub from: Option<CommitId>,
    pub to: Option<CommitId>,
    /// Whether the files replace the log. Otherwise they are added to it.
    pub starts_over: bool,
    pub files: Vec<CommitFile>,
    /// When the exchange began, if the remote had nothing after `to`.
    pub fetched_at: Option<SystemTime>,
}

impl Index {
    /// Opens the index in a mirror's folder. If there is no such folder, it makes both.
    pub(super) fn open(folder: &Path) -> Result<Self> {
        LAYOUT.create(folder, |connection| {
            let relay = Hex(rand::random());
            let end = LogPosition::default();
            let empty = LogState { commit: None, relay, end, effect: None, fetched_at: None, exchanges: 0 };
            Ok(Sql(connection).execute("INSERT INTO log VALUES (?)", [serde_json::to_string(&empty)?])?)
        })?;
        let connection = LAYOUT.connect(folder)?;
        // The remote can give again whatever a power cut takes.
        connection.pragma_update(None, "synchronous", "NORMAL")?;

        // Closing the file would empty its write-ahead log, and wait for the disk to do so. A short one can stay.
        let log_file = folder.join(LAYOUT.file).with_extension("db-wal");
        let is_short = fs::metadata(log_file).is_ok_and(|log| log.len() < MAX_KEPT_LOG_BYTES);
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, is_short)?;
        Ok(Self(connection))
    }

    /// Runs `read` on one consistent state of the log.
    pub(super) fn read<T>(&mut self, read: impl FnOnce(&Snapshot<'_>) -> Result<T>) -> Result<T> {
        let transaction = self.0.transaction()?;
        read(&Snapshot::of(&transaction)?)
    }

    pub(super) fn state(&mut self) -> Result<LogState> {
        self.read(|log| Ok(log.state.clone()))
    }

    /// Applies an update, and returns the new state. `None` if another process has moved the index on since `from`.
    pub(super) fn apply(&mut self, update: &Update) -> Result<Option<LogState>> {
        let transaction = self.0.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let mut log = Snapshot::of(&transaction)?;
        if log.state.commit != update.from {
            return Ok(None);
        }

        if update.starts_over {
            log.sql.execute("DELETE FROM entries", ())?;
            log.state.end = LogPosition::default();
            log.state.effect = None;
        }
        for file in &update.files {
            log.state.relay = file.relay;
            for entry in &file.entries {
                log.add_unless_passed_over(entry)?;
            }
        }

        let Snapshot { sql, mut state } = log;
        state.exchanges += u64::from(update.to != update.from);
        state.commit.clone_from(&update.to);
        state.fetched_at = update.fetched_at.and_then(|time| time.duration_since(SystemTime::UNIX_EPOCH).ok());
        sql.execute("UPDATE log SET state = ?", [serde_json::to_string(&state).expect("its keys are all strings")])?;
        transaction.commit()?;
        Ok(Some(state))
    }
}

/// The log within one transaction.
pub(super) struct Snapshot<'a> {
    sql: Sql<'a>,
    pub state: LogState,
}

impl<'a> Snapshot<'a> {
    fn of(transaction: &'a Connection) -> Result<Self> {
        let sql = Sql(transaction);
        let json: String = sql.one("SELECT state FROM log", ())?.unwrap_or_default();
        Ok(Self { sql, state: parse_json(&json)? })
    }

    /// The number of the entry that has this id, if one has.
    pub(super) fn seq_of(&self, id: EntryId) -> Result<Option<i64>> {
        Ok(self.sql.one("SELECT seq FROM entries WHERE id = ?", [id.0])?)
    }

    /// Whether this log is, or goes on from, the one that was read up to `position`.
    pub(super) fn contains(&self, position: LogPosition) -> Result<bool> {
        let chain = self.sql.one("SELECT chain FROM entries WHERE seq = ?", [position.seq])?;
        Ok(position == LogPosition::default() || chain == Some(position.chain.0))
    }

    /// The first few entries whose numbers are above `after`.
    pub(super) fn page_after(&self, after: i64) -> Result<Vec<NumberedEntry>> {
        let mut query =
            self.sql.prepare_cached("SELECT seq, chain, id, body FROM entries WHERE seq > ? ORDER BY seq")?;
        let mut page = Vec::new();
        let mut page_bytes = 0;
        for entry in query.query_map([after], read_entry)? {
            let entry = entry?;
            page_bytes += entry.body.len();
            page.push(entry);
            if page.len() == MAX_PAGE_ENTRIES || page_bytes >= MAX_PAGE_BYTES {
                break;
            }
        }
        Ok(page)
    }

    /// Adds an entry, unless a relay would not have. No writer that keeps the rules commits such an entry.
    fn add_unless_passed_over(&mut self, entry: &Entry) -> Result<()> {
        if !self.state.status().takes(entry.effect) || self.seq_of(entry.id)?.is_some() {
            return Ok(());
        }
        let seq = self.state.end.seq + 1;
        let chain = self.state.end.chain.after_entry(entry.id, &entry.body);
        self.sql.execute("INSERT INTO entries VALUES (?, ?, ?, ?)", params![seq, entry.id.0, chain.0, entry.body])?;
        self.state.end = LogPosition { seq, chain };
        self.state.effect = entry.effect;
        Ok(())
    }
}

fn read_entry(row: &Row<'_>) -> rusqlite::Result<NumberedEntry> {
    let chain: Chain = Hex(row.get(1)?);
    Ok(NumberedEntry { position: LogPosition { seq: row.get(0)?, chain }, id: Hex(row.get(2)?), body: row.get(3)? })
}
