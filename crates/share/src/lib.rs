//! Shares single MCP tools between people. It needs no skein.
//!
//! A [`Node`] is one installation, with its keys and its store. Its owner turns a tool of an MCP server into a
//! *capability*, and makes an *offer* of that to their contacts. A contact's node sends a *request*, and the owner's
//! node checks it, calls the tool and sends the answer. `spec/sharing.md` has the behaviour, and
//! `spec/sharing-protocol.md` the formats.
//!
//! The crate has four layers. Each uses only those before it.
//!
//! 1. `model` has the types and rules, with no I/O: keys, signed statements, capabilities, requests and messages.
//! 2. `store` has the node's SQLite file, and transactions on it.
//! 3. `services` tell peers of changes, check requests, reach relays ([`Mailer`]) and MCP servers, and run calls
//!    ([`Daemon`]).
//! 4. [`ops`] are what the node's owner can do, each with its result type.
//!
//! The first three are private, and fail with typed errors. What the doors need of them is exported here, and fails
//! with a [`UserError`](braid_base::error::UserError).

#[cfg(any(test, feature = "fuzzing"))]
mod fixtures;
#[cfg(feature = "fuzzing")]
pub mod fuzzing;
mod model;
pub mod ops;
mod services;
mod store;
#[cfg(test)]
mod tests;

pub use model::limits;
pub use model::pin::Drift;
pub use model::request::Status;
pub use model::terms::{Access, Mode, RateLimit};
pub use services::daemon::Daemon;
pub use services::mail::Mailer;
pub use services::worker::Timeouts;
pub use store::{Node, StoreVersion};
