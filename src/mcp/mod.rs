//! The MCP door: it serves a skein's operations, the tools that other people share, or both.
//!
//! [`McpServer`] answers every revision of the protocol, on stdio or over HTTP. A call to one of the skein's tools
//! passes through these modules, in this order:
//!
//! | Module | Job |
//! |---|---|
//! | `stdio` or `http`, with `incoming` | Reads the message |
//! | `server` | Finds the tool |
//! | `skein` | Gives the call its turn on the store |
//! | `gate` | Refuses a tool that the operator has not enabled |
//! | `tools`, with `arguments` | Checks the arguments, and runs the operation |
//! | `results` | Turns the result or the error into a reply |
//! | `redactor` | Takes the doc id out of the reply |
//!
//! A change notice starts in `subscriptions`, which polls the store for a change by any process. It leaves through the
//! same transport and `redactor` as a reply.

mod arguments;
mod blocking;
mod gate;
mod http;
mod incoming;
mod instructions;
mod redactor;
mod resources;
mod results;
mod schema;
mod server;
mod shared;
mod skein;
mod stdio;
mod subscriptions;
pub(crate) mod tools;

pub(crate) use gate::ToolGate;
pub(crate) use http::HttpOptions;
pub(crate) use server::McpServer;
#[cfg(feature = "fuzzing")]
pub use shared::PortableSchema;
