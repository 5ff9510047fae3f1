//! The types and rules of sharing. Nothing here reads a file, a socket or the clock.
//!
//! - Who is who: [`identity`], [`card`], [`people`] and [`name`].
//! - What is shared: [`server`], [`pin`], [`capability`], [`prerequisite`] and [`terms`].
//! - What travels between nodes: [`signed`], [`offer`], [`request`] and [`message`].
//! - What a caller's MCP host sees: [`alias`].

pub mod alias;
pub mod capability;
pub mod card;
pub mod identity;
pub mod limits;
pub mod message;
pub mod name;
pub mod offer;
pub mod people;
pub mod pin;
pub mod prerequisite;
pub mod request;
pub mod server;
pub mod signed;
pub mod terms;
