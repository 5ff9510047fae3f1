//! Joins a client to a session, which runs as a task beside it, by a pair of queues.

use std::time::SystemTime;

use braid_system::files::create_private_folder;
use futures_util::future::BoxFuture;
use futures_util::{StreamExt, stream};
use tokio::sync::mpsc::{UnboundedSender, channel, unbounded_channel};
use tokio_util::task::AbortOnDropHandle;

use super::error::GitError;
use super::remote::GitRemote;
use super::requests::Request;
use super::session::{Client, serve};
use crate::position::LogPosition;
use crate::transport::interface::{ActivityListener, Connection, FrameSender, Transport, TransportError};
use crate::wire::{self, Hello, Hex};

/// The same as a relay's default.
const MAX_ENTRY_BYTES: usize = 2 << 20;
/// How many events may wait for the client.
const EVENT_QUEUE_LENGTH: usize = 64;

/// Reaches the logs of one git remote.
pub(crate) struct GitTransport {
    pub remote: GitRemote,
    /// Whether the last fetch is so recent that a connection can begin without one.
    pub is_between_fetches: bool,
}

impl GitTransport {
    /// Starts a session. It does not use the network until the client opens a log.
    fn start_session(&self, on_activity: ActivityListener) -> Result<Connection, TransportError> {
        let address = self.remote.place.url.to_string();
        let cannot_connect = move |error: GitError| TransportError::CannotConnect { address, cause: error.into() };

        // A command in a sandbox fails here, and so turns to the holder of its store's link.
        let mirrors = &self.remote.mirrors_folder;
        if let Err(error) = create_private_folder(mirrors).and_then(|()| tempfile::tempfile_in(mirrors)) {
            return Err(cannot_connect(error.into()));
        }

        let (sender, requests) = unbounded_channel();
        let (events, mut received) = channel(EVENT_QUEUE_LENGTH);
        let session = serve(self.remote.clone(), self.is_between_fetches, Client { requests, events, on_activity });
        let session = AbortOnDropHandle::new(tokio::spawn(session));

        let ending = stream::once(async move {
            match session.await {
                Ok(Ok(())) => Err(TransportError::Broken("no log was opened".into())),
                Ok(Err(error @ GitError::NewerLayout(_))) => Err(TransportError::TooNew(error.into())),
                Ok(Err(error)) => Err(cannot_connect(error)),
                Err(panic) => Err(TransportError::Broken(panic.into())),
            }
        });
        let incoming = stream::poll_fn(move |context| received.poll_recv(context)).map(Ok).chain(ending).boxed();

        // The relay's id comes with the log, and no proof is checked.
        let hello = Hello { relay: Hex([0; 16]), challenge: Hex([0; 32]), max_entry_bytes: MAX_ENTRY_BYTES };
        Ok(Connection { hello, clock_offset: None, sender: Box::new(RequestSender(sender)), incoming })
    }
}

impl Transport for GitTransport {
    fn connect(&self, on_activity: ActivityListener) -> BoxFuture<'_, Result<Connection, TransportError>> {
        Box::pin(async move { self.start_session(on_activity) })
    }

    fn intermediary(&self) -> Option<String> {
        None
    }
}

struct RequestSender(UnboundedSender<Request>);

impl RequestSender {
    fn send(&self, request: Request) {
        // This fails only if the session has ended, and the other direction then says why.
        self.0.send(request).ok();
    }
}

impl FrameSender for RequestSender {
    fn send_frame(&mut self, frame: Vec<u8>) -> BoxFuture<'_, Result<(), TransportError>> {
        Box::pin(async move {
            self.send(parse_request(&frame)?);
            Ok(())
        })
    }

    fn send_ping(&mut self) -> BoxFuture<'_, Result<(), TransportError>> {
        Box::pin(async move {
            self.send(Request::Ping);
            Ok(())
        })
    }
}

fn parse_request(frame: &[u8]) -> Result<Request, TransportError> {
    match wire::decode_frame(frame).map_err(|error| TransportError::Broken(error.into()))? {
        (wire::Request::Open { log, after, chain, .. }, _body) => {
            Ok(Request::Open { log, position: LogPosition { seq: after, chain }, asked_at: SystemTime::now() })
        }
        (wire::Request::Append(append), body) => Ok(Request::Append(append, body.to_vec())),
        (wire::Request::Trim { .. }, _body) => Err(TransportError::Broken("a log in git cannot be trimmed".into())),
    }
}
