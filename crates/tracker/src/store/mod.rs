//! One skein's SQLite file, shared by any number of processes with no daemon.
//!
//! All access is inside a transaction: [`Store::read`] lends a [`Reader`], which
//! uses the index alone, and [`Store::write`] a [`Writer`], which keeps the
//! documents and the index in step.

mod documents;
mod facts;
pub mod index;
mod outbox;
mod read_only;
mod reader;
mod repair;
mod waiting;
mod writer;

use std::path::{Path, PathBuf};

use braid_base::error::Result;
use braid_core::Header;
use braid_system::sqlite::{Connected, Layout, OpenFile, Sql};
pub use documents::StoredDocument;
pub use index::claims::{Claimability, Obstacle};
use index::listing;
pub use index::listing::{Selection, StrandScope};
pub use index::overview::{Counts, StatusTotal};
pub use outbox::{decode_items, encode_item};
pub use reader::{LinkedStrand, Presence, Reader, StoreVersion};
use rusqlite::{Connection, TransactionBehavior};
pub use waiting::{LONG_WAIT, WaitIndicator};
pub use writer::Writer;

const INDEX: &str = include_str!("index/schema.sql");
const LAYOUT: Layout = Layout {
    file: "skein.db",
    application_id: i32::from_be_bytes(*b"brai"),
    format: 1,
    schema: include_str!("schema.sql"),
    damage_remedy: "move it aside, and then run `braid sync`, or with no sync server `braid import` an export",
};

pub struct Store {
    /// `None` while the disk is read-only or full.
    connection: Option<(Connection, OpenFile)>,
    folder: PathBuf,
    waiting: WaitIndicator,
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
            Connected::Writable(connection) => Some(prepare(connection, folder)?),
            Connected::Unwritable(_) => None,
        };
        Ok(Self { connection, folder: folder.to_owned(), waiting: WaitIndicator::default() })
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
    pub fn wait_indicator(&self) -> &WaitIndicator {
        &self.waiting
    }

    /// Runs `read` on one consistent state of the skein.
    pub fn read<T>(&self, read: impl FnOnce(&Reader<'_>) -> Result<T>) -> Result<T> {
        let run = |connection: &Connection| {
            let transaction = connection.unchecked_transaction()?;
            read(&Reader(Sql(&transaction)))
        };
        let outcome = match &self.connection {
            Some((connection, file)) => file.check_in_place().map_err(Into::into).and_then(|()| run(connection)),
            None => read_only::with_connection(&LAYOUT, &self.folder, |connection| {
                listing::register_sql_functions(connection)?;
                run(connection)
            }),
        };
        outcome.map_err(|error| LAYOUT.explain(error, &self.folder))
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
        run().map_err(|error| LAYOUT.explain(error, &self.folder))
    }
}

fn prepare(connection: Connection, folder: &Path) -> Result<(Connection, OpenFile)> {
    listing::register_sql_functions(&connection)?;
    Ok((connection, OpenFile::at(folder.join(LAYOUT.file))?))
}
