//! braid, a local-first issue tracker for coding agents.
//!
//! This crate is the `braid` binary's three doors: the command line, the MCP server and the web page. Each parses a
//! request, runs an operation from `braid_tracker` or `braid_share`, and renders the result. It is a library only so
//! that the tests and fuzz targets can reach it; none of it is a stable interface.

pub mod cli;
mod logging;
mod mcp;
mod web;

/// What the fuzz targets need of the MCP door.
#[cfg(feature = "fuzzing")]
pub mod fuzzing {
    pub use crate::mcp::PortableSchema;
    pub use crate::mcp::tools::normalize_tool_arguments;
}
