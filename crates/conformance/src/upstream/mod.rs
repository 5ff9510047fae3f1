//! An [`Upstream`] is an MCP server whose tools a node shares. It lives in the runner, and records all that reaches it.
//!
//! A node reaches it over HTTP, perhaps after signing in to its [`AuthorizationServer`], or on stdio through a bridge.

mod authorization;
mod bridge;
mod handle;
mod http;
mod oauth_routes;
mod protocol;
mod state;
mod stdio;
mod tools;

pub use authorization::{AuthorizationServer, Outage};
pub use bridge::{BRIDGE_FLAG, run_bridge};
pub use handle::{Transport, Upstream};
pub use state::UpstreamState;
pub use tools::tool_definition;
