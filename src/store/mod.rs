//! One skein's SQLite file, shared by any number of processes with no daemon.
//!
//! All access is inside a transaction: [`Store::read`] lends a [`Reader`], which
//! uses the index alone, and [`Store::write`] a [`Writer`], which keeps the
//! documents and the index in step.

mod claims;
pub(crate) mod database;
mod documents;
mod facts;
mod index;
mod listing;
mod open_file;
mod outbox;
mod overview;
mod read_only;
mod reader;
mod relations;
mod repair;
mod waiting;
mod writer;

use std::path::{Path, PathBuf};

use rusqlite::{Connection, TransactionBehavior};

use crate::error::Result;
use crate::skein::Header;
pub use claims::{Claimability, Obstacle};
use database::{Layout, Sql};
pub use documents::Stored;
pub use listing::{Scope, Selection};
pub use open_file::OpenFile;
pub use outbox::{Part, Token, item, items};
pub use overview::{Counts, Total};
pub use reader::{Link, Presence, Reader, Version, parse};
pub use waiting::{LONG_WAIT, Waiting};
pub use writer::Writer;

const INDEX: &str = include_str!("index.sql");
const LAYOUT: Layout = Layout {
    file: "skein.db",
    application_id: i32::from_be_bytes(*b"brai"),
    format: 1,
    schema: include_str!("schema.sql"),
    way_out: "move it aside, and then run `braid sync`, or with no sync server `braid import` an export",
};

pub struct Store {
    /// `None` while the disk is read-only or full.
    connection: Option<(Connection, OpenFile)>,
    folder: PathBuf,
    waiting: Waiting,
}

impl Store {
    /// Makes the store of a new skein, or with no header an empty one to fetch into, unless it exists.
    pub fn create(folder: &Path, header: Option<&Header>) -> Result<()> {
        let fill = |connection: &Connection| {
            connection.execute_batch(INDEX)?;
            connection.execute("INSERT INTO skein VALUES (0, ?, '{}', NULL, NULL)", [header.is_some()])?;
            if let Some(header) = header {
                connection.execute("INSERT INTO facts VALUES (?, ?)", (facts::HEADER, serde_json::to_vec(header)?))?;
            }
            Ok(())
        };
        LAYOUT.create(folder, fill).map(drop)
    }

    pub fn open(folder: &Path) -> Result<Self> {
        let connection = match LAYOUT.connect_if_writable(folder)? {
            Ok(connection) => Some(prepare(connection, folder)?),
            Err(_) => None,
        };
        Ok(Self { connection, folder: folder.to_owned(), waiting: Waiting::default() })
    }

    /// Stops waiting for the disk at each commit. For work that the log can give again:
    /// a power cut may undo the last commits, but never half of one.
    pub fn without_waiting_for_disk(self) -> Result<Self> {
        if let Some((connection, _)) = &self.connection {
            connection.pragma_update(None, "synchronous", "NORMAL")?;
        }
        Ok(self)
    }

    /// Shows when a write is waiting for another process's to end.
    pub fn waiting(&self) -> &Waiting {
        &self.waiting
    }

    /// Runs `read` on one consistent state of the skein.
    pub fn read<T>(&self, read: impl FnOnce(&Reader<'_>) -> Result<T>) -> Result<T> {
        let run = |connection: &Connection| {
            let transaction = connection.unchecked_transaction()?;
            read(&Reader(Sql(&transaction)))
        };
        let outcome = match &self.connection {
            Some((connection, file)) => file.check_in_place().and_then(|()| run(connection)),
            None => read_only::with_connection(&LAYOUT, &self.folder, |connection| {
                listing::add_functions(connection)?;
                run(connection)
            }),
        };
        outcome.map_err(|error| LAYOUT.placed(error, &self.folder))
    }

    /// Runs `write` with the store to itself. `Ok` means that all of it is on disk;
    /// `Err`, that none of it is.
    pub fn write<T>(&mut self, write: impl FnOnce(&mut Writer<'_>) -> Result<T>) -> Result<T> {
        let (connection, file) = match &mut self.connection {
            Some(open) => open,
            // There may be room on the disk by now.
            none => none.insert(prepare(LAYOUT.connect(&self.folder)?, &self.folder)?),
        };
        let run = || {
            let wait = self.waiting.begin();
            let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            drop(wait);
            file.check_in_place()?;
            let mut writer = Writer::new(Sql(&transaction));
            let result = write(&mut writer)?;
            if writer.is_discarded {
                return Ok(result);
            }
            writer.finish()?;
            transaction.commit()?;
            Ok(result)
        };
        run().map_err(|error| LAYOUT.placed(error, &self.folder))
    }
}

fn prepare(connection: Connection, folder: &Path) -> Result<(Connection, OpenFile)> {
    listing::add_functions(&connection)?;
    Ok((connection, OpenFile::at(folder.join(LAYOUT.file))?))
}
