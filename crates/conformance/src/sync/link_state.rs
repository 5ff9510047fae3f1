//! The [`LinkState`] that a link's connections share with the steps: its fault, and a record of its traffic.
//!
//! A *link* is the runner's TCP proxy between one machine and the relay.

use std::sync::{Arc, Mutex, MutexGuard};

/// What a link does wrong.
///
/// A link knows nothing of the protocol. To it, a *reply* is the first thing that the relay sends after the client
/// has sent something.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum LinkFault {
    #[default]
    None,
    /// Refuses connections.
    Offline,
    /// Closes each new connection at once, and carries those that it has.
    NoNewConnections,
    /// Carries bytes at a low rate.
    Slow,
    /// Drops what the relay sends, on a connection whose client has sent this many bytes.
    DropRepliesAfter(usize),
    /// Ends a connection whose client has sent this many bytes.
    BreakAfter(usize),
    /// Holds back the reply of this number, counted from 1, until the fault is changed.
    HoldReply(usize),
    /// Makes the relay's clock seem an hour ahead, by the `Date` in its answer to the handshake.
    RelayClockAhead,
}

/// All that one connection has carried.
#[derive(Clone, Debug, Default)]
pub struct Traffic {
    pub to_relay: Vec<u8>,
    pub to_client: Vec<u8>,
}

/// The fault and the history of one link.
#[derive(Debug, Default)]
pub struct LinkState {
    pub fault: LinkFault,
    /// How many replies have come since the link was last reset.
    pub reply_count: usize,
    /// For each connection that the link has ever had, oldest first.
    pub traffic: Vec<Traffic>,
    /// How many of the oldest connections a scenario has left out of its count.
    pub uncounted_connections: usize,
    /// How many of the oldest connections are silent. They carry nothing, and never end.
    silent_count: usize,
}

impl LinkState {
    /// Whether a reply is being held back now.
    pub fn is_holding_reply(&self) -> bool {
        matches!(self.fault, LinkFault::HoldReply(number) if self.reply_count >= number)
    }

    /// Whether the connection at this index of the traffic is silent.
    pub fn is_silent(&self, connection: usize) -> bool {
        connection < self.silent_count
    }

    /// Silences every connection that the link has now. Later ones work.
    pub fn silence_all(&mut self) {
        self.silent_count = self.traffic.len();
    }
}

/// A handle to a [`LinkState`], which each connection's task also has.
#[derive(Clone, Debug, Default)]
pub struct SharedLinkState(Arc<Mutex<LinkState>>);

impl SharedLinkState {
    /// Locks the state. The guard must not be kept across an `await`.
    pub fn lock(&self) -> MutexGuard<'_, LinkState> {
        self.0.lock().unwrap()
    }
}
