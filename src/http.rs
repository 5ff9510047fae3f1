//! What the three HTTP servers share: the relay, `braid mcp --http` and `braid ui`.

#[cfg(target_os = "linux")]
mod socket_owner;
mod ticket;

use std::net::SocketAddr;
use std::time::Duration;

use axum::Router;
use axum::http::{HeaderMap, Request, header};
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;

use crate::error::{Result, Within};
pub use ticket::Ticket;

/// The two ends of a connection. [`accept`] puts them among the extensions of each request.
#[derive(Clone, Copy)]
pub struct Endpoints {
    pub client: SocketAddr,
    pub server: SocketAddr,
}

pub async fn bind(address: &str) -> Result<TcpListener> {
    let bound = TcpListener::bind(address).await.within(format_args!("cannot listen on {address}"));
    bound.map_err(|error| error.hint("give an address like 127.0.0.1:8080; port 0 picks a free one"))
}

/// Serves for ever. axum's own loop would let a client that sends nothing keep its socket as long.
pub async fn accept(listener: TcpListener, routes: Router, idle: Duration, report: impl Fn(String)) {
    let routes = TowerToHyperService::new(routes);
    let mut http = hyper::server::conn::http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(idle).max_buf_size(64 << 10);
    loop {
        match listener.accept().await {
            Ok((stream, client)) => {
                let Ok(server) = stream.local_addr() else { continue };
                let routes = routes.clone();
                let service = service_fn(move |mut request: Request<_>| {
                    request.extensions_mut().insert(Endpoints { client, server });
                    routes.call(request)
                });
                stream.set_nodelay(true).ok();
                tokio::spawn(http.serve_connection(TokioIo::new(stream), service).with_upgrades());
            }
            Err(error) => {
                report(format!("cannot accept a connection: {error}"));
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
        }
    }
}

/// Compares hashes, which takes the same time whatever was guessed.
pub fn is_same_secret(given: &[u8], secret: &str) -> bool {
    blake3::hash(given) == blake3::hash(secret.as_bytes())
}

pub fn has_bearer(headers: &HeaderMap, token: &str) -> bool {
    let given = headers.get(header::AUTHORIZATION).and_then(|value| value.as_bytes().split_at_checked("Bearer ".len()));
    given.is_some_and(|(scheme, given)| scheme.eq_ignore_ascii_case(b"Bearer ") && is_same_secret(given, token))
}
