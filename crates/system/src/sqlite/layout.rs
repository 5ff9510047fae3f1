//! Makes a store's database, opens it, and checks that it is in a format that this release reads.

use std::fs;
use std::path::Path;
use std::time::Duration;
use std::{io, thread};

use braid_base::error::{FailureKind, Result, UserError};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags};

use super::error::DatabaseError;
use super::migration::{self, FIRST_FORMAT, Migration};
use crate::files::{create_private_folder, private_file};
use crate::platform;

/// A commit is on the disk before it returns, and the write-ahead log shrinks again after a large one.
const CONNECTION_SETTINGS: &str = "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA temp_store = MEMORY;
                                   PRAGMA journal_size_limit = 8388608;";
const CACHED_STATEMENTS: usize = 64;
/// The longest sleep between two attempts to take the write lock.
const MAX_LOCK_PAUSE_MILLIS: i32 = 5;
/// At 5 ms each, these come to about five minutes, which another process's very large import may need.
const MAX_LOCK_ATTEMPTS: i32 = 60_000;

/// Describes one kind of store: a skein's, or a node's.
pub struct Layout {
    /// The name of the database file in the store's folder.
    pub file: &'static str,
    /// SQLite's `application_id`, which marks the file as this kind of store.
    pub application_id: i32,
    /// The statements that make the tables of the first format.
    pub schema: &'static str,
    /// The steps to each later format, in order. A new store takes them too, so it is the same as a migrated one.
    pub migrations: &'static [Migration],
    /// What a user who has no backup can do about damage.
    pub damage_remedy: &'static str,
}

/// What came of opening a store that is sound.
pub enum Connected {
    /// It can be read and written.
    Writable(Connection),
    /// The disk is read-only or full, so SQLite cannot make the files that it works with.
    Unwritable(DatabaseError),
}

impl Layout {
    /// Makes the store unless its folder exists, and returns whether it did. `fill` adds the first rows.
    ///
    /// The folder is built under another name and then moved into place, so it is never seen half made. If the folder
    /// exists and its database is missing or empty, the store has been damaged.
    pub fn create(&self, folder: &Path, fill: impl FnOnce(&Connection) -> Result<()>) -> Result<bool> {
        if folder.exists() {
            return Ok(false);
        }
        self.build_and_move_into_place(folder, fill).map_err(|error| {
            let unwritable = DatabaseError::Unwritable(error.message.into());
            UserError::from(unwritable).context(folder.display())
        })
    }

    fn build_and_move_into_place(&self, folder: &Path, fill: impl FnOnce(&Connection) -> Result<()>) -> Result<bool> {
        let parent = folder.parent().unwrap_or(folder);
        create_private_folder(parent)?;
        let draft = platform::private_temporary_folder(parent)?;
        let file = draft.path().join(self.file);
        // Create the file here with private permissions. If SQLite created it, other users could read it.
        private_file(&file)?;

        let connection = self.begin_new_database(&file)?;
        fill(&connection)?;
        finish_new_database(connection)?;

        match platform::rename(draft.path(), folder) {
            Ok(()) => {}
            // Another process got there first.
            Err(_) if folder.exists() => return Ok(false),
            Err(error) => return Err(error.into()),
        }
        // The new name is durable only once its parent folder is.
        platform::sync_folder(parent)?;
        Ok(true)
    }

    /// Makes the tables, in a transaction that is left open.
    fn begin_new_database(&self, file: &Path) -> Result<Connection, DatabaseError> {
        let connection = Connection::open(file)?;
        connection.execute_batch("PRAGMA page_size = 8192; BEGIN;")?;
        connection.execute_batch(self.schema)?;
        connection.pragma_update(None, "application_id", self.application_id)?;
        connection.pragma_update(None, "user_version", FIRST_FORMAT)?;
        self.migrate(&connection)?;
        Ok(connection)
    }

    /// Opens the store for reading and writing.
    pub fn connect(&self, folder: &Path) -> Result<Connection> {
        match self.connect_if_writable(folder)? {
            Connected::Writable(connection) => Ok(connection),
            Connected::Unwritable(cause) => Err(self.explain(cause.into(), folder)),
        }
    }

    /// As [`Layout::connect`], but a disk that cannot be written is no error, since the store can still be read.
    pub fn connect_if_writable(&self, folder: &Path) -> Result<Connected> {
        self.open(&folder.join(self.file)).map_err(|error| self.explain(error.into(), folder))
    }

    /// Opens the database file, checks its format, and applies the connection settings.
    fn open(&self, file: &Path) -> Result<Connected, DatabaseError> {
        self.check_not_empty(file)?;
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let mut connection = Connection::open_with_flags(file, flags)?;
        connection.busy_handler(Some(wait_for_lock))?;

        // The first read opens the write-ahead log, which is what fails on a disk that cannot be written.
        match read_pragma(&connection, "user_version") {
            Ok(_) => {}
            Err(cause @ DatabaseError::Unwritable(_)) => return Ok(Connected::Unwritable(cause)),
            Err(error) => return Err(error),
        }

        if let Err(refusal) = self.check_format(&connection) {
            // A refused file must be left as it is. Closing the connection would copy the contents of its write-ahead
            // log into it, so that checkpoint is turned off if the log has any.
            let has_log = fs::metadata(file.with_extension("db-wal")).is_ok_and(|log| log.len() > 0);
            connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, has_log)?;
            return Err(refusal);
        }

        connection.execute_batch(CONNECTION_SETTINGS)?;
        connection.set_prepared_statement_cache_capacity(CACHED_STATEMENTS);
        Ok(Connected::Writable(connection))
    }

    /// Reports a missing or empty file as damage. SQLite would take an empty file for a new database, which would hide
    /// the loss of the old one.
    fn check_not_empty(&self, file: &Path) -> Result<(), DatabaseError> {
        match fs::symlink_metadata(file) {
            // A sandboxed command could otherwise have a process outside the sandbox write to another store.
            Ok(metadata) if metadata.is_symlink() => {
                Err(DatabaseError::damaged(format!("{} is a symbolic link, which only its folder may be", self.file)))
            }
            Ok(metadata) if metadata.len() > 0 => Ok(()),
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(DatabaseError::Unwritable(error.into())),
            _ => Err(DatabaseError::damaged(format!("{} is missing or empty", self.file))),
        }
    }

    /// Fails unless the database is this kind of store, in a format that this release can use.
    pub fn check_format(&self, connection: &Connection) -> Result<(), DatabaseError> {
        let is_ours = read_pragma(connection, "application_id")? == self.application_id;
        if !is_ours || read_pragma(connection, "user_version")? < FIRST_FORMAT {
            return Err(DatabaseError::damaged(format!("{} is not a braid store", self.file)));
        }
        migration::check_not_too_new(connection, self.migrations)
    }

    /// Brings a store of an earlier format up to date. Call it at the start of each transaction that writes, once that
    /// has the lock.
    pub fn migrate(&self, transaction: &Connection) -> Result<(), DatabaseError> {
        migration::migrate(transaction, self.migrations)
    }

    /// Lets queries run on a store of an earlier format, and changes no file. Call it at the start of each transaction
    /// that only reads, and end that transaction with a rollback.
    pub fn prepare_to_read(&self, transaction: &Connection) -> Result<(), DatabaseError> {
        migration::add_stand_ins(transaction, self.migrations)
    }

    /// Adds the store's folder to a failure of the store, and the remedy if it is damage. Other errors pass unchanged.
    pub fn explain(&self, mut error: UserError, folder: &Path) -> UserError {
        if error.kind != FailureKind::Store {
            return error;
        }
        // Damage is the only `DatabaseError` that comes without a hint.
        if error.hint.is_none() {
            let remedy = self.damage_remedy;
            error = error.hint(format!("it was left as it is; restore its folder from a backup, or {remedy}"));
        }
        error.context(folder.display())
    }
}

/// Commits the transaction that `begin_new_database` left open, turns on WAL mode, and closes the file.
fn finish_new_database(connection: Connection) -> Result<(), DatabaseError> {
    connection.execute_batch("COMMIT; PRAGMA journal_mode = WAL;")?;
    connection.close().map_err(|(_connection, error)| error.into())
}

fn read_pragma(connection: &Connection, name: &str) -> Result<i32, DatabaseError> {
    Ok(connection.pragma_query_value(None, name, |row| row.get(0))?)
}

/// SQLite calls this while another process has the write lock. It sleeps, and returns whether to try again.
///
/// SQLite's own back-off grows to 100 ms, which lets newcomers starve those who have waited longest.
fn wait_for_lock(attempts: i32) -> bool {
    let pause = Duration::from_millis(attempts.clamp(1, MAX_LOCK_PAUSE_MILLIS) as u64);
    thread::sleep(pause);
    attempts < MAX_LOCK_ATTEMPTS
}
