//! Keeps nodes up to date with each other's rosters, contacts and offers.
//!
//! No operation sends these itself. After any change, [`announce`] works out the state that each peer should now have,
//! and queues it if it differs from the last one. The peer takes it in with [`apply_peer_state`].

mod aliases;
mod incoming;
mod outgoing;

pub use incoming::{adopt_roster_if_newer, apply_peer_state};
pub use outgoing::announce;
