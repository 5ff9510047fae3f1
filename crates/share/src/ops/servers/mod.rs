//! Sets up a capability's server: its secrets, consent and sign-in, and then the discovery and pinning of its tools.

mod credentials;
mod tools;
mod views;

pub use crate::services::upstream::{Login, LoginOptions};
pub(super) use tools::{capability_for_tool, no_discovery, shareable_tool};
pub use views::{Checked, ToolView, Tools};
