//! A new database of either kind, and what an operator does to one.

use std::fs;
use std::path::Path;

use assert_cmd::assert::OutputAssertExt;
use rusqlite::Connection;
use tempfile::TempDir;

use super::Cluster;

pub enum Database {
    Sqlite(TempDir),
    Postgres(Box<Cluster>),
}

impl Database {
    pub fn sqlite() -> Self {
        Self::Sqlite(TempDir::new().unwrap())
    }

    pub fn postgres() -> Self {
        Self::Postgres(Box::new(Cluster::new()))
    }

    /// The value for `--database`.
    pub fn location(&self) -> String {
        match self {
            Self::Sqlite(folder) => folder.path().join("relay.db").display().to_string(),
            Self::Postgres(cluster) => cluster.url(),
        }
    }

    pub fn execute(&self, sql: &str) {
        match self {
            Self::Sqlite(_) => Connection::open(self.location()).unwrap().execute_batch(sql).unwrap(),
            Self::Postgres(cluster) => cluster.execute(sql),
        }
    }

    /// The content of each file that may hold rows, write-ahead logs included.
    pub fn files(&self) -> Vec<Vec<u8>> {
        match self {
            Self::Sqlite(folder) => files_below(folder.path()),
            Self::Postgres(cluster) => files_below(cluster.folder()),
        }
    }

    /// As `docs/relay.md` says to, while a relay runs.
    pub fn back_up(&self) {
        match self {
            Self::Sqlite(_) => self.execute(&format!("VACUUM INTO '{}.backup'", self.location())),
            Self::Postgres(cluster) => _ = cluster.tool("pg_dump").args(["-Fc", "-f", "backup"]).assert().success(),
        }
    }

    /// As `docs/relay.md` says to, while no relay runs.
    pub fn restore(&self) {
        match self {
            Self::Sqlite(_) => {
                let file = self.location();
                ["-wal", "-shm"].iter().for_each(|suffix| _ = fs::remove_file(format!("{file}{suffix}")));
                fs::copy(format!("{file}.backup"), file).unwrap();
            }
            Self::Postgres(cluster) => {
                let arguments = ["--clean", "--if-exists", "--single-transaction", "-d", "postgres", "backup"];
                cluster.tool("pg_restore").args(arguments).assert().success();
            }
        }
    }
}

fn files_below(path: &Path) -> Vec<Vec<u8>> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| files_below(&entry.unwrap().path())).collect(),
        Err(_) => fs::read(path).into_iter().collect(),
    }
}
