//! A new database for a relay, of either kind, and what an operator does to one.

use std::fs;
use std::path::Path;

use assert_cmd::assert::OutputAssertExt;
use rusqlite::Connection;
use tempfile::TempDir;

use super::postgres::Postgres;

/// A relay's database, which is removed when this is dropped.
pub enum Database {
    /// The folder that holds the file.
    Sqlite(TempDir),
    Postgres(Box<Postgres>),
}

impl Database {
    pub fn sqlite() -> Self {
        Self::Sqlite(TempDir::new().unwrap())
    }

    pub fn postgres() -> Self {
        Self::Postgres(Box::new(Postgres::new()))
    }

    /// The value for `--database`.
    pub fn location(&self) -> String {
        match self {
            Self::Sqlite(folder) => folder.path().join("relay.db").display().to_string(),
            Self::Postgres(postgres) => postgres.url(),
        }
    }

    pub fn execute(&self, sql: &str) {
        match self {
            Self::Sqlite(_) => Connection::open(self.location()).unwrap().execute_batch(sql).unwrap(),
            Self::Postgres(postgres) => postgres.execute(sql),
        }
    }

    /// The contents of each file that may hold rows, write-ahead logs included.
    pub fn file_contents(&self) -> Vec<Vec<u8>> {
        match self {
            Self::Sqlite(folder) => read_files_below(folder.path()),
            Self::Postgres(postgres) => read_files_below(postgres.folder()),
        }
    }

    /// Makes a backup as `docs/relay.md` says to. A relay may be running.
    pub fn back_up(&self) {
        match self {
            Self::Sqlite(_) => self.execute(&format!("VACUUM INTO '{}.backup'", self.location())),
            Self::Postgres(postgres) => {
                postgres.program("pg_dump").args(["-Fc", "-f", "backup"]).assert().success();
            }
        }
    }

    /// Restores the backup as `docs/relay.md` says to. No relay may be running.
    pub fn restore(&self) {
        match self {
            Self::Sqlite(_) => {
                let file = self.location();
                for suffix in ["-wal", "-shm"] {
                    let _ = fs::remove_file(format!("{file}{suffix}"));
                }
                fs::copy(format!("{file}.backup"), file).unwrap();
            }
            Self::Postgres(postgres) => {
                let arguments = ["--clean", "--if-exists", "--single-transaction", "-d", "postgres", "backup"];
                postgres.program("pg_restore").args(arguments).assert().success();
            }
        }
    }
}

/// The contents of every file in a folder and its subfolders. A file that a server removes meanwhile is left out.
fn read_files_below(path: &Path) -> Vec<Vec<u8>> {
    let mut contents = Vec::new();
    if let Ok(entries) = fs::read_dir(path) {
        for entry in entries {
            contents.extend(read_files_below(&entry.unwrap().path()));
        }
    } else if let Ok(bytes) = fs::read(path) {
        contents.push(bytes);
    }
    contents
}
