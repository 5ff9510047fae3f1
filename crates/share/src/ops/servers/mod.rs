//! Sets up a capability's server: its secrets, consent and sign-in, and then the discovery and pinning of its tools.

mod credentials;
mod tools;
mod views;

pub use crate::services::upstream::{Login, LoginOptions};
pub(super) use tools::{
    capability_for_tool, describe_tools, find_shareable_tool, no_discovery, record_discovery, shareable_tool,
    warn_of_broken_offers,
};
pub use views::{Checked, ToolView, Tools};
