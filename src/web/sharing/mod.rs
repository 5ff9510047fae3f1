//! The pages and actions of this machine's node, with which a person shares MCP tools.
//!
//! Each is a function of the `WebServer` and the request's fields. A page returns a `Page`, and an action returns an
//! `ActionOutcome`.

pub(super) mod actions;
pub(super) mod audit;
pub(super) mod autopilot;
mod badges;
pub(super) mod capability;
pub(super) mod contacts;
pub(super) mod overview;
pub(super) mod requests;
mod setup;
pub(super) mod share;
mod terms;
pub(super) mod welcome;
