//! Lets the processes on one store share one connection to the relay, which is called the store's *link*.
//!
//! A long-running process that is connected *holds* the link. The others *follow* it, and open no socket. The holder
//! already applies the log to the store and sends the store's outbox, so a follower has only to tell it when to look,
//! give it any [jobs](crate::Job), and learn how far it has got. It does that by *asks*, which are small files in the
//! store's folder. That folder is all that a command in a sandbox can reach.
//!
//! The holder may die, or be suspended with its lock, at any moment. A follower then makes a connection of its own. While
//! the holder is *stalled*, any other long-running process that is connected answers asks in its place.
//!
//! The holder may be outside a sandbox whose commands write this folder. So an ask names no server, file or program.

mod folder;
mod follower;
mod holder;
mod messages;
mod roles;

pub(crate) use roles::sync_through_link;
pub use roles::{LinkSettings, is_link_held};
