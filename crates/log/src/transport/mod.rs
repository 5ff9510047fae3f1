//! How frames get to the place that keeps a log, and back.
//!
//! All the code above this module uses the [`Transport`] trait, whose one implementation is a WebSocket to a relay.
//! To add another, implement the trait and choose it in [`Endpoint::transport`](crate::Endpoint::transport).
//! `init`, `doctor` and a node's identity check an address with [`RelayUrl::parse`], so they must accept its form too.

mod certificates;
mod clock;
mod interface;
mod proxy;
mod relay_url;
mod websocket;

pub use interface::{ActivityListener, Cause, Connection, FrameSender, Incoming, Transport, TransportError};
pub use relay_url::{InvalidRelayUrl, RelayUrl};
pub(crate) use websocket::WebSocketTransport;
