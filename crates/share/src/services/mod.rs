//! The work that a node does by itself, behind the operations that its owner asks for.
//!
//! - [`directory`] tells each peer what it should know, and takes in what peers tell this node.
//! - [`authorization`] decides whether a request may run, and [`requests`] moves it from stage to stage.
//! - [`announced_write`] is the transaction that tells peers of a change, and ends the requests that the change bars.
//! - [`mail`] carries messages through relays.
//! - [`upstream`] talks to the MCP servers whose tools are shared.
//! - [`daemon`] renews offers, and gives each request to a [`worker`], which makes the call.

pub mod announced_write;
pub mod authorization;
pub mod daemon;
pub mod directory;
pub mod mail;
pub mod requests;
pub mod upstream;
pub mod worker;
