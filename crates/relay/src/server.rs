//! The relay's sockets: HTTP for health and metrics, and a WebSocket for each [`Session`].

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::State;
use axum::extract::ws::{Message, WebSocket, WebSocketUpgrade};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use braid_base::error::Result;
use braid_system::http;
use futures_util::SinkExt;
use tokio::sync::Semaphore;
use tokio::time::{Instant, sleep_until, timeout};
use tokio_tungstenite::tungstenite;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::storage::Report;
use super::{Limits, Relay, Session, Storage};
use braid_log::wire::{self, RefusalCode, Refused, Reply};

/// How long a closing connection, or a stopping relay, waits for its clients.
const GRACE: Duration = Duration::from_secs(2);

pub struct Options {
    pub listen: String,
    pub database: String,
    pub token: Option<String>,
    pub limits: Limits,
    pub connections: usize,
    pub idle: Duration,
}

struct Server {
    relay: Arc<Relay>,
    options: Options,
    places: Arc<Semaphore>,
    stopping: CancellationToken,
    tasks: TaskTracker,
}

/// Serves until SIGTERM or Ctrl-C. `bound` is given the relay's URL once it can be reached.
pub fn serve(options: Options, report: Report, bound: impl FnOnce(String) -> Result<()>) -> Result<()> {
    // The usual limit of 1,024 files is far below the limit on connections. Less will do.
    rlimit::increase_nofile_limit(u64::MAX).ok();
    tokio::runtime::Runtime::new()?.block_on(async {
        let listener = http::bind(&options.listen).await?;
        let relay = Relay::new(Storage::open(&options.database, report).await?, options.limits);
        let stopping = braid_system::runtime::stop_token()?;
        let places = Arc::new(Semaphore::new(options.connections));
        let server = Arc::new(Server { relay, options, places, stopping, tasks: TaskTracker::new() });
        bound(format!("ws://{}", listener.local_addr()?))?;
        let routes = Router::new().route("/healthz", get(health)).route("/metrics", get(metrics)).fallback(connect);
        let accepting = http::accept(listener, routes.with_state(server.clone()), server.options.idle);
        server.stopping.run_until_cancelled(accepting).await;
        server.tasks.close();
        timeout(GRACE, server.tasks.wait()).await.ok();
        Ok(())
    })
}

async fn health(State(server): State<Arc<Server>>) -> (StatusCode, &'static str) {
    match server.relay.storage.is_up().await {
        true => (StatusCode::OK, "ok\n"),
        false => (StatusCode::SERVICE_UNAVAILABLE, "the database is not available\n"),
    }
}

async fn metrics(State(server): State<Arc<Server>>) -> impl IntoResponse {
    let text = server.relay.metrics.render(server.options.connections - server.places.available_permits());
    ([(header::CONTENT_TYPE, "text/plain; version=0.0.4")], text)
}

async fn connect(State(server): State<Arc<Server>>, headers: HeaderMap, upgrade: WebSocketUpgrade) -> Response {
    let refuse = |status: StatusCode, why: &'static str| {
        server.relay.metrics.refusals.add(1);
        (status, why).into_response()
    };
    if server.options.token.as_ref().is_some_and(|token| !http::has_bearer(&headers, token)) {
        return refuse(StatusCode::UNAUTHORIZED, "this relay needs its token\n");
    }
    let upgrade = upgrade.protocols([wire::SUBPROTOCOL]);
    if upgrade.selected_protocol().is_none() {
        return refuse(StatusCode::BAD_REQUEST, "this relay speaks the subprotocol braid.1\n");
    }
    let Ok(place) = server.places.clone().try_acquire_owned() else {
        return refuse(StatusCode::SERVICE_UNAVAILABLE, "this relay has all the connections that it takes\n");
    };
    let longest = server.options.limits.entry_bytes.saturating_add(wire::MAX_HEADER_BYTES + 1);
    let upgrade = upgrade.read_buffer_size(4 << 10).max_message_size(longest).max_frame_size(longest);
    upgrade.on_upgrade(move |socket| {
        server.tasks.clone().track_future(async move {
            Client { socket, idle: server.options.idle }.attend(&server).await;
            drop(place);
        })
    })
}

struct Client {
    socket: WebSocket,
    idle: Duration,
}

/// Why a conversation ended: `None` if there is nothing to tell, or nobody to tell it to.
type Ending = Option<Refused>;

impl Client {
    async fn attend(mut self, server: &Server) {
        let Err(ending) = self.converse(server).await;
        let part = async {
            if let Some(refused) = ending {
                server.relay.metrics.refusals.add(1);
                self.send(vec![wire::encode(&Reply::Refused(refused), &[])]).await.ok();
            }
            self.socket.close().await.ok();
        };
        timeout(GRACE, part).await.ok();
    }

    async fn converse(&mut self, server: &Server) -> Result<std::convert::Infallible, Ending> {
        let trust = server.relay.storage.hub.trust();
        let (mut session, hello) = Session::start(server.relay.clone());
        self.send(vec![hello]).await?;
        let (mut heard, mut pinged) = (Instant::now(), Instant::now());
        loop {
            tokio::select! {
                message = self.socket.recv() => {
                    match message.ok_or(None)?.map_err(|error| explain(error, &session))? {
                        Message::Binary(frame) => self.send(session.answer(&frame).await?).await?,
                        Message::Text(_) => return Err(Some(Refused::new(RefusalCode::Malformed, "frames are binary"))),
                        Message::Close(_) => return Err(None),
                        Message::Ping(_) | Message::Pong(_) => {}
                    }
                    heard = Instant::now();
                }
                () = session.has_news() => {
                    // A ping waits behind the entries, so the time spent on them is not the client's silence.
                    let started = Instant::now();
                    self.send(session.next_page().await?.unwrap_or_default()).await?;
                    heard += started.elapsed();
                }
                () = sleep_until(heard.max(pinged) + self.idle / 3) => {
                    if heard.elapsed() >= self.idle {
                        return Err(None);
                    }
                    self.put([Message::Ping(Default::default())]).await?;
                    pinged = Instant::now();
                }
                () = trust.cancelled() => return Err(Some(Refused::new(RefusalCode::Unavailable, "the relay lost its database"))),
                () = server.stopping.cancelled() => return Err(None),
            }
        }
    }

    async fn send(&mut self, frames: Vec<Vec<u8>>) -> Result<(), Ending> {
        self.put(frames.into_iter().map(Message::binary)).await
    }

    /// A client that takes no data for the idle time is dropped.
    async fn put(&mut self, messages: impl IntoIterator<Item = Message>) -> Result<(), Ending> {
        for message in messages {
            timeout(self.idle, self.socket.feed(message)).await.or(Err(None))?.or(Err(None))?;
        }
        timeout(self.idle, self.socket.flush()).await.or(Err(None))?.or(Err(None))
    }
}

fn explain(error: axum::Error, session: &Session) -> Ending {
    match error.into_inner().downcast_ref()? {
        tungstenite::Error::Capacity(_) => Some(session.too_large()),
        _ => None,
    }
}
