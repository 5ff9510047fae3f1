//! Runs the server on stdin and stdout, with one message on each line.
//!
//! ```text
//! stdin ──> Reader ──> rmcp and McpServer ──> Writer ──> stdout
//!             └──────── refusals, batches ──────┘
//! ```
//!
//! rmcp's own stdio transport is not used, because it neither answers faulty lines nor serves batches.

mod reader;
mod serve;
mod writer;
