//! What a transport must provide: a [`Connection`] that carries whole frames, in order, in both directions.

use std::time::SystemTime;

use braid_base::error::UserError;
use futures_util::future::BoxFuture;
use futures_util::stream::BoxStream;
use jiff::SignedDuration;
use tokio_util::bytes::Bytes;

use crate::wire::Hello;

/// A way to reach the place that keeps logs.
///
/// The far end need not be a relay. A transport to something that only stores bytes can answer the client's
/// [requests](crate::wire::Request) itself, so long as it keeps the promises of `spec/protocol.md`.
pub trait Transport: Send + Sync {
    /// Connects, and waits for the greeting. The caller applies the timeout, by dropping the future.
    fn connect(&self, on_activity: ActivityListener) -> BoxFuture<'_, Result<Connection, TransportError>>;

    /// What connections pass through, in words for a message, such as `the proxy HOST:PORT`. `None` if they are direct.
    fn intermediary(&self) -> Option<String>;
}

/// A transport calls this whenever any bytes arrive. It is how a slow download is told from one that has stopped.
pub type ActivityListener = Box<dyn FnMut() + Send>;

/// An open connection. Its two directions can be used at the same time, and dropping both closes it.
pub struct Connection {
    /// The greeting, which is not repeated in `incoming`.
    pub hello: Hello,
    /// What to add to this machine's time to get the far end's, if that gave its time.
    pub clock_offset: Option<SignedDuration>,
    /// The direction away from the client.
    pub sender: Box<dyn FrameSender>,
    /// The direction towards the client. It ends when the connection does.
    pub incoming: BoxStream<'static, Result<Incoming, TransportError>>,
}

/// The sending half of a [`Connection`].
pub trait FrameSender: Send {
    /// Sends one frame. While a large one is on its way, [`Incoming::TransferAdvanced`] should keep coming.
    fn send_frame(&mut self, frame: Vec<u8>) -> BoxFuture<'_, Result<(), TransportError>>;

    /// Asks for a sign of life, which the [`ActivityListener`] must hear of.
    fn send_ping(&mut self) -> BoxFuture<'_, Result<(), TransportError>>;
}

/// What a connection receives.
pub enum Incoming {
    /// A whole frame, whose header is a [`Reply`](crate::wire::Reply).
    Frame(Bytes),
    /// The far end has received more of a large frame, or has sent more of what will become frames.
    TransferAdvanced,
    /// A far end that is only asked from time to time has just been asked.
    Fetched(Fetch),
    /// Something that shows only that the far end is still there.
    SignOfLife,
    /// The far end is closing the connection.
    Closing,
}

/// What was learned by asking a git remote where a log ends.
#[derive(Clone, Copy)]
pub struct Fetch {
    /// When it was asked.
    pub time: SystemTime,
    /// The number of the log's last entry.
    pub head: i64,
}

/// An error of one transport's own.
pub type Cause = Box<dyn std::error::Error + Send + Sync>;

/// How a transport fails. No message quotes a whole URL, since a URL may hold a secret.
#[derive(Debug, thiserror::Error)]
pub enum TransportError {
    /// The URL, the token or the proxy's setting cannot be used, so no connection was tried.
    #[error("{0}")]
    BadSettings(#[source] Cause),
    /// The far end could not be reached, or did not let the client in.
    #[error("cannot connect to {address}: {cause}")]
    CannotConnect {
        /// The part of the URL that is safe to show, and the proxy if there is one.
        address: String,
        /// What went wrong.
        #[source]
        cause: Cause,
    },
    /// The far end keeps the log in a form that this release cannot read.
    #[error("{0}")]
    TooNew(#[source] Cause),
    /// An open connection failed.
    #[error("{0}")]
    Broken(#[source] Cause),
}

impl From<TransportError> for UserError {
    fn from(error: TransportError) -> Self {
        Self::new(error.to_string())
    }
}
