//! The relay's HTTP server. It answers `/healthz` and `/metrics`, and upgrades any other request to a WebSocket.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::State;
use axum::extract::ws::WebSocketUpgrade;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use braid_base::error::Result;
use braid_log::wire;
use braid_system::http;
use tokio::runtime::Runtime;
use tokio::sync::Semaphore;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::connection::{GOODBYE_TIMEOUT, serve_client};
use crate::session::{Limits, Relay};
use crate::storage::Storage;

/// Each connection keeps one such buffer, and most connections are idle, so it is small.
const READ_BUFFER_BYTES: usize = 4 << 10;

/// How a relay is to run.
pub struct Options {
    /// The address to listen on, such as `127.0.0.1:7733`.
    pub listen_address: String,
    /// The path of an SQLite file, or a `postgres://` URL.
    pub database: String,
    /// The token that clients must send, if they must.
    pub token: Option<String>,
    /// The limits on entries and logs.
    pub limits: Limits,
    /// The most clients that may be connected at once.
    pub max_connections: usize,
    /// A client that is silent, or takes no data, for this long is dropped.
    pub idle_timeout: Duration,
}

/// What the request handlers share.
struct Server {
    relay: Arc<Relay>,
    options: Options,
    /// Each connected client holds one permit.
    connection_permits: Arc<Semaphore>,
    /// Is cancelled when the relay is told to stop.
    stopping: CancellationToken,
    /// Tracks the clients' tasks, so that a relay that is stopping can wait for them.
    client_tasks: TaskTracker,
}

/// Serves until SIGTERM or Ctrl-C. `on_listening` is given the relay's URL once it can be reached.
pub fn serve(options: Options, on_listening: impl FnOnce(String) -> Result<()>) -> Result<()> {
    // The usual limit of 1,024 open files is far below the limit on connections. If this fails, fewer clients fit.
    rlimit::increase_nofile_limit(u64::MAX).ok();
    Runtime::new()?.block_on(serve_until_stopped(options, on_listening))
}

async fn serve_until_stopped(options: Options, on_listening: impl FnOnce(String) -> Result<()>) -> Result<()> {
    let listener = http::bind(&options.listen_address).await?;
    let storage = Storage::open(&options.database).await?;
    let server = Arc::new(Server {
        relay: Relay::new(storage, options.limits),
        connection_permits: Arc::new(Semaphore::new(options.max_connections)),
        stopping: braid_system::runtime::stop_token()?,
        client_tasks: TaskTracker::new(),
        options,
    });
    on_listening(format!("ws://{}", listener.local_addr()?))?;

    let routes = Router::new()
        .route("/healthz", get(health))
        .route("/metrics", get(metrics))
        .fallback(upgrade_to_websocket)
        .with_state(server.clone());
    let accepting = http::accept(listener, routes, server.options.idle_timeout);
    server.stopping.run_until_cancelled(accepting).await;

    // The clients' tasks have seen the same signal, and are closing their sockets.
    server.client_tasks.close();
    timeout(GOODBYE_TIMEOUT, server.client_tasks.wait()).await.ok();
    Ok(())
}

async fn health(State(server): State<Arc<Server>>) -> (StatusCode, &'static str) {
    if server.relay.storage.is_up().await {
        (StatusCode::OK, "ok\n")
    } else {
        (StatusCode::SERVICE_UNAVAILABLE, "the database is not available\n")
    }
}

async fn metrics(State(server): State<Arc<Server>>) -> impl IntoResponse {
    let connections = server.options.max_connections - server.connection_permits.available_permits();
    let text = server.relay.metrics.render(connections);
    ([(header::CONTENT_TYPE, "text/plain; version=0.0.4")], text)
}

/// Lets a client in if it has the token, speaks the protocol, and there is room for it.
async fn upgrade_to_websocket(
    State(server): State<Arc<Server>>,
    headers: HeaderMap,
    upgrade: WebSocketUpgrade,
) -> Response {
    if let Some(token) = &server.options.token
        && !http::has_bearer(&headers, token)
    {
        return server.refuse(StatusCode::UNAUTHORIZED, "this relay needs its token\n");
    }
    let upgrade = upgrade.protocols([wire::SUBPROTOCOL]);
    if upgrade.selected_protocol().is_none() {
        return server.refuse(StatusCode::BAD_REQUEST, "this relay speaks the subprotocol braid.1\n");
    }
    let Ok(permit) = server.connection_permits.clone().try_acquire_owned() else {
        return server.refuse(StatusCode::SERVICE_UNAVAILABLE, "this relay is at its limit of connections\n");
    };

    let max_bytes = wire::max_frame_bytes(server.options.limits.max_entry_bytes);
    let upgrade = upgrade.read_buffer_size(READ_BUFFER_BYTES).max_message_size(max_bytes).max_frame_size(max_bytes);
    upgrade.on_upgrade(move |socket| {
        let client_tasks = server.client_tasks.clone();
        client_tasks.track_future(async move {
            serve_client(socket, &server.relay, server.options.idle_timeout, &server.stopping).await;
            drop(permit);
        })
    })
}

impl Server {
    fn refuse(&self, status: StatusCode, reason: &'static str) -> Response {
        self.relay.metrics.count_refusal();
        (status, reason).into_response()
    }
}
