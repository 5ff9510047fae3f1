//! The embedded database, for a single relay.
//!
//! One thread runs all the jobs that are waiting in one transaction, so many writers share each sync to disk.

use std::fs::{self, File};
use std::iter;
use std::path::Path;
use std::sync::mpsc;
use std::thread::{self, JoinHandle};

use braid_log::wire::{Hex, RelayId};
use futures_util::FutureExt;
use rusqlite::types::{self, ValueRef};
use rusqlite::{Connection, params_from_iter};
use tokio::sync::oneshot;

use super::error::{DatabaseFailure, OpenError};
use super::logs::{Job, ReplyFrame};
use super::sql::{FORMAT, Row, SCHEMA, Sql, Value, check_format};

const MAX_JOBS_PER_TRANSACTION: usize = 128;

/// A commit is on the disk before it returns, and the write-ahead log shrinks again after a large one.
const CONNECTION_SETTINGS: &str = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;
                                   PRAGMA journal_size_limit = 8388608;";

/// An open SQLite file, and the thread that works on it.
pub(super) struct Sqlite {
    /// This and `thread` are `None` only while this is being dropped.
    queue: Option<mpsc::Sender<QueuedJob>>,
    thread: Option<JoinHandle<()>>,
    lock_file: File,
}

/// A job, and where its outcome is to go.
struct QueuedJob {
    job: Job,
    outcome_sender: oneshot::Sender<Result<Vec<ReplyFrame>, DatabaseFailure>>,
}

impl Sqlite {
    /// Opens the file, or makes it. Returns the relay's id too.
    pub(super) fn open(path: &Path) -> Result<(Self, RelayId), OpenError> {
        Self::lock_and_start(path).map_err(|error| OpenError::InFile { path: path.to_owned(), source: Box::new(error) })
    }

    /// Locks the file against other relays, opens it, and starts the thread that runs jobs on it.
    fn lock_and_start(path: &Path) -> Result<(Self, RelayId), OpenError> {
        let absolute_path = std::path::absolute(path)?;
        fs::create_dir_all(absolute_path.parent().unwrap_or(path))?;

        // A second relay on this file would not hear of this one's appends.
        let lock_file = File::create(path.with_added_extension("lock"))?;
        lock_file.try_lock().map_err(|_| OpenError::InUse)?;

        let connection = Connection::open(path).map_err(DatabaseFailure::from)?;
        let format = create_tables_if_new(&connection)?;
        check_format(format)?;
        connection.execute_batch(CONNECTION_SETTINGS).map_err(DatabaseFailure::from)?;
        let id = read_relay_id(&connection)?;

        let (queue, queued_jobs) = mpsc::channel();
        let thread = thread::spawn(move || run_queued_jobs(&connection, &queued_jobs));
        Ok((Self { queue: Some(queue), thread: Some(thread), lock_file }, id))
    }

    /// Hands a job to the thread, and waits until its transaction has committed.
    pub(super) async fn run(&self, job: Job) -> Result<Vec<ReplyFrame>, DatabaseFailure> {
        let (outcome_sender, outcome) = oneshot::channel();
        let queued_job = QueuedJob { job, outcome_sender };

        let was_queued = match &self.queue {
            Some(queue) => queue.send(queued_job).is_ok(),
            None => false,
        };
        if was_queued && let Ok(outcome) = outcome.await {
            return outcome;
        }
        Err(DatabaseFailure::new("its thread has stopped"))
    }
}

impl Drop for Sqlite {
    /// Lets the thread close the database, which folds its write-ahead log into the file.
    fn drop(&mut self) {
        self.queue = None;
        if let Some(thread) = self.thread.take() {
            thread.join().ok();
        }
        // Unlock explicitly, since closing the file may not release the lock. If another thread is starting a child
        // process, the child holds a copy of the handle until it calls `exec`.
        self.lock_file.unlock().ok();
    }
}

/// If the database is new, makes its tables and a random id for the relay. Returns the version of its format.
fn create_tables_if_new(connection: &Connection) -> Result<i64, DatabaseFailure> {
    let format = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
    if format != 0 {
        return Ok(format);
    }
    connection.execute_batch(&format!(
        "BEGIN;
         {SCHEMA}
         INSERT INTO braid_relay (format, id) VALUES ({FORMAT}, randomblob(16));
         PRAGMA user_version = {FORMAT};
         COMMIT;"
    ))?;
    Ok(FORMAT)
}

fn read_relay_id(connection: &Connection) -> Result<RelayId, DatabaseFailure> {
    let id = connection.query_row("SELECT id FROM braid_relay", (), |row| row.get(0))?;
    Ok(Hex(id))
}

/// The thread's loop. It takes the jobs that are waiting, runs them in one transaction, and sends each its outcome. It
/// ends when the queue's sender is dropped.
fn run_queued_jobs(connection: &Connection, queue: &mpsc::Receiver<QueuedJob>) {
    while let Ok(first) = queue.recv() {
        let mut jobs = Vec::new();
        let mut outcome_senders = Vec::new();
        for queued in iter::once(first).chain(queue.try_iter()).take(MAX_JOBS_PER_TRANSACTION) {
            jobs.push(queued.job);
            outcome_senders.push(queued.outcome_sender);
        }

        // Reads wait for the commit too, since they may have seen an entry that a failed commit then loses.
        // Sending an outcome fails only if its session has ended.
        match perform_in_one_transaction(connection, jobs) {
            Ok(replies_of_each_job) => {
                for (sender, replies) in outcome_senders.into_iter().zip(replies_of_each_job) {
                    sender.send(Ok(replies)).ok();
                }
            }
            Err(failure) => {
                for sender in outcome_senders {
                    sender.send(Err(failure.clone())).ok();
                }
            }
        }
    }
}

/// Runs the jobs and commits. Returns each job's replies, in the order of the jobs. If one job fails, all of them do.
fn perform_in_one_transaction(
    connection: &Connection,
    jobs: Vec<Job>,
) -> Result<Vec<Vec<ReplyFrame>>, DatabaseFailure> {
    let transaction = connection.unchecked_transaction()?;
    let mut replies_of_each_job = Vec::with_capacity(jobs.len());
    for job in jobs {
        // Jobs are async for PostgreSQL's sake. Here they finish the first time that they are polled.
        let replies = job.perform(connection).now_or_never().expect("SQLite's statements never wait")?;
        replies_of_each_job.push(replies);
    }
    transaction.commit()?;
    Ok(replies_of_each_job)
}

impl Sql for Connection {
    async fn query(&self, statement: &'static str, params: Vec<Value>) -> Result<Vec<Row>, DatabaseFailure> {
        // SQLite writes numbered parameters as `?1`.
        let mut statement = self.prepare_cached(&statement.replace('$', "?"))?;
        let column_count = statement.column_count();

        let params = params_from_iter(params.into_iter().map(to_sqlite_value));
        let rows = statement.query_map(params, |row| read_row(row, column_count))?;
        Ok(rows.collect::<rusqlite::Result<_>>()?)
    }
}

fn to_sqlite_value(value: Value) -> types::Value {
    match value {
        Value::Number(number) => types::Value::Integer(number),
        Value::Bytes(bytes) => types::Value::Blob(bytes),
    }
}

fn read_row(row: &rusqlite::Row<'_>, column_count: usize) -> rusqlite::Result<Row> {
    let mut columns = Vec::with_capacity(column_count);
    for index in 0..column_count {
        let value = match row.get_ref(index)? {
            ValueRef::Integer(number) => Value::Number(number),
            other => Value::Bytes(other.as_blob()?.to_vec()),
        };
        columns.push(value);
    }
    Ok(Row::new(columns))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_of_the_lock_file_keeps_no_later_relay_out() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("relay.db");
        let (first, _id) = Sqlite::open(&path).unwrap();
        let _copy = first.lock_file.try_clone().unwrap();
        assert!(Sqlite::open(&path).is_err());

        drop(first);

        assert!(Sqlite::open(&path).is_ok());
    }
}
