//! The small web server on loopback that a browser passes through at the start and the end of a sign-in.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::{ConnectInfo, State};
use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;
use braid_system::http::{Endpoints, Ticket};
use tokio::net::TcpListener;
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinHandle;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::query::query_parameter;

/// How long a stopping server has to finish sending its last page.
const STOP_TIMEOUT: Duration = Duration::from_secs(1);

/// The running server.
pub struct CallbackServer {
    callbacks: mpsc::Receiver<Callback>,
    stop: CancellationToken,
    task: JoinHandle<io::Result<()>>,
}

/// A browser that has come back from the authorisation server, and is waiting for its page.
pub struct Callback {
    /// The URL that it asked for, whose query has the authorisation server's answer.
    pub url: String,
    verdict: oneshot::Sender<Verdict>,
}

/// What the browser is told.
pub enum Verdict {
    SignedIn,
    Failed,
}

/// What the handlers need to answer a browser.
struct Pages {
    address: SocketAddr,
    authorisation_url: String,
    ticket: Ticket,
    callbacks: mpsc::Sender<Callback>,
}

impl CallbackServer {
    /// Starts serving on the current runtime. `address` is the listener's own.
    pub fn start(listener: TcpListener, address: SocketAddr, authorisation_url: &str, ticket: Ticket) -> Self {
        let (sender, receiver) = mpsc::channel(1);
        let pages = Pages { address, authorisation_url: authorisation_url.to_owned(), ticket, callbacks: sender };
        let router = Router::new().route("/start", get(start_page)).fallback(callback_page).with_state(Arc::new(pages));

        let stop = CancellationToken::new();
        let serving = axum::serve(listener, router.into_make_service_with_connect_info::<SocketAddr>())
            .with_graceful_shutdown(stop.clone().cancelled_owned());
        Self { callbacks: receiver, stop, task: tokio::spawn(serving.into_future()) }
    }

    /// Waits for a browser to come back with the OAuth `state` parameter of this sign-in.
    pub async fn next_callback(&mut self) -> Option<Callback> {
        self.callbacks.recv().await
    }

    /// Stops the server, once the browser has its page.
    pub async fn stop(self) {
        self.stop.cancel();
        let _ = timeout(STOP_TIMEOUT, self.task).await;
    }
}

impl Callback {
    /// Lets the browser have its page. It does not matter if the browser has gone.
    pub fn answer(self, verdict: Verdict) {
        let _ = self.verdict.send(verdict);
    }
}

/// Redirects the browser to the authorisation server, if its URL has the ticket. The ticket is a secret that admits one
/// browser.
async fn start_page(
    State(pages): State<Arc<Pages>>,
    ConnectInfo(client): ConnectInfo<SocketAddr>,
    uri: Uri,
) -> Response {
    let ticket = query_parameter(&absolute_url(&uri), "ticket").unwrap_or_default();
    let is_admitted = pages.ticket.redeem(&ticket, Endpoints { client, server: pages.address });
    if !is_admitted {
        return (StatusCode::UNAUTHORIZED, "Open the address that `braid mcp login` printed.\n").into_response();
    }
    Redirect::to(&pages.authorisation_url).into_response()
}

/// Hands the authorisation server's answer to the sign-in, and tells the browser how that went.
async fn callback_page(State(pages): State<Arc<Pages>>, uri: Uri) -> (StatusCode, &'static str) {
    let unexpected = (StatusCode::BAD_REQUEST, "This is not the sign-in that braid is waiting for.\n");

    // Any program on the machine can reach this port. Only the browser that went to our authorisation URL knows the
    // random `state` parameter in it.
    let url = absolute_url(&uri);
    if query_parameter(&url, "state") != query_parameter(&pages.authorisation_url, "state") {
        return unexpected;
    }

    let (verdict_sender, verdict) = oneshot::channel();
    let handed_over = pages.callbacks.send(Callback { url, verdict: verdict_sender }).await;
    if handed_over.is_err() {
        return unexpected;
    }

    match verdict.await {
        Ok(Verdict::SignedIn) => (StatusCode::OK, "Signed in. You can close this tab.\n"),
        Ok(Verdict::Failed) | Err(_) => (StatusCode::BAD_REQUEST, "The sign-in failed. braid has the details.\n"),
    }
}

/// Makes a request's path and query into a whole URL, which the URL parser needs. The origin is only a placeholder.
fn absolute_url(uri: &Uri) -> String {
    format!("http://localhost{uri}")
}
