//! Reads a store on a disk that is read-only or full.
//!
//! To read a database in WAL mode, SQLite needs two files beside it: the log, and an index of the log that
//! all processes share. The last process to close the database removes both, and here they cannot be made again.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;
use std::time::{Duration, SystemTime};

use braid_base::error::{Result, UserError};
use parking_lot::ReentrantMutex;
use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags};

use braid_system::sqlite::{DatabaseError, Layout};

/// How often, and how far apart, to try while a writer is closing the store.
const ATTEMPTS: usize = 500;
const PAUSE: Duration = Duration::from_millis(10);
/// The part of the log that changes when a writer starts it again.
const LOG_HEADER_BYTES: u64 = 32;
const VFS_WITHOUT_LOCKS: &str = if cfg!(windows) { "win32-none" } else { "unix-none" };

/// Closing any handle of a file drops all of the process's POSIX locks on it, so threads take turns.
static TURN: ReentrantMutex<()> = ReentrantMutex::new(());

/// Lends a connection that sees every write committed so far. It is good for one transaction.
pub fn with_connection<T>(layout: &Layout, folder: &Path, read: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
    let _turn = TURN.lock();
    let file = folder.join(layout.file);
    for _ in 0..ATTEMPTS {
        // While another process has the store open, the two files are there, and SQLite's own locks work.
        if file.with_extension("db-shm").exists() && file.with_extension("db-wal").exists() {
            let connection = open(&file, "readonly_shm=1")?;
            if layout.check_format(&connection).is_ok() {
                return read(&connection);
            }
        }
        if let Some(_lock) = hold_off_checkpoints(&file)? {
            return read_alone(layout, &file, read);
        }
        std::thread::sleep(PAUSE);
    }
    Err(DatabaseError::HeldByWriter.into())
}

/// Reads without the shared index, so no writer knows of this reader.
fn read_alone<T>(layout: &Layout, file: &Path, read: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
    let log_header = log_header_of(file);
    let modified = modified_time_of(file);
    let connection = if log_header.is_empty() {
        open(file, "immutable=1")?
    } else {
        // A process that was killed left commits in the log. In this mode SQLite indexes it in its own memory.
        let connection = open(file, &format!("vfs={VFS_WITHOUT_LOCKS}"))?;
        connection.pragma_update(None, "locking_mode", "EXCLUSIVE")?;
        connection
    };
    let outcome = layout.check_format(&connection).map_err(UserError::from).and_then(|()| read(&connection));

    // A very large write moves its log into the database in spite of the lock.
    let has_restarted_log = !log_header.is_empty() && log_header_of(file) != log_header;
    if has_restarted_log || modified_time_of(file) != modified {
        return Err(DatabaseError::ChangedDuringRead.into());
    }
    outcome
}

fn open(file: &Path, parameter: &str) -> Result<Connection> {
    let url = url::Url::from_file_path(file).map_err(|()| UserError::new("the store's path is not absolute"))?;
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(format!("{url}?{parameter}"), flags)?;
    // Closing must not remove a log that a writer has just begun to use.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    connection.pragma_update(None, "temp_store", "MEMORY")?;
    Ok(connection)
}

/// Takes the lock that any reader has, which stops a writer from moving its log into the
/// database as it closes. `None` if one is doing that now.
fn hold_off_checkpoints(file: &Path) -> Result<Option<File>> {
    let handle = File::open(file)?;
    #[cfg(unix)]
    if rustix::fs::fcntl_lock(&handle, rustix::fs::FlockOperation::NonBlockingLockShared).is_err() {
        return Ok(None);
    }
    Ok(Some(handle))
}

/// Empty if there is no log.
fn log_header_of(file: &Path) -> Vec<u8> {
    let mut header = Vec::new();
    if let Ok(log) = File::open(file.with_extension("db-wal")) {
        log.take(LOG_HEADER_BYTES).read_to_end(&mut header).ok();
    }
    header
}

fn modified_time_of(file: &Path) -> Option<SystemTime> {
    fs::metadata(file).ok()?.modified().ok()
}
