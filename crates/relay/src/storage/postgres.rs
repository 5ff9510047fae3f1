//! The shared database, for several relays. Each hears of the others' appends by `LISTEN`.

use std::error::Error as StdError;
use std::sync::Arc;
use std::time::Duration;

use braid_base::error::{Result, UserError};
use braid_log::wire::{Hex, RelayId};
use deadpool_postgres::{GenericClient, Manager, Pool};
use tokio::sync::oneshot;
use tokio::time::{sleep, timeout};
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{AsyncMessage, Config};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::{Cell, FORMAT, Frame, Job, PATIENCE, Report, Sql, check_format, failure, postgres_url};
use crate::hub::Hub;

const CONNECTIONS: usize = 16;
const HEARTBEAT: Duration = Duration::from_secs(5);
const RETRY: Duration = Duration::from_millis(250);

/// Whatever the server's defaults: a commit must be durable, a statement must see what the
/// lock's last holder wrote, and a relay that hangs must not keep a log from the others.
const BEGIN: &str = "SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    SET LOCAL idle_in_transaction_session_timeout = '20s';
    SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'";

pub async fn open(url: &str, hub: Arc<Hub>, report: Report) -> Result<(RelayId, Pool)> {
    let (mut config, tls) = postgres_url::parse(url)?;
    if config.get_connect_timeout().is_none() {
        config.connect_timeout(HEARTBEAT);
    }
    let pool =
        Pool::builder(Manager::new(config.clone(), tls.clone())).max_size(CONNECTIONS).build().map_err(failed)?;
    // The driver's own timeout ends once TCP has connected.
    let prepared = timeout(PATIENCE, prepare(&pool)).await.map_err(|_| failure("it did not answer"))?;
    let id = prepared.map_err(|error| match error.hint {
        Some(_) => error,
        None => error.hint(
            "check the URL; a server whose certificate is not trusted needs sslrootcert=FILE, SSL_CERT_FILE or sslmode=disable",
        ),
    })?;

    let (listening, is_listening) = oneshot::channel();
    tokio::spawn(keep_listening(config, tls, hub, listening, report));
    timeout(2 * HEARTBEAT, is_listening).await.ok().and_then(Result::ok).ok_or_else(|| failure("LISTEN failed"))?;
    Ok((id, pool))
}

/// Makes the tables in a new database. Returns the id that its relays share.
async fn prepare(pool: &Pool) -> Result<RelayId> {
    let mut client = pool.get().await.map_err(failed)?;
    let transaction = client.transaction().await.map_err(failed)?;
    transaction
        .batch_execute(&format!("{BEGIN}; SELECT pg_advisory_xact_lock(hashtext('braid'))"))
        .await
        .map_err(failed)?;
    let is_new = "SELECT NOT EXISTS (SELECT FROM pg_tables WHERE tablename = 'braid_relay' AND schemaname = ANY (current_schemas(false)))";
    if transaction.query_one(is_new, &[]).await.and_then(|row| row.try_get(0)).map_err(failed)? {
        let id = Hex::<16>(rand::random());
        let schema =
            format!("{} INSERT INTO braid_relay VALUES ({FORMAT}, decode('{id}', 'hex'))", include_str!("schema.sql"));
        transaction.batch_execute(&schema).await.map_err(failed)?;
    }
    let row = transaction.query_one("SELECT format, encode(id, 'hex') FROM braid_relay", &[]).await.map_err(failed)?;
    check_format(row.try_get(0).map_err(failed)?)?;
    transaction.commit().await.map_err(failed)?;
    Hex::parse(row.try_get(1).map_err(failed)?).ok_or_else(|| failure("its id has the wrong length"))
}

pub async fn run(pool: &Pool, job: Job) -> Result<Vec<Frame>> {
    let mut client = pool.get().await.map_err(failed)?;
    let Some(log) = job.writes() else { return job.perform(&Statements(&client)).await };
    let transaction = client.transaction().await.map_err(failed)?;
    // The notice goes out with the commit, and not without it.
    transaction.batch_execute(&format!("{BEGIN}; NOTIFY braid_grew, '{log}'")).await.map_err(failed)?;
    let frames = job.perform(&Statements(&transaction)).await?;
    transaction.commit().await.map_err(failed)?;
    Ok(frames)
}

async fn keep_listening(
    config: Config,
    tls: MakeRustlsConnect,
    hub: Arc<Hub>,
    first: oneshot::Sender<()>,
    report: Report,
) {
    let mut first = Some(first);
    loop {
        if let Ok(Ok((client, mut connection))) = timeout(PATIENCE, config.connect(tls.clone())).await {
            let hear = async {
                while let Some(Ok(message)) = std::future::poll_fn(|task| connection.poll_message(task)).await {
                    if let AsyncMessage::Notification(notice) = message {
                        Hex::parse(notice.payload()).into_iter().for_each(|log| hub.grew(log));
                    }
                }
            };
            let answers =
                async || matches!(timeout(HEARTBEAT, client.batch_execute("LISTEN braid_grew")).await, Ok(Ok(())));
            let check = async {
                if answers().await {
                    first.take().map(|first| first.send(()));
                    hub.any_may_have_grown();
                    while answers().await {
                        sleep(HEARTBEAT).await;
                    }
                }
            };
            tokio::select! { () = hear => {}, () = check => {} }
            report("lost the database; clients must connect again");
            hub.lost_database();
        }
        sleep(RETRY).await;
    }
}

struct Statements<'a, C>(&'a C);

impl<C: GenericClient> Sql for Statements<'_, C> {
    async fn rows(&self, sql: &'static str, params: Vec<Cell>) -> Result<Vec<Vec<Cell>>> {
        fn param(cell: &Cell) -> &(dyn ToSql + Sync) {
            match cell {
                Cell::Number(number) => number,
                Cell::Bytes(bytes) => bytes,
            }
        }
        let statement = self.0.prepare_cached(sql).await.map_err(failed)?;
        let params: Vec<_> = params.iter().map(param).collect();
        let cell = |row: &tokio_postgres::Row, at: usize| match *row.columns()[at].type_() {
            Type::BYTEA => row.try_get(at).map(Cell::Bytes),
            _ => row.try_get(at).map(Cell::Number),
        };
        let rows = self.0.query(&statement, &params).await.map_err(failed)?;
        rows.iter().map(|row| (0..row.len()).map(|at| cell(row, at).map_err(failed)).collect()).collect()
    }
}

/// The driver's own text is only "db error"; the cause is further down.
fn failed(error: impl StdError + 'static) -> UserError {
    let causes = std::iter::successors(Some(&error as &dyn StdError), |cause| (*cause).source());
    failure(causes.last().map(ToString::to_string).unwrap_or_default())
}
