//! Opens a PostgreSQL database, and runs jobs on a pool of connections to it.

use std::sync::Arc;
use std::time::Duration;

use braid_log::wire::{Hex, RelayId};
use deadpool_postgres::{GenericClient, Manager, Pool, Transaction};
use tokio::time::timeout;
use tokio_postgres::types::{ToSql, Type};

use super::listener::{self, GROWTH_CHANNEL};
use super::url::ConnectionSettings;
use crate::storage::error::{DatabaseFailure, OpenError};
use crate::storage::logs::{Job, ReplyFrame};
use crate::storage::sql::{FORMAT, JOB_TIMEOUT, Row, SCHEMA, Sql, Value, check_format};
use crate::subscriptions::Subscriptions;

const POOL_SIZE: usize = 16;
const DEFAULT_CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

/// What each transaction needs, whatever the server's defaults are:
///
/// 1. A statement sees what the last holder of a log's lock wrote.
/// 2. A relay that hangs does not keep a log from the others.
/// 3. A commit is durable.
const TRANSACTION_SETTINGS: &str = "SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    SET LOCAL idle_in_transaction_session_timeout = '20s';
    SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'";

/// An open PostgreSQL database.
pub(crate) struct Postgres {
    pool: Pool,
}

impl Postgres {
    /// Connects, makes the tables if there are none, and starts to listen for other relays' appends. It also returns
    /// the relay id, which all the relays on this database share.
    pub(crate) async fn open(url: &str, subscriptions: Arc<Subscriptions>) -> Result<(Self, RelayId), OpenError> {
        let mut settings = ConnectionSettings::from_url(url)?;
        if settings.config.get_connect_timeout().is_none() {
            settings.config.connect_timeout(DEFAULT_CONNECT_TIMEOUT);
        }
        let manager = Manager::new(settings.config.clone(), settings.tls.clone());
        let pool = Pool::builder(manager).max_size(POOL_SIZE).build().map_err(DatabaseFailure::from_postgres)?;

        // The driver's timeout covers only the TCP connection, so this one covers the handshake and the statements.
        let id = match timeout(JOB_TIMEOUT, prepare_database(&pool)).await {
            Ok(Ok(id)) => id,
            // These are the first statements, so the likely cause is the URL or the server's certificate.
            Ok(Err(OpenError::Failed(failure))) => return Err(OpenError::CannotConnect(failure)),
            Ok(Err(other)) => return Err(other),
            Err(_elapsed) => return Err(DatabaseFailure::timed_out().into()),
        };

        listener::start(settings, subscriptions).await?;
        Ok((Self { pool }, id))
    }

    /// Runs a job. One that writes gets a transaction, and tells every relay which log it wrote.
    pub(crate) async fn run(&self, job: Job) -> Result<Vec<ReplyFrame>, DatabaseFailure> {
        let mut client = self.pool.get().await?;
        let Some(log) = job.log_written() else {
            return job.perform(&Statements(&client)).await;
        };

        let transaction = client.transaction().await?;
        // PostgreSQL delivers the notification with the commit, and not without it.
        transaction.batch_execute(&format!("{TRANSACTION_SETTINGS}; NOTIFY {GROWTH_CHANNEL}, '{log}'")).await?;
        let replies = job.perform(&Statements(&transaction)).await?;
        transaction.commit().await?;
        Ok(replies)
    }
}

/// Makes the tables if there are none, checks their format, and returns the id that is kept in them.
async fn prepare_database(pool: &Pool) -> Result<RelayId, OpenError> {
    let mut client = pool.get().await.map_err(DatabaseFailure::from)?;
    let transaction = client.transaction().await.map_err(DatabaseFailure::from)?;
    create_tables_if_new(&transaction).await?;
    let (format, id) = read_format_and_id(&transaction).await?;
    check_format(format)?;
    transaction.commit().await.map_err(DatabaseFailure::from)?;

    let id = Hex::parse(&id).ok_or_else(|| DatabaseFailure::new("its id has the wrong length"))?;
    Ok(id)
}

async fn create_tables_if_new(transaction: &Transaction<'_>) -> Result<(), DatabaseFailure> {
    // The lock keeps two relays that start together from both making the tables.
    let begin = format!("{TRANSACTION_SETTINGS}; SELECT pg_advisory_xact_lock(hashtext('braid'))");
    transaction.batch_execute(&begin).await?;

    let select = "SELECT EXISTS (SELECT FROM pg_tables
                                 WHERE tablename = 'braid_relay' AND schemaname = ANY (current_schemas(false)))";
    let has_tables: bool = transaction.query_one(select, &[]).await?.try_get(0)?;
    if !has_tables {
        let id: RelayId = Hex(rand::random());
        let create = format!("{SCHEMA} INSERT INTO braid_relay VALUES ({FORMAT}, decode('{id}', 'hex'))");
        transaction.batch_execute(&create).await?;
    }
    Ok(())
}

/// Reads the version of the tables, and the relay id in hex.
async fn read_format_and_id(transaction: &Transaction<'_>) -> Result<(i64, String), DatabaseFailure> {
    let row = transaction.query_one("SELECT format, encode(id, 'hex') FROM braid_relay", &[]).await?;
    Ok((row.try_get(0)?, row.try_get(1)?))
}

/// Runs a job's statements on a pooled connection, or on a transaction.
struct Statements<'a, Client>(&'a Client);

impl<Client: GenericClient> Sql for Statements<'_, Client> {
    async fn query(&self, statement: &'static str, params: Vec<Value>) -> Result<Vec<Row>, DatabaseFailure> {
        let statement = self.0.prepare_cached(statement).await?;
        let params: Vec<_> = params.iter().map(to_postgres_value).collect();
        let rows = self.0.query(&statement, &params).await?;
        rows.iter().map(read_row).collect()
    }
}

fn to_postgres_value(value: &Value) -> &(dyn ToSql + Sync) {
    match value {
        Value::Number(number) => number,
        Value::Bytes(bytes) => bytes,
    }
}

fn read_row(row: &tokio_postgres::Row) -> Result<Row, DatabaseFailure> {
    let mut columns = Vec::with_capacity(row.len());
    for (index, column) in row.columns().iter().enumerate() {
        let value = match *column.type_() {
            Type::BYTEA => Value::Bytes(row.try_get(index)?),
            _ => Value::Number(row.try_get(index)?),
        };
        columns.push(value);
    }
    Ok(Row::new(columns))
}
