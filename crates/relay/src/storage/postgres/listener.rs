//! Hears of every relay's appends through PostgreSQL's `LISTEN`, and notices when the database is lost.

use std::future::poll_fn;
use std::sync::Arc;
use std::time::Duration;

use braid_log::wire::Hex;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};
use tokio_postgres::{AsyncMessage, Client, Connection, Socket};

use super::url::ConnectionSettings;
use crate::storage::error::DatabaseFailure;
use crate::storage::sql::JOB_TIMEOUT;
use crate::subscriptions::Subscriptions;

/// The channel on which relays name each log that they write.
pub(super) const GROWTH_CHANNEL: &str = "braid_grew";

/// How often the listening connection is checked, and how long it may take to answer.
const HEARTBEAT_INTERVAL: Duration = Duration::from_secs(5);
const START_TIMEOUT: Duration = Duration::from_secs(10);
const RECONNECT_PAUSE: Duration = Duration::from_millis(250);

/// Starts the task that listens, and waits until it does.
pub(super) async fn start(
    settings: ConnectionSettings,
    subscriptions: Arc<Subscriptions>,
) -> Result<(), DatabaseFailure> {
    let is_listening = Arc::new(Notify::new());
    tokio::spawn(keep_listening(settings, subscriptions, is_listening.clone()));
    timeout(START_TIMEOUT, is_listening.notified()).await.map_err(|_elapsed| DatabaseFailure::new("LISTEN failed"))
}

/// Listens for ever, and connects again whenever the connection fails. Each such failure ends all clients' connections.
async fn keep_listening(settings: ConnectionSettings, subscriptions: Arc<Subscriptions>, is_listening: Arc<Notify>) {
    loop {
        let connecting = settings.config.connect(settings.tls.clone());
        if let Ok(Ok((client, mut connection))) = timeout(JOB_TIMEOUT, connecting).await {
            // Each of these ends only when the connection has failed.
            tokio::select! {
                () = forward_notifications(&mut connection, &subscriptions) => {}
                () = listen_with_heartbeat(&client, &subscriptions, &is_listening) => {}
            }
            tracing::warn!("lost the database; clients must connect again");
            subscriptions.notify_database_lost();
        }
        sleep(RECONNECT_PAUSE).await;
    }
}

/// Passes on to the sessions each notification that a log has grown, until the connection fails.
///
/// The driver runs a `Client`'s statements only while its connection is polled, so the heartbeat depends on this too.
async fn forward_notifications(
    connection: &mut Connection<Socket, impl AsyncRead + AsyncWrite + Unpin>,
    subscriptions: &Subscriptions,
) {
    while let Some(Ok(message)) = poll_fn(|context| connection.poll_message(context)).await {
        if let AsyncMessage::Notification(notification) = message
            && let Some(log) = Hex::parse(notification.payload())
        {
            subscriptions.notify_grown(log);
        }
    }
}

/// Runs `LISTEN`, and then repeats it at intervals until it fails. Repeating it changes nothing, but shows that the
/// database still answers.
async fn listen_with_heartbeat(client: &Client, subscriptions: &Subscriptions, is_listening: &Notify) {
    if !listen_succeeds(client).await {
        return;
    }
    is_listening.notify_one();
    // Other relays may have appended while this one was not listening.
    subscriptions.notify_all();

    while listen_succeeds(client).await {
        sleep(HEARTBEAT_INTERVAL).await;
    }
}

async fn listen_succeeds(client: &Client) -> bool {
    let statement = format!("LISTEN {GROWTH_CHANNEL}");
    let outcome = timeout(HEARTBEAT_INTERVAL, client.batch_execute(&statement)).await;
    matches!(outcome, Ok(Ok(())))
}
