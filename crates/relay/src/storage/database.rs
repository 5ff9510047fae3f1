//! Opens whichever database was named, and runs jobs on it.

use std::path::Path;
use std::sync::Arc;

use braid_log::wire::{Hex, RelayId};
use tokio::time::timeout;

use super::error::{DatabaseFailure, OpenError};
use super::logs::{Job, ReplyFrame};
use super::postgres::{self, Postgres};
use super::sql::JOB_TIMEOUT;
use super::sqlite::Sqlite;
use crate::subscriptions::Subscriptions;

/// A relay's open database.
pub struct Storage {
    /// The id that was drawn when the tables were made.
    pub(crate) id: RelayId,
    /// Which sessions have which logs open. It is kept here because the PostgreSQL listener also uses it, to pass on
    /// news of other relays' appends.
    pub(crate) subscriptions: Arc<Subscriptions>,
    engine: Engine,
}

enum Engine {
    Sqlite(Sqlite),
    Postgres(Postgres),
}

impl Storage {
    /// Opens a `postgres://` URL or the path of an SQLite file, and makes the tables if there are none.
    pub async fn open(database: &str) -> Result<Self, OpenError> {
        let subscriptions = Arc::<Subscriptions>::default();
        if postgres::is_url(database) {
            let (postgres, id) = Postgres::open(database, subscriptions.clone()).await?;
            return Ok(Self { id, subscriptions, engine: Engine::Postgres(postgres) });
        }
        if database.contains("://") {
            return Err(OpenError::UnknownScheme);
        }
        let (sqlite, id) = Sqlite::open(Path::new(database))?;
        Ok(Self { id, subscriptions, engine: Engine::Sqlite(sqlite) })
    }

    /// Whether a value for [`Storage::open`] has a password in it.
    pub fn has_password(database: &str) -> bool {
        postgres::is_url(database) && postgres::has_password(database)
    }

    /// Runs a job, and logs a failure. `Ok` means that whatever the job wrote is on disk.
    pub(crate) async fn run(&self, job: Job) -> Result<Vec<ReplyFrame>, DatabaseFailure> {
        let outcome = match timeout(JOB_TIMEOUT, self.engine.run(job)).await {
            Ok(outcome) => outcome,
            Err(_elapsed) => Err(DatabaseFailure::timed_out()),
        };
        if let Err(failure) = &outcome {
            tracing::warn!("{failure}");
        }
        outcome
    }

    /// Whether the database answers. The test is a cheap read, of entries that cannot exist.
    pub(crate) async fn is_up(&self) -> bool {
        let empty_read = Job::Read { log: Hex([0; 32]), after: i64::MAX };
        self.run(empty_read).await.is_ok()
    }
}

impl Engine {
    async fn run(&self, job: Job) -> Result<Vec<ReplyFrame>, DatabaseFailure> {
        match self {
            Self::Sqlite(sqlite) => sqlite.run(job).await,
            Self::Postgres(postgres) => postgres.run(job).await,
        }
    }
}
