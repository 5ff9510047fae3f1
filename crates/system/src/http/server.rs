//! Listens on an address, and serves a router to each connection.

use std::net::SocketAddr;
use std::time::Duration;

use axum::Router;
use axum::http::Request;
use braid_base::error::{Context, Result};
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;

/// The most that is buffered for one connection, and so the largest head of a request.
const MAX_BUFFER_BYTES: usize = 64 << 10;
/// Accepting fails when the process has too many files open, and trying again at once would not help.
const ACCEPT_RETRY_INTERVAL: Duration = Duration::from_millis(100);

/// The two ends of a connection. [`accept`] puts them among the extensions of each request.
#[derive(Clone, Copy)]
pub struct Endpoints {
    /// The address that the connection came from.
    pub client: SocketAddr,
    /// The address that it reached.
    pub server: SocketAddr,
}

/// Starts to listen on an address that the user gave.
pub async fn bind(address: &str) -> Result<TcpListener> {
    let bound = TcpListener::bind(address).await.context(format_args!("cannot listen on {address}"));
    bound.map_err(|error| error.hint("give an address like 127.0.0.1:8080; port 0 picks a free one"))
}

/// Serves `routes` until the future is dropped. A client that sends no request for `idle_timeout` is dropped.
///
/// `axum::serve` has no such timeout, and would let a silent client keep its socket for ever.
pub async fn accept(listener: TcpListener, routes: Router, idle_timeout: Duration) {
    let routes = TowerToHyperService::new(routes);
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(idle_timeout).max_buf_size(MAX_BUFFER_BYTES);

    loop {
        let (stream, client) = match listener.accept().await {
            Ok(connection) => connection,
            Err(error) => {
                tracing::warn!("cannot accept a connection: {error}");
                tokio::time::sleep(ACCEPT_RETRY_INTERVAL).await;
                continue;
            }
        };
        let Ok(server) = stream.local_addr() else {
            continue;
        };
        // A failure here costs only some latency.
        stream.set_nodelay(true).ok();

        let routes = routes.clone();
        let service = service_fn(move |mut request: Request<_>| {
            request.extensions_mut().insert(Endpoints { client, server });
            routes.call(request)
        });
        tokio::spawn(http.serve_connection(TokioIo::new(stream), service).with_upgrades());
    }
}
