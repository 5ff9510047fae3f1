//! The runner's MCP clients: a [`StdioSession`] and an [`HttpSession`], each with the server process that it started.
//!
//! They speak raw JSON and use no SDK, so that they see exactly what the server sent.

mod http;
mod http_body;
pub mod messages;
mod stdio;

pub use http::HttpSession;
pub use stdio::StdioSession;
