//! The relay's database. The rules and the SQL are in `logs`, once; `sqlite` and
//! `postgres` each supply only a way to run statements in a durable transaction.

mod logs;
mod postgres;
mod postgres_url;
mod postgres_verifier;
mod sqlite;

use std::sync::Arc;
use std::time::Duration;

use braid_base::error::{Result, UserError};

use super::hub::Hub;
use braid_log::wire::{Hex, RelayId};
pub use logs::{Frame, Job, fills_a_page};

/// The version of the tables.
const FORMAT: i64 = 1;
/// A database that takes longer than this over one job counts as down.
const PATIENCE: Duration = Duration::from_secs(30);

/// Where the relay's troubles are told.
pub type Report = fn(&str);

pub struct Storage {
    pub(super) id: RelayId,
    pub(super) hub: Arc<Hub>,
    engine: Engine,
    report: Report,
}

enum Engine {
    Sqlite(sqlite::Worker),
    Postgres(deadpool_postgres::Pool),
}

impl Storage {
    /// Opens a `postgres://` URL or the path of an SQLite file, making the tables if need be.
    pub async fn open(database: &str, report: Report) -> Result<Self> {
        let hub = Arc::<Hub>::default();
        let (id, engine) = if postgres_url::is_url(database) {
            postgres::open(database, hub.clone(), report).await.map(|(id, pool)| (id, Engine::Postgres(pool)))?
        } else if database.contains("://") {
            return Err(UserError::new("the database must be a file's path, or a URL that starts with postgres://"));
        } else {
            sqlite::open(database.as_ref()).map(|(id, worker)| (id, Engine::Sqlite(worker)))?
        };
        Ok(Self { id, hub, engine, report })
    }

    /// Whether the value of `--database` holds a password.
    pub fn has_password(database: &str) -> bool {
        postgres_url::has_password(database)
    }

    /// `Ok` means that whatever the job wrote is on disk.
    pub(super) async fn run(&self, job: Job) -> Result<Vec<Frame>> {
        let run = async {
            match &self.engine {
                Engine::Sqlite(worker) => worker.run(job).await,
                Engine::Postgres(pool) => postgres::run(pool, job).await,
            }
        };
        let outcome = tokio::time::timeout(PATIENCE, run).await.unwrap_or_else(|_| Err(failure("it did not answer")));
        outcome.inspect_err(|error| (self.report)(&error.message))
    }

    pub(super) async fn is_up(&self) -> bool {
        self.run(Job::Read { log: Hex([0; 32]), after: i64::MAX }).await.is_ok()
    }
}

/// The two kinds of value that the tables hold.
enum Cell {
    Number(i64),
    Bytes(Vec<u8>),
}

/// Runs one statement, with parameters written `$1`, and returns its rows.
trait Sql {
    async fn rows(&self, sql: &'static str, params: Vec<Cell>) -> Result<Vec<Vec<Cell>>>;
}

fn failure(cause: impl std::fmt::Display) -> UserError {
    UserError::new(format!("the relay's database failed: {cause}"))
}

fn check_format(format: i64) -> Result<()> {
    if format != FORMAT {
        return Err(UserError::new(format!("the database is from a newer release of braid (format {format})"))
            .hint("upgrade braid; the database was left as it is"));
    }
    Ok(())
}
