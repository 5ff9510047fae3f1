//! Runs one client's WebSocket: it passes frames between the socket and a [`Session`], and drops a client that is idle.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Bytes;
use axum::extract::ws::{Message, WebSocket};
use braid_log::wire::{self, RefusalCode, Refused, Reply};
use futures_util::SinkExt;
use tokio::time::{Instant, sleep_until, timeout};
use tokio_tungstenite::tungstenite;
use tokio_util::sync::CancellationToken;

use crate::session::{Relay, Session};

/// How long a connection that is ending may take to send its last frames.
pub(crate) const GOODBYE_TIMEOUT: Duration = Duration::from_secs(2);

/// A silent client is pinged at this fraction of the idle timeout, so it has more than one chance to answer.
const PINGS_PER_IDLE_TIMEOUT: u32 = 3;

/// Why a connection ends.
enum Ending {
    /// The client is to be told this before its socket is closed.
    Refusal(Refused),
    /// There is nothing to tell the client, or no way to tell it.
    Quiet,
}

impl From<Refused> for Ending {
    fn from(refused: Refused) -> Self {
        Self::Refusal(refused)
    }
}

/// Serves one client until it leaves, breaks a rule or goes idle, or until `stopping` is cancelled.
pub(crate) async fn serve_client(
    socket: WebSocket,
    relay: &Arc<Relay>,
    idle_timeout: Duration,
    stopping: &CancellationToken,
) {
    let mut client = Client { socket, idle_timeout };
    let Err(ending) = client.run_session(relay, stopping).await;
    timeout(GOODBYE_TIMEOUT, client.close(ending, relay)).await.ok();
}

struct Client {
    socket: WebSocket,
    idle_timeout: Duration,
}

impl Client {
    /// Greets the client, and then answers its requests, sends it new entries, and pings it when it is silent. It
    /// returns only when the connection must end, and the error says why.
    async fn run_session(&mut self, relay: &Arc<Relay>, stopping: &CancellationToken) -> Result<Infallible, Ending> {
        let database_lost = relay.storage.subscriptions.database_lost_token();
        let (mut session, greeting) = Session::start(relay.clone());
        self.send_frames(vec![greeting]).await?;

        let mut last_heard = Instant::now();
        let mut last_pinged = Instant::now();
        loop {
            let next_ping = last_heard.max(last_pinged) + self.idle_timeout / PINGS_PER_IDLE_TIMEOUT;
            tokio::select! {
                received = self.socket.recv() => {
                    self.handle_received(received, &mut session).await?;
                    last_heard = Instant::now();
                }
                () = session.wait_for_entries() => {
                    let started = Instant::now();
                    let entries = session.next_page().await?;
                    self.send_frames(entries.unwrap_or_default()).await?;
                    // The client could not be pinged or heard while entries were being sent, so that time does not
                    // count as silence.
                    last_heard += started.elapsed();
                }
                () = sleep_until(next_ping) => {
                    if last_heard.elapsed() >= self.idle_timeout {
                        return Err(Ending::Quiet);
                    }
                    self.send_messages([Message::Ping(Bytes::new())]).await?;
                    last_pinged = Instant::now();
                }
                () = database_lost.cancelled() => {
                    return Err(Refused::new(RefusalCode::Unavailable, "the relay lost its database").into());
                }
                () = stopping.cancelled() => return Err(Ending::Quiet),
            }
        }
    }

    /// Acts on what the socket gave: a message, an error, or `None` at its end.
    async fn handle_received(
        &mut self,
        received: Option<Result<Message, axum::Error>>,
        session: &mut Session,
    ) -> Result<(), Ending> {
        match received {
            Some(Ok(Message::Binary(frame))) => {
                let replies = session.answer(&frame).await?;
                self.send_frames(replies).await
            }
            Some(Ok(Message::Ping(_) | Message::Pong(_))) => Ok(()),
            Some(Ok(Message::Text(_))) => Err(Refused::new(RefusalCode::Malformed, "frames are binary").into()),
            Some(Ok(Message::Close(_))) | None => Err(Ending::Quiet),
            Some(Err(error)) => match error.into_inner().downcast_ref() {
                Some(tungstenite::Error::Capacity(_)) => Err(session.too_large_refusal().into()),
                _ => Err(Ending::Quiet),
            },
        }
    }

    /// Sends the refusal, if there is one, and closes the socket. The client may have gone, so failures are ignored.
    async fn close(&mut self, ending: Ending, relay: &Relay) {
        if let Ending::Refusal(refused) = ending {
            relay.metrics.count_refusal();
            let frame = wire::encode_frame(&Reply::Refused(refused), &[]);
            self.send_frames(vec![frame]).await.ok();
        }
        self.socket.close().await.ok();
    }

    async fn send_frames(&mut self, frames: Vec<Vec<u8>>) -> Result<(), Ending> {
        self.send_messages(frames.into_iter().map(Message::binary)).await
    }

    async fn send_messages(&mut self, messages: impl IntoIterator<Item = Message>) -> Result<(), Ending> {
        for message in messages {
            write_within(self.idle_timeout, self.socket.feed(message)).await?;
        }
        write_within(self.idle_timeout, self.socket.flush()).await
    }
}

/// Waits for one write to the socket. The connection ends if the write fails, or does not finish within the time limit.
async fn write_within(
    time_limit: Duration,
    write: impl Future<Output = Result<(), axum::Error>>,
) -> Result<(), Ending> {
    match timeout(time_limit, write).await {
        Ok(Ok(())) => Ok(()),
        Ok(Err(_)) | Err(_) => Err(Ending::Quiet),
    }
}
