//! An SQLite file in a folder of its own, which any number of processes share: making it, opening
//! it, and telling its failures as what happened and what to do. A skein has one, and so has a node.

use std::fmt::Display;
use std::fs::{self, File};
use std::path::Path;
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::types::FromSql;
use rusqlite::{Connection, ErrorCode, OpenFlags, OptionalExtension, Params, Row, ffi};

use crate::error::{Error, Kind, Result};
use crate::skein::Instant;

pub struct Layout {
    pub file: &'static str,
    pub application_id: i32,
    pub format: i32,
    pub schema: &'static str,
    /// What to do about damage, short of a backup.
    pub way_out: &'static str,
}

impl Layout {
    /// Returns whether it made the folder. That is built aside and moved into place, so a folder
    /// of this name always held a whole store, and an empty one is damage.
    pub fn create(&self, folder: &Path, fill: impl FnOnce(&Connection) -> Result<()>) -> Result<bool> {
        if folder.exists() {
            return Ok(false);
        }
        let build = || -> Result<bool> {
            let Self { file, application_id, format, schema, .. } = self;
            let parent = folder.parent().unwrap_or(folder);
            let mut aside = tempfile::Builder::new();
            #[cfg(unix)]
            aside.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
            crate::system::create_private_folder(parent)?;
            let aside = aside.tempdir_in(parent)?;
            crate::system::private_file(&aside.path().join(file))?;
            let connection = Connection::open(aside.path().join(file))?;
            connection.execute_batch(&format!(
                "PRAGMA page_size = 8192; BEGIN; {schema} PRAGMA application_id = {application_id}; PRAGMA user_version = {format};"
            ))?;
            fill(&connection)?;
            connection.execute_batch("COMMIT; PRAGMA journal_mode = WAL;")?;
            connection.close().map_err(|(_, error)| error)?;
            match fs::rename(aside.path(), folder) {
                // Another process got there first.
                Err(_) if folder.exists() => return Ok(false),
                outcome => outcome?,
            }
            if cfg!(unix) {
                File::open(parent)?.sync_all()?;
            }
            Ok(true)
        };
        build().map_err(|error| unwritable(error.message).within(folder.display()))
    }

    pub fn connect(&self, folder: &Path) -> Result<Connection> {
        self.connect_if_writable(folder)?.map_err(|cause| self.placed(cause.into(), folder))
    }

    /// The inner error is SQLite's, for a disk on which it cannot make the files that it works with.
    pub fn connect_if_writable(&self, folder: &Path) -> Result<rusqlite::Result<Connection>> {
        self.open(&folder.join(self.file)).map_err(|error| self.placed(error, folder))
    }

    fn open(&self, file: &Path) -> Result<rusqlite::Result<Connection>> {
        match fs::metadata(file) {
            Ok(metadata) if metadata.len() > 0 => {}
            Err(error) if error.kind() != std::io::ErrorKind::NotFound => return Err(unwritable(error)),
            _ => return Err(damaged(format_args!("{} is missing or empty", self.file))),
        }
        let mut connection =
            Connection::open_with_flags(file, OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
        connection.busy_handler(Some(wait_for_turn))?;
        // The first read opens the log.
        if let Err(error) = pragma(&connection, "user_version") {
            return if is_unwritable(&error) { Ok(Err(error)) } else { Err(error.into()) };
        }
        if let Err(refusal) = self.check_format(&connection) {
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
        Ok(Ok(connection))
    }

    pub fn check_format(&self, connection: &Connection) -> Result<()> {
        let is_ours = pragma(connection, "application_id")? == self.application_id;
        match pragma(connection, "user_version")? {
            format if is_ours && format == self.format => Ok(()),
            format if is_ours && format > self.format => Err(self.newer(format)),
            _ => Err(damaged(format_args!("{} is not a braid store", self.file))),
        }
    }

    /// Names the folder in a failure of the store itself, and leaves a refusal alone.
    pub fn placed(&self, error: Error, folder: &Path) -> Error {
        if error.kind != Kind::Store {
            return error;
        }
        let for_damage = || format!("it was left as it is; restore its folder from a backup, or {}", self.way_out);
        Error { hint: Some(error.hint.clone().unwrap_or_else(for_damage)), ..error }.within(folder.display())
    }

    fn newer(&self, format: i32) -> Error {
        of_store(format!(
            "the store is from a newer release of braid (format {format}; this one reads {})",
            self.format
        ))
        .hint("upgrade braid; the store was left as it is")
    }
}

fn pragma(connection: &Connection, name: &str) -> rusqlite::Result<i32> {
    connection.pragma_query_value(None, name, |row| row.get(0))
}

/// Waits about five minutes for another writer, which a very large import may need.
/// SQLite's own back-off grows to 100 ms, and lets newcomers starve those who wait.
fn wait_for_turn(attempts: i32) -> bool {
    std::thread::sleep(Duration::from_millis(attempts.clamp(1, 5) as u64));
    attempts < 60_000
}

/// Statements, each prepared once.
#[derive(Clone, Copy)]
pub struct Sql<'a>(pub &'a Connection);

impl std::ops::Deref for Sql<'_> {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        self.0
    }
}

impl Sql<'_> {
    pub fn execute(self, sql: &str, params: impl Params) -> Result<()> {
        self.0.prepare_cached(sql)?.execute(params)?;
        Ok(())
    }

    pub fn one<T: FromSql>(self, sql: &str, params: impl Params) -> Result<Option<T>> {
        Ok(self.0.prepare_cached(sql)?.query_row(params, |row| row.get(0)).optional()?)
    }

    pub fn all<T>(self, sql: &str, params: impl Params, read: fn(&Row<'_>) -> rusqlite::Result<T>) -> Result<Vec<T>> {
        Ok(self.0.prepare_cached(sql)?.query_map(params, read)?.collect::<Result<_, _>>()?)
    }
}

pub fn micros(instant: Instant) -> i64 {
    instant.as_micros().clamp(i64::MIN.into(), i64::MAX.into()) as i64
}

pub fn damaged(cause: impl Display) -> Error {
    of_store(format!("the store is damaged: {cause}"))
}

fn unwritable(cause: impl Display) -> Error {
    of_store(format!("the store cannot be written: {cause}"))
        .hint("check the folder's permissions and free space, or set BRAID_DATA_DIR to move the store")
}

pub fn of_store(message: String) -> Error {
    Error { kind: Kind::Store, ..Error::new(message) }
}

fn is_unwritable(error: &rusqlite::Error) -> bool {
    use ErrorCode::*;
    let Some(failure) = error.sqlite_error() else { return false };
    let is_failed_read = matches!(failure.extended_code.get(), ffi::SQLITE_IOERR_READ | ffi::SQLITE_IOERR_SHORT_READ);
    !is_failed_read && matches!(failure.code, DiskFull | SystemIoFailure | ReadOnly | CannotOpen | PermissionDenied)
}

/// Whether SQLite found the file broken, or a row is not as braid wrote it.
fn is_damage(error: &rusqlite::Error) -> bool {
    use rusqlite::Error::*;
    matches!(error.sqlite_error_code(), Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase))
        || matches!(
            error,
            FromSqlConversionFailure(..) | IntegralValueOutOfRange(..) | InvalidColumnType(..) | QueryReturnedNoRows
        )
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        use ErrorCode::*;
        match error.sqlite_error_code() {
            _ if is_unwritable(&error) => unwritable(error),
            _ if is_damage(&error) => damaged(error),
            Some(DatabaseBusy | DatabaseLocked) => of_store("another process has held the store for minutes".into())
                .hint("nothing was changed; end that process, or try again"),
            Some(OutOfMemory | TooBig) => of_store(error.to_string()).hint("nothing was changed"),
            _ => of_store(format!("SQLite failed: {error}"))
                .hint("nothing was changed; try again, and if it keeps failing run `braid doctor`"),
        }
    }
}
