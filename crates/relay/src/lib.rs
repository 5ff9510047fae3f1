//! The relay: a server of ordered, durable logs of entries that it cannot read.
//!
//! It knows addresses, sequence numbers and ciphertext, and nothing of skeins. Its protocol is in [`braid_log::wire`].
//!
//! - [`serve`] listens, and gives each WebSocket a session.
//! - A [`Session`] is the relay's side of one connection, as a state machine with no socket.
//! - A [`Relay`] is what all the sessions share, and [`Storage`] is its database: SQLite, or PostgreSQL.
//!
//! Problems that do not stop the relay are logged with `tracing`.

mod connection;
mod metrics;
mod server;
mod session;
mod storage;
mod subscriptions;

pub use server::{Options, serve};
pub use session::{Limits, Relay, Session};
pub use storage::{OpenError, Storage};
