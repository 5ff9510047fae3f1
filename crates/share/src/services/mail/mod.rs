//! Carries messages between nodes, through relays.
//!
//! Each ordered pair of nodes has an encrypted log, on the relay of the node that reads it. So a node reads at its own
//! relay, and writes at each peer's.
//!
//! The [`Mailer`] keeps a thread for each relay. That thread drives a [`relay_client`], which has no socket of its own.
//! [`parts`] turns messages into entries and back, and [`handlers`] acts on those that arrive.

pub mod handlers;
mod mailer;
mod parts;
mod relay_client;
mod session;

pub use mailer::Mailer;
