//! One skein's SQLite file, shared by any number of processes with no daemon.
//!
//! All access is inside a transaction: [`Store::read`] lends a [`Reader`], which
//! uses the index alone, and [`Store::write`] a [`Writer`], which keeps the
//! documents and the index in step.

mod documents;
mod facts;
mod failure;
mod index;
mod listing;
mod outbox;
mod reader;
mod writer;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags, TransactionBehavior};

use crate::error::Result;
use crate::skein::Header;
pub use documents::Stored;
pub use listing::{Scope, Selection};
pub use outbox::{Part, Token, items};
pub use reader::{Counts, Link, Presence, Reader, Version, parse};
pub use writer::Writer;

const FILE: &str = "skein.db";
const FORMAT: i32 = 1;
const APPLICATION_ID: i32 = i32::from_be_bytes(*b"brai");

pub struct Store {
    connection: Connection,
    folder: PathBuf,
}

impl Store {
    /// Makes the store of a new skein, or with no header an empty one to fetch into, unless it
    /// exists. It is built aside and moved into place, so a folder of this name always held a
    /// whole store, and an empty one is damage.
    pub fn create(folder: &Path, header: Option<&Header>) -> Result<()> {
        if folder.exists() {
            return Ok(());
        }
        let build = || -> Result<()> {
            let parent = folder.parent().unwrap_or(folder);
            let mut folders = fs::DirBuilder::new();
            let mut aside = tempfile::Builder::new();
            #[cfg(unix)]
            {
                use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
                folders.mode(0o700);
                aside.permissions(fs::Permissions::from_mode(0o700));
            }
            folders.recursive(true).create(parent)?;
            let aside = aside.tempdir_in(parent)?;
            let connection = Connection::open(aside.path().join(FILE))?;
            connection.execute_batch(&format!(
                "PRAGMA page_size = 8192; BEGIN; {} PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT};",
                include_str!("schema.sql")
            ))?;
            connection.execute("INSERT INTO skein VALUES (0, ?, '{}', NULL, NULL)", [header.is_some()])?;
            if let Some(header) = header {
                connection.execute("INSERT INTO facts VALUES (?, ?)", (facts::HEADER, serde_json::to_vec(header)?))?;
            }
            connection.execute_batch("COMMIT; PRAGMA journal_mode = WAL;")?;
            connection.close().map_err(|(_, error)| error)?;
            // Another process may have got there first, and its store is as good.
            fs::rename(aside.path(), folder).or_else(|error| if folder.exists() { Ok(()) } else { Err(error) })?;
            if cfg!(unix) {
                File::open(parent)?.sync_all()?;
            }
            Ok(())
        };
        build().map_err(|error| failure::unwritable(error.message).within(folder.display()))
    }

    pub fn open(folder: &Path) -> Result<Self> {
        let connection = connect(&folder.join(FILE)).map_err(|error| failure::placed(error, folder))?;
        Ok(Self { connection, folder: folder.to_owned() })
    }

    /// Stops waiting for the disk at each commit. For work that the log can give again:
    /// a power cut may undo the last commits, but never half of one.
    pub fn without_waiting_for_disk(self) -> Result<Self> {
        self.connection.pragma_update(None, "synchronous", "NORMAL")?;
        Ok(self)
    }

    /// Runs `read` on one consistent state of the skein.
    pub fn read<T>(&self, read: impl FnOnce(&Reader<'_>) -> Result<T>) -> Result<T> {
        let run = || {
            let transaction = self.connection.unchecked_transaction()?;
            read(&Reader(&transaction))
        };
        run().map_err(|error| failure::placed(error, &self.folder))
    }

    /// Runs `write` with the store to itself. `Ok` means that all of it is on disk;
    /// `Err`, that none of it is.
    pub fn write<T>(&mut self, write: impl FnOnce(&mut Writer<'_>) -> Result<T>) -> Result<T> {
        let run = || {
            let transaction = self.connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            let mut writer = Writer::new(&transaction);
            let result = write(&mut writer)?;
            writer.finish()?;
            transaction.commit()?;
            Ok(result)
        };
        run().map_err(|error| failure::placed(error, &self.folder))
    }
}

fn connect(file: &Path) -> Result<Connection> {
    match fs::metadata(file) {
        Ok(metadata) if metadata.len() > 0 => {}
        Err(error) if error.kind() != std::io::ErrorKind::NotFound => return Err(failure::unwritable(error)),
        _ => return Err(failure::damaged(format_args!("{FILE} is missing or empty"))),
    }
    let mut connection =
        Connection::open_with_flags(file, OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
    connection.busy_handler(Some(wait_for_turn))?;
    let pragma = |name| connection.pragma_query_value(None, name, |row| row.get::<_, i32>(0));
    let refusal = match (pragma("application_id")?, pragma("user_version")?) {
        (APPLICATION_ID, FORMAT) => None,
        (APPLICATION_ID, format) if format > FORMAT => Some(failure::newer(format)),
        _ => Some(failure::damaged(format_args!("{FILE} is not a braid store"))),
    };
    if let Some(refusal) = refusal {
        // Closing would otherwise fold the other program's log into its file.
        let has_log = fs::metadata(file.with_extension("db-wal")).is_ok_and(|log| log.len() > 0);
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, has_log)?;
        return Err(refusal);
    }
    connection.execute_batch(
        "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA temp_store = MEMORY;
         PRAGMA journal_size_limit = 8388608;",
    )?;
    connection.set_prepared_statement_cache_capacity(64);
    listing::add_functions(&connection)?;
    Ok(connection)
}

/// Waits about five minutes for another writer, which a very large import may need.
/// SQLite's own back-off grows to 100 ms, and lets newcomers starve those who wait.
fn wait_for_turn(attempts: i32) -> bool {
    std::thread::sleep(Duration::from_millis(attempts.clamp(1, 5) as u64));
    attempts < 60_000
}
