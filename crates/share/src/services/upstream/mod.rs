//! Talks to the MCP servers whose tools are shared. All that comes back from one has had its secrets taken out.
//!
//! A [`Connection`] lists and calls tools, and fails with an [`UpstreamError`]. Its server is either a [`child`]
//! process or an [`http`] endpoint. An endpoint may want OAuth tokens, which a [`Login`] gets and [`tokens`] refreshes.

mod child;
mod connection;
mod environment;
mod error;
mod http;
mod http_client;
mod login;
mod recorder;
mod redactor;
mod token_endpoint;
mod tokens;

pub use connection::{Connection, list_tools_once};
pub use error::UpstreamError;
pub use login::{Login, LoginOptions};
