//! Sharing single MCP tools between people. It needs no skein.
//!
//! A [`Node`] is one installation's store. [`ops`] are what its owner can do with it, a
//! [`Post`] carries its letters through relays, and [`Daemon`] runs the calls that pass the gate.

mod alias;
mod capability;
mod daemon;
mod directory;
#[cfg(feature = "fuzzing")]
pub mod fuzzing;
mod gate;
mod identity;
mod lane;
mod letter;
pub mod limits;
pub mod ops;
mod post;
mod request;
mod server;
mod signed;
mod store;
mod terms;
#[cfg(test)]
mod tests;
mod upstream;

pub use daemon::Daemon;
pub use lane::Timeouts;
pub use post::Mailer;
pub use request::Status;
pub use store::{Node, StoreVersion};
pub use terms::{Access, Limit, Mode};
