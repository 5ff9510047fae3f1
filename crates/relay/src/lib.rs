//! The relay: ordered, durable logs of entries that it cannot read.
//!
//! It knows addresses, sequence numbers and ciphertext, and nothing of skeins.
//! [`wire`] is the protocol, [`Session`] one client's side of it with no socket,
//! [`Storage`] the database, and [`serve`] and [`dial`] the two ends of a connection.

mod hub;
mod metrics;
mod server;
mod session;
mod storage;

pub use server::{Options, serve};
pub use session::{Limits, Relay, Session};
pub use storage::Storage;
