//! The [`World`] is one scenario's state. Every action passes through it, and so through the checks that hold in every
//! scenario.
//!
//! An *action* is something that the scenario's user does, such as a command or a tool call. Its outcome is kept for
//! later steps to judge. A *query* is a command that the runner uses to see the state, and leaves that outcome alone.

mod commands;
mod lifecycle;
mod mcp_actions;
mod placeholders;
mod queries;
mod state;

pub use placeholders::doc_string;
pub use state::{BackgroundCall, BackgroundCommand, World};
