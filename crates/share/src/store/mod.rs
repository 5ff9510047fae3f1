//! A node's SQLite file, shared by its commands, its daemon and its servers. All access is inside a [`Tx`].

mod mail;
mod records;
mod requests;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use braid_base::error::{Result, UserError};
use braid_core::{Instant, Time};
use braid_system::clock::now;
use braid_system::sqlite::{Layout, OpenFile, Sql, parse_json};
use parking_lot::{Condvar, Mutex};
use rusqlite::{Connection, TransactionBehavior};

use super::identity::Identity;
use super::{directory, gate};
pub use records::Progress;

const LAYOUT: Layout = Layout {
    file: "node.db",
    application_id: i32::from_be_bytes(*b"bran"),
    format: 1,
    schema: include_str!("schema.sql"),
    damage_remedy: "move it aside and run `braid node init`",
};

const LOCK_TIMEOUT: Duration = Duration::from_secs(10);

/// Differs after any write to a node's store. Use it only by this name: it is about to become a struct.
pub type StoreVersion = (u64, i64);

#[derive(Clone)]
pub struct Node(Arc<Shared>);

struct Shared {
    me: Identity,
    folder: PathBuf,
    connection: Mutex<Connection>,
    file: OpenFile,
    /// Counts this process's writes, so that its threads need not poll for each other's.
    writes: Mutex<u64>,
    written: Condvar,
}

pub struct Tx<'a> {
    sql: Sql<'a>,
    pub me: &'a Identity,
    pub now: Time,
}

impl Node {
    pub(super) fn create(folder: &Path, me: Identity) -> Result<Self> {
        let is_new = LAYOUT.create(folder, |connection| {
            let tx = Tx::new(connection, &me)?;
            tx.put(&me)?;
            tx.put(&me.roster(1, vec![me.member.clone()])?)
        })?;
        if !is_new {
            return Err(UserError::new(format!("there is a node already, in {}", folder.display())).hint(
                "for a second node set BRAID_DATA_DIR; to start again, with a new card, move that folder aside",
            ));
        }
        Self::open(folder)
    }

    pub fn open(folder: &Path) -> Result<Self> {
        if matches!(folder.try_exists(), Ok(false)) {
            return Err(UserError::not_found(format!("there is no node in {}", folder.display()))
                .hint("run `braid node init --name NAME --relay URL`"));
        }
        let connection = LAYOUT.connect(folder)?;
        // SQLite would otherwise leave a removed secret in the file's free space.
        connection.pragma_update(None, "secure_delete", true)?;
        let file = OpenFile::at(folder.join(LAYOUT.file))?;
        let me = Sql(&connection).one::<String>("SELECT json FROM records WHERE kind = 'identity'", ());
        let me = me
            .and_then(|json| parse_json(&json.unwrap_or_default()))
            .map_err(|error| LAYOUT.explain(error.into(), folder))?;
        let (writes, written) = Default::default();
        Ok(Self(Arc::new(Shared {
            me,
            folder: folder.to_owned(),
            connection: connection.into(),
            file,
            writes,
            written,
        })))
    }

    pub(super) fn me(&self) -> &Identity {
        &self.0.me
    }

    pub(super) fn read<T>(&self, read: impl FnOnce(&Tx<'_>) -> Result<T>) -> Result<T> {
        self.transact(TransactionBehavior::Deferred, read)
    }

    /// `Ok` means that all of it is on disk; `Err`, that none of it is.
    pub(super) fn write<T>(&self, write: impl FnOnce(&Tx<'_>) -> Result<T>) -> Result<T> {
        let result = self.transact(TransactionBehavior::Immediate, write)?;
        *self.0.writes.lock() += 1;
        self.0.written.notify_all();
        Ok(result)
    }

    /// A write that peers may need to hear of. The letters that tell them are part of it.
    pub(super) fn change<T>(&self, change: impl FnOnce(&Tx<'_>) -> Result<T>) -> Result<T> {
        self.write(|tx| {
            let result = change(tx)?;
            directory::announce(tx)?;
            gate::end_requests_without_access(tx)?;
            Ok(result)
        })
    }

    fn transact<T>(&self, behaviour: TransactionBehavior, work: impl FnOnce(&Tx<'_>) -> Result<T>) -> Result<T> {
        let mut connection = self.0.connection.lock();
        let run = || {
            let transaction = connection.transaction_with_behavior(behaviour)?;
            self.0.file.check_in_place()?;
            let result = work(&Tx::new(&transaction, self.me())?)?;
            transaction.commit()?;
            Ok(result)
        };
        run().map_err(|error| LAYOUT.explain(error, &self.0.folder))
    }

    /// Differs after any write, by this process or another.
    pub fn store_version(&self) -> Result<StoreVersion> {
        let own = *self.0.writes.lock();
        Ok((own, self.0.connection.lock().pragma_query_value(None, "data_version", |row| row.get(0))?))
    }

    /// Waits a moment, or less if this process writes, for the store to move on from a version. Returns the present one.
    pub fn wait_for_write(&self, (own, _): StoreVersion) -> Result<StoreVersion> {
        self.0.written.wait_while_for(&mut self.0.writes.lock(), |writes| *writes == own, Duration::from_millis(50));
        self.store_version()
    }

    /// An empty file for processes to lock.
    pub(super) fn lock_file(&self, name: &str) -> Result<File> {
        Ok(braid_system::files::private_file(&self.0.folder.join(format!("{name}.lock")))?)
    }

    /// Locks that file, or gives `None` if another process keeps it for too long.
    pub(super) fn lock(&self, name: &str) -> Result<Option<File>> {
        Ok(braid_system::files::lock_within(self.lock_file(name)?, LOCK_TIMEOUT)?)
    }
}

impl<'a> Tx<'a> {
    fn new(connection: &'a Connection, me: &'a Identity) -> Result<Self> {
        Ok(Self { sql: Sql(connection), me, now: Time::at(now())? })
    }

    /// The clock, unless that has gone back. So a store from a backup still goes on from where peers are.
    pub fn version_after(&self, last: i64) -> i64 {
        last.saturating_add(1).max(self.now.instant().as_millis() as i64)
    }

    pub fn time_after(&self, last: &Time) -> Result<Time> {
        let next = Time::at(self.now.instant().max(last.instant() + Instant::from_micros(1)));
        Ok(next.unwrap_or_else(|_| last.clone()))
    }
}
