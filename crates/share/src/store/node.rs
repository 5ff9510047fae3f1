//! [`Node`] makes and opens the store, runs transactions on it, and lets a thread wait for another's write.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use braid_base::error::UserError;
use braid_system::files;
use braid_system::sqlite::{DatabaseError, OpenFile, Sql, parse_json};
use parking_lot::{Condvar, Mutex};
use rusqlite::{Connection, TransactionBehavior};

use super::error::{StoreError, StoreResult, TransactionError};
use super::layout::LAYOUT;
use super::locks::{has_daemon, open_lock_file};
use super::transaction::Tx;
use crate::model::identity::Identity;

/// How long to wait for a lock file that another process holds.
const LOCK_TIMEOUT: Duration = Duration::from_secs(10);
/// How often to look for another process's writes.
const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// A value that differs after any write to a node's store.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct StoreVersion {
    /// How many writes this connection has made.
    own_writes: u64,
    /// SQLite's `data_version`, which changes only when another connection writes.
    data_version: i64,
}

/// One installation of braid that shares tools: its keys and its store. Clones share one connection.
#[derive(Clone)]
pub struct Node(Arc<OpenStore>);

struct OpenStore {
    identity: Identity,
    folder: PathBuf,
    connection: Mutex<Connection>,
    file: OpenFile,
    own_writes: Mutex<u64>,
    /// Signalled when `own_writes` rises, so that this process's threads need not poll for each other's writes.
    has_written: Condvar,
}

impl Node {
    /// Makes a store for a new node, which is the only node of its account.
    pub(crate) fn create(folder: &Path, identity: Identity) -> Result<Self, UserError> {
        let was_created = LAYOUT.create(folder, |connection| Ok(add_first_records(connection, &identity, folder)?))?;
        if !was_created {
            return Err(StoreError::NodeExists(folder.to_owned()).into());
        }
        Self::open(folder)
    }

    /// Opens the node whose store is in this folder.
    pub fn open(folder: &Path) -> Result<Self, UserError> {
        if matches!(folder.try_exists(), Ok(false)) {
            return Err(StoreError::NoNode(folder.to_owned()).into());
        }

        let connection = LAYOUT.connect(folder)?;
        // SQLite would otherwise leave a removed secret in the file's free space.
        connection.pragma_update(None, "secure_delete", true).map_err(DatabaseError::from)?;
        let file = OpenFile::at(folder.join(LAYOUT.file))?;
        let identity = read_identity(&connection).map_err(|error| error.in_folder(folder))?;

        Ok(Self(Arc::new(OpenStore {
            identity,
            folder: folder.to_owned(),
            connection: Mutex::new(connection),
            file,
            own_writes: Mutex::new(0),
            has_written: Condvar::new(),
        })))
    }

    /// The identity as it was when the store was opened. Its relay may have been changed since.
    pub(crate) fn identity(&self) -> &Identity {
        &self.0.identity
    }

    /// Runs `work` in a transaction that only reads.
    pub(crate) fn read<T, E: TransactionError>(&self, work: impl FnOnce(&Tx<'_>) -> Result<T, E>) -> Result<T, E> {
        self.transact(TransactionBehavior::Deferred, work).map_err(|error| error.in_folder(&self.0.folder))
    }

    /// Runs `work` in a transaction that writes. `Ok` means that all of it is on disk, and `Err` that none of it is.
    ///
    /// For a write that peers may need to know of, use [`Node::write_and_announce`].
    pub(crate) fn write<T, E: TransactionError>(&self, work: impl FnOnce(&Tx<'_>) -> Result<T, E>) -> Result<T, E> {
        let outcome = self.transact(TransactionBehavior::Immediate, work);
        let value = outcome.map_err(|error| error.in_folder(&self.0.folder))?;

        *self.0.own_writes.lock() += 1;
        self.0.has_written.notify_all();
        Ok(value)
    }

    /// Runs `work` in a transaction, which is committed if it is one that writes and `work` succeeds.
    fn transact<T, E: From<StoreError>>(
        &self,
        behavior: TransactionBehavior,
        work: impl FnOnce(&Tx<'_>) -> Result<T, E>,
    ) -> Result<T, E> {
        let mut connection = self.0.connection.lock();
        let transaction = connection.transaction_with_behavior(behavior).map_err(StoreError::from)?;
        // SQLite would go on using a file that has been removed or replaced, and what it wrote there would be lost.
        self.0.file.check_in_place().map_err(StoreError::from)?;

        let is_write = matches!(behavior, TransactionBehavior::Immediate);
        let prepared = if is_write { LAYOUT.migrate(&transaction) } else { LAYOUT.prepare_to_read(&transaction) };
        prepared.map_err(StoreError::from)?;

        let tx = Tx::new(&transaction, self.identity(), &self.0.folder)?;
        let value = work(&tx)?;
        if is_write {
            transaction.commit().map_err(StoreError::from)?;
        }
        Ok(value)
    }

    /// The store's present version, which differs after any write by this process or another.
    pub fn store_version(&self) -> Result<StoreVersion, UserError> {
        let own_writes = *self.0.own_writes.lock();
        let connection = self.0.connection.lock();
        let data_version =
            connection.pragma_query_value(None, "data_version", |row| row.get(0)).map_err(DatabaseError::from)?;
        Ok(StoreVersion { own_writes, data_version })
    }

    /// Waits until this process has written since `seen`, or for one short polling interval at most. Returns the
    /// store's version then.
    ///
    /// Another process's write does not end the wait, but shows in the result. The result may still equal `seen`, so
    /// call this in a loop.
    pub fn wait_for_write(&self, seen: StoreVersion) -> Result<StoreVersion, UserError> {
        let mut own_writes = self.0.own_writes.lock();
        self.0.has_written.wait_while_for(&mut own_writes, |count| *count == seen.own_writes, POLL_INTERVAL);
        drop(own_writes);

        self.store_version()
    }

    /// Opens an empty file in the node's folder, for processes to lock. This does not lock it.
    pub(crate) fn open_lock_file(&self, name: &str) -> io::Result<File> {
        open_lock_file(&self.0.folder, name)
    }

    /// Whether a daemon is answering this node's requests.
    pub fn is_running(&self) -> bool {
        has_daemon(&self.0.folder)
    }

    /// Takes a lock, which lasts until the file is dropped. `None` if another process holds it for too long.
    pub(crate) fn lock(&self, name: &str) -> io::Result<Option<File>> {
        files::lock_within(self.open_lock_file(name)?, LOCK_TIMEOUT)
    }
}

/// Stores what a new node starts with: its identity, and version 1 of a roster that lists this node alone.
fn add_first_records(connection: &Connection, identity: &Identity, folder: &Path) -> StoreResult<()> {
    let tx = Tx::new(connection, identity, folder)?;
    tx.put(identity)?;
    tx.put(&identity.sign_solo_roster(1)?)
}

/// Reads the identity without a [`Tx`], since a `Tx` needs one. If the row is missing, the store counts as damaged.
fn read_identity(connection: &Connection) -> StoreResult<Identity> {
    let json: Option<String> = Sql(connection).one("SELECT json FROM records WHERE kind = 'identity'", ())?;
    Ok(parse_json(&json.unwrap_or_default())?)
}
