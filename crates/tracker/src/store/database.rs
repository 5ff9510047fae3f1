//! Opens a skein's store, and runs transactions on it.

use std::path::{Path, PathBuf};

use braid_base::error::Result;
use braid_core::Header;
use braid_system::sqlite::{Connected, DatabaseError, OpenFile, Sql};
use rusqlite::{Connection, TransactionBehavior};

use super::facts::HEADER_KEY;
use super::index::late_tables;
use super::index::listing::register_sql_functions;
use super::read_only;
use super::reader::Reader;
use super::schema::{INDEX_SCHEMA, LAYOUT};
use super::wait_indicator::WaitIndicator;
use super::writer::Writer;

/// One process's handle on a skein's database.
pub struct Store {
    /// `None` while the disk is read-only or full. Each read then makes a connection of its own.
    database: Option<WritableDatabase>,
    folder: PathBuf,
    wait_indicator: WaitIndicator,
}

impl Store {
    /// Makes a store in `folder`, unless there is one.
    ///
    /// With a header, which holds the skein's name and id prefix, it is the store of a new skein. With none it is
    /// empty, and the skein must be fetched from a relay.
    pub fn create(folder: &Path, header: Option<&Header>) -> Result<()> {
        LAYOUT.create(folder, |connection| fill_new_store(Sql(connection), header))?;
        Ok(())
    }

    /// Opens the store in `folder`. On a disk that is read-only or full, this succeeds and only writes fail.
    pub fn open(folder: &Path) -> Result<Self> {
        let database = match LAYOUT.connect_if_writable(folder)? {
            Connected::Writable(connection) => Some(WritableDatabase::new(connection, folder)?),
            Connected::Unwritable(_) => None,
        };
        Ok(Self { database, folder: folder.to_owned(), wait_indicator: WaitIndicator::default() })
    }

    /// Stops waiting for the disk at each commit, so that a power cut may undo the last commits, though never half
    /// of one. This is for writes that can be read from the log again.
    pub fn without_waiting_for_disk(self) -> Result<Self> {
        if let Some(database) = &self.database {
            database.connection.pragma_update(None, "synchronous", "NORMAL").map_err(DatabaseError::from)?;
        }
        Ok(self)
    }

    /// Shows other threads when a write is waiting for another process's to end.
    pub fn wait_indicator(&self) -> &WaitIndicator {
        &self.wait_indicator
    }

    /// Runs `read` on one consistent state of the skein.
    pub fn read<T>(&self, read: impl FnOnce(&Reader<'_>) -> Result<T>) -> Result<T> {
        let outcome = match &self.database {
            Some(database) => database.read(read),
            None => read_only::with_connection(&self.folder, |connection| {
                register_sql_functions(connection)?;
                read_in_transaction(connection, read)
            }),
        };
        outcome.map_err(|error| LAYOUT.explain(error, &self.folder))
    }

    /// Runs `write` while no other process can write. `Ok` means that all of its changes are on disk, unless it
    /// called [`Writer::discard`]. `Err` means that none of them is.
    pub fn write<T>(&mut self, write: impl FnOnce(&mut Writer<'_>) -> Result<T>) -> Result<T> {
        self.write_with_index_as_it_is(|writer| {
            late_tables::catch_up(writer.sql())?;
            write(writer)
        })
    }

    /// As [`Store::write`], without first bringing the index up to date, which fails if it is damaged.
    pub(super) fn write_with_index_as_it_is<T>(
        &mut self,
        write: impl FnOnce(&mut Writer<'_>) -> Result<T>,
    ) -> Result<T> {
        let database = match &mut self.database {
            Some(database) => database,
            None => {
                // The disk was read-only or full when the store was opened, but it may be writable by now.
                let connection = LAYOUT.connect(&self.folder)?;
                self.database.insert(WritableDatabase::new(connection, &self.folder)?)
            }
        };
        let outcome = database.write(&self.wait_indicator, write);
        outcome.map_err(|error| LAYOUT.explain(error, &self.folder))
    }
}

/// A connection that can write, and the file that it was opened on.
struct WritableDatabase {
    connection: Connection,
    file: OpenFile,
}

impl WritableDatabase {
    fn new(connection: Connection, folder: &Path) -> Result<Self> {
        register_sql_functions(&connection)?;
        let file = OpenFile::at(folder.join(LAYOUT.file))?;
        Ok(Self { connection, file })
    }

    /// Runs `read` in a transaction. It fails if the store's file has been removed or replaced since it was opened.
    fn read<T>(&self, read: impl FnOnce(&Reader<'_>) -> Result<T>) -> Result<T> {
        self.file.check_in_place()?;
        read_in_transaction(&self.connection, read)
    }

    /// Waits for the write lock, runs `write`, and commits. `indicator` shows the wait to other threads.
    ///
    /// A transaction that is dropped is rolled back, so every early return here leaves the store as it was.
    fn write<T>(&mut self, indicator: &WaitIndicator, write: impl FnOnce(&mut Writer<'_>) -> Result<T>) -> Result<T> {
        let wait = indicator.begin();
        let transaction =
            self.connection.transaction_with_behavior(TransactionBehavior::Immediate).map_err(DatabaseError::from)?;
        drop(wait);
        // If the file has been removed or replaced, no other process would ever see this write.
        self.file.check_in_place()?;
        LAYOUT.migrate(&transaction)?;

        let mut writer = Writer::new(Sql(&transaction));
        let result = write(&mut writer)?;
        if writer.is_discarded() {
            return Ok(result);
        }

        let earlier_revision = writer.revision()?;
        let has_changed = writer.resulting_revision()? != earlier_revision;
        writer.finish()?;
        if has_changed {
            late_tables::finish_transaction(Sql(&transaction), earlier_revision)?;
        }
        drop(writer);
        transaction.commit().map_err(DatabaseError::from)?;
        Ok(result)
    }
}

fn read_in_transaction<T>(connection: &Connection, read: impl FnOnce(&Reader<'_>) -> Result<T>) -> Result<T> {
    let transaction = connection.unchecked_transaction().map_err(DatabaseError::from)?;
    LAYOUT.prepare_to_read(&transaction)?;
    read(&Reader::new(Sql(&transaction)))
}

/// Adds the index's tables and the first rows to a database that has just been made.
fn fill_new_store(db: Sql<'_>, header: Option<&Header>) -> Result<()> {
    db.execute_batch(INDEX_SCHEMA).map_err(DatabaseError::from)?;

    // A skein that starts here has nothing to fetch.
    let is_fetched = header.is_some();
    db.execute("INSERT INTO skein (revision, fetched, place) VALUES (0, ?, '{}')", [is_fetched])?;

    if let Some(header) = header {
        db.execute("INSERT INTO facts VALUES (?, ?)", (HEADER_KEY, serde_json::to_vec(header)?))?;
    }
    late_tables::catch_up(db)
}
