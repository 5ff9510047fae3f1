//! The shared database, which several relays can use at once.
//!
//! [`Postgres`] runs jobs on a pool of connections. One more connection listens for the other relays' appends.

mod listener;
mod pool;
mod url;
mod url_error;
mod verifier;

pub(super) use pool::Postgres;
pub(super) use url::{has_password, is_url};
pub use url_error::UrlError;
