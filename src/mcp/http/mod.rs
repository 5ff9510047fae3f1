//! Runs the server over Streamable HTTP, for any number of clients.
//!
//! A request passes the middleware in `guards`, then that in `posts`, and then reaches rmcp's own HTTP service, which
//! checks `Host` and `Origin` and keeps the sessions.

mod guards;
mod posts;
mod serve;

pub(crate) use serve::HttpOptions;
