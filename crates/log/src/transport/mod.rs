//! How frames get to the place that keeps a log, and back.
//!
//! All the code above this module uses the [`Transport`] trait. One implementation is a WebSocket to a relay. The other
//! answers the frames itself, and keeps the log in a [`git`] remote. [`Endpoint::transport`](crate::Endpoint::transport)
//! chooses between them.

mod certificates;
mod clock;
pub mod git;
mod interface;
mod proxy;
mod relay_url;
mod websocket;

pub use interface::{ActivityListener, Cause, Connection, Fetch, FrameSender, Incoming, Transport, TransportError};
pub use relay_url::{InvalidRelayUrl, RelayUrl};
pub(crate) use websocket::WebSocketTransport;
