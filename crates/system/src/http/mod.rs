//! What the three HTTP servers share: the relay, `braid mcp --http` and `braid ui`.
//!
//! [`bind`] and [`accept`] serve a router. [`has_bearer`] checks a token, and a [`Ticket`] lets a browser in once.

mod secrets;
mod server;
mod ticket;

pub use secrets::{has_bearer, is_same_secret};
pub use server::{Endpoints, accept, bind};
pub use ticket::Ticket;
