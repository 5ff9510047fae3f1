//! The embedded database. One thread runs all the jobs that are waiting in one
//! transaction, so many writers share the cost of each sync to disk.

use std::fs::{self, File};
use std::path::Path;
use std::sync::mpsc;
use std::thread::{self, JoinHandle};

use braid_base::error::{Context, Result, UserError};
use braid_log::wire::{Hex, RelayId};
use futures_util::FutureExt;
use rusqlite::types::{Value, ValueRef};
use rusqlite::{Connection, params_from_iter};
use tokio::sync::oneshot;

use super::{Cell, FORMAT, Frame, Job, Sql, check_format, failure};

const MOST_JOBS_AT_ONCE: usize = 128;

type Order = (Job, oneshot::Sender<Result<Vec<Frame>>>);

pub struct Worker {
    orders: Option<mpsc::Sender<Order>>,
    thread: Option<JoinHandle<()>>,
    lock: File,
}

pub fn open(path: &Path) -> Result<(RelayId, Worker)> {
    let open = || {
        fs::create_dir_all(std::path::absolute(path)?.parent().unwrap_or(path))?;
        // A second relay would not hear of this one's appends.
        let lock = File::create(path.with_added_extension("lock"))?;
        lock.try_lock().map_err(|_| {
            UserError::new("another relay is using this database")
                .hint("several relays can share only a PostgreSQL one")
        })?;
        let connection = Connection::open(path).map_err(failure)?;
        check_format(prepare(&connection).map_err(failure)?)?;
        let settings = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;
                        PRAGMA journal_size_limit = 8388608;";
        connection.execute_batch(settings).map_err(failure)?;
        let id = connection.query_row("SELECT id FROM braid_relay", (), |row| row.get(0)).map_err(failure)?;
        let (orders, queue) = mpsc::channel();
        let thread = thread::spawn(move || work(&connection, &queue));
        Ok::<_, UserError>((Hex(id), Worker { orders: Some(orders), thread: Some(thread), lock }))
    };
    open().context(path.display())
}

/// Makes the tables in a new database. Returns the format.
fn prepare(connection: &Connection) -> rusqlite::Result<i64> {
    match connection.pragma_query_value(None, "user_version", |row| row.get(0))? {
        0 => connection.execute_batch(&format!(
            "BEGIN; {} INSERT INTO braid_relay VALUES ({FORMAT}, randomblob(16)); PRAGMA user_version = {FORMAT}; COMMIT;",
            include_str!("schema.sql")
        )),
        format => return Ok(format),
    }
    .map(|()| FORMAT)
}

impl Worker {
    pub async fn run(&self, job: Job) -> Result<Vec<Frame>> {
        let (reply, outcome) = oneshot::channel();
        // If the thread has gone, the order is dropped with its sender, and that is the answer.
        self.orders.iter().zip([(job, reply)]).for_each(|(orders, order)| _ = orders.send(order));
        outcome.await.map_err(|_| failure("its thread has stopped"))?
    }
}

impl Drop for Worker {
    /// Lets the thread close the database, which folds its write-ahead log into the file.
    fn drop(&mut self) {
        self.orders = None;
        self.thread.take().map(JoinHandle::join);
        // Closing is not enough: a child that another thread is starting has a copy of the file until it executes.
        self.lock.unlock().ok();
    }
}

fn work(connection: &Connection, queue: &mpsc::Receiver<Order>) {
    while let Ok(first) = queue.recv() {
        let orders = std::iter::once(first).chain(queue.try_iter()).take(MOST_JOBS_AT_ONCE);
        let (jobs, replies): (Vec<_>, Vec<_>) = orders.unzip();
        // Reads wait for the commit too: they may have seen an entry that it then loses.
        let outcomes = match perform_all(connection, jobs) {
            Ok(results) => results.into_iter().map(Ok).collect(),
            Err(error) => replies.iter().map(|_| Err(error.clone())).collect::<Vec<_>>(),
        };
        replies.into_iter().zip(outcomes).for_each(|(reply, outcome)| _ = reply.send(outcome));
    }
}

fn perform_all(connection: &Connection, jobs: Vec<Job>) -> Result<Vec<Vec<Frame>>> {
    let transaction = connection.unchecked_transaction().map_err(failure)?;
    let perform = |job: Job| job.perform(connection).now_or_never().expect("SQLite's statements never wait");
    let results = jobs.into_iter().map(perform).collect::<Result<_>>()?;
    transaction.commit().map_err(failure)?;
    Ok(results)
}

impl Sql for Connection {
    async fn rows(&self, sql: &'static str, params: Vec<Cell>) -> Result<Vec<Vec<Cell>>> {
        let params = params.into_iter().map(|cell| match cell {
            Cell::Number(number) => Value::Integer(number),
            Cell::Bytes(bytes) => Value::Blob(bytes),
        });
        let cell = |value: ValueRef<'_>| match value {
            ValueRef::Integer(number) => Ok(Cell::Number(number)),
            other => Ok(Cell::Bytes(other.as_blob()?.to_vec())),
        };
        let run = || -> rusqlite::Result<_> {
            let mut statement = self.prepare_cached(&sql.replace('$', "?"))?;
            let columns = statement.column_count();
            statement
                .query_map(params_from_iter(params), |row| (0..columns).map(|at| cell(row.get_ref(at)?)).collect())?
                .collect()
        };
        run().map_err(failure)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_of_the_lock_file_keeps_no_later_relay_out() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("relay.db");
        let first = open(&path).unwrap().1;
        let _copy = first.lock.try_clone().unwrap();
        assert!(open(&path).is_err());
        drop(first);
        assert!(open(&path).is_ok());
    }
}
