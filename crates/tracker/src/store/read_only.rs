//! Reads a store on a disk that is read-only or full.
//!
//! To read a database in WAL mode, SQLite needs two files beside it: the write-ahead log (WAL), and an index of the
//! WAL that all processes share. The last process to close the database removes both, and on such a disk they cannot
//! be made again.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;
use std::thread;
use std::time::{Duration, SystemTime};

use braid_base::error::{Result, UserError};
use braid_system::platform::{SQLITE_VFS_WITHOUT_LOCKS, try_lock_as_sqlite_reader};
use braid_system::sqlite::DatabaseError;
use parking_lot::ReentrantMutex;
use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags};
use url::Url;

use super::schema::LAYOUT;

/// How many times to try while a writer is closing the store.
const MAX_ATTEMPTS: usize = 500;
const PAUSE_BETWEEN_ATTEMPTS: Duration = Duration::from_millis(10);
/// The length of the WAL's header, which changes whenever a writer starts the WAL again.
const WAL_HEADER_BYTES: u64 = 32;

/// Closing any handle of a file drops all of the process's POSIX locks on it, so only one thread reads at a time.
static ONE_THREAD_AT_A_TIME: ReentrantMutex<()> = ReentrantMutex::new(());

/// Lends `read` a connection that sees every write committed so far. The connection is good for one transaction.
///
/// It reads through the shared index if there is one, and otherwise reads the files directly. Neither is possible while
/// a writer is closing the store, so then it waits and tries again.
pub fn with_connection<T>(folder: &Path, read: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
    let _guard = ONE_THREAD_AT_A_TIME.lock();
    let file = folder.join(LAYOUT.file);

    for _ in 0..MAX_ATTEMPTS {
        if let Some(connection) = connect_through_shared_index(&file)? {
            return read(&connection);
        }
        if let Some(_lock) = try_lock_against_checkpoints(&file)? {
            return read_without_shared_index(&file, read);
        }
        thread::sleep(PAUSE_BETWEEN_ATTEMPTS);
    }
    Err(DatabaseError::HeldByWriter.into())
}

/// Connects through the WAL and its shared index, so that SQLite's own locks protect the read. Both files exist while
/// another process has the store open. `None` if they are missing or cannot be used.
fn connect_through_shared_index(file: &Path) -> Result<Option<Connection>> {
    let has_wal_and_index = file.with_extension("db-shm").exists() && file.with_extension("db-wal").exists();
    if !has_wal_and_index {
        return Ok(None);
    }

    let connection = connect(file, "readonly_shm=1")?;
    let is_readable = LAYOUT.check_format(&connection).is_ok();
    Ok(is_readable.then_some(connection))
}

/// Runs `read` without the shared index, and fails if a writer changed the database meanwhile.
///
/// The check is needed because writers learn of readers only through that index.
fn read_without_shared_index<T>(file: &Path, read: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
    let wal_header = wal_header_of(file);
    let has_wal = !wal_header.is_empty();
    let modified_time = modified_time_of(file);

    let connection = if has_wal { connect_with_private_index(file)? } else { connect(file, "immutable=1")? };
    let outcome = match LAYOUT.check_format(&connection) {
        Ok(()) => read(&connection),
        Err(error) => Err(error.into()),
    };

    // The caller's lock stops only the checkpoint that a writer makes as it closes. A very large write makes one
    // earlier, which changes the database and may start the WAL again.
    let was_wal_restarted = has_wal && wal_header_of(file) != wal_header;
    if was_wal_restarted || modified_time_of(file) != modified_time {
        return Err(DatabaseError::ChangedDuringRead.into());
    }
    outcome
}

/// Connects to a database that has a WAL but no usable shared index, as a killed process can leave it. The WAL may hold
/// commits, so it must be read. In exclusive mode SQLite builds an index of the WAL in its own memory.
fn connect_with_private_index(file: &Path) -> Result<Connection> {
    let connection = connect(file, &format!("vfs={SQLITE_VFS_WITHOUT_LOCKS}"))?;
    connection.pragma_update(None, "locking_mode", "EXCLUSIVE").map_err(DatabaseError::from)?;
    Ok(connection)
}

/// Opens the database for reading, with one of SQLite's URI parameters.
fn connect(file: &Path, parameter: &str) -> Result<Connection> {
    let url = Url::from_file_path(file).map_err(|()| UserError::new("the store's path is not absolute"))?;
    Ok(connect_to_uri(&format!("{url}?{parameter}"))?)
}

fn connect_to_uri(uri: &str) -> Result<Connection, DatabaseError> {
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(uri, flags)?;
    // Closing must not remove a WAL that a writer has just begun to use.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    connection.pragma_update(None, "temp_store", "MEMORY")?;
    Ok(connection)
}

/// Takes the shared lock that any SQLite reader holds. It stops a writer that is closing the store from making a
/// *checkpoint*, which copies the WAL into the database.
///
/// The lock lasts until the handle is dropped. `None` if a writer is closing the store now.
fn try_lock_against_checkpoints(file: &Path) -> Result<Option<File>> {
    let handle = File::open(file)?;
    Ok(try_lock_as_sqlite_reader(&handle).then_some(handle))
}

/// The header of the database's WAL, which is empty if there is no WAL.
fn wal_header_of(file: &Path) -> Vec<u8> {
    let mut header = Vec::new();
    if let Ok(wal) = File::open(file.with_extension("db-wal")) {
        let _ = wal.take(WAL_HEADER_BYTES).read_to_end(&mut header);
    }
    header
}

fn modified_time_of(file: &Path) -> Option<SystemTime> {
    let metadata = fs::metadata(file).ok()?;
    metadata.modified().ok()
}
