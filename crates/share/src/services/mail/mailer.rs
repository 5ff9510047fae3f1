//! The [`Mailer`] keeps a process's connections to relays, and lets it wait until its messages are delivered.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use braid_base::error::Result;
use braid_log::{
    ConnectionState, Destination, Endpoint, Remote, Start, SyncHandle, SyncThread, WarningSink, offline_warning,
};
use braid_system::environment;
use parking_lot::Mutex;

use super::relay_client::RelayClient;
use crate::model::people::Peer;
use crate::store::Node;

/// The daemon does not collect the warnings about its messages while it runs, so only this many are kept.
const MAX_KEPT_WARNINGS: usize = 8;

/// The timeout is divided by this for *leftovers*: messages that an earlier process queued and could not deliver. That
/// process has already waited the full time for them.
const LEFTOVER_TIMEOUT_DIVISOR: u32 = 10;

/// Sends a node's queued messages, and receives those that are waiting for it. Its connections end when it is dropped.
pub struct Mailer {
    /// The node whose messages it carries.
    pub node: Node,
    /// A thread for each relay that has been needed, by URL.
    connections: Mutex<BTreeMap<String, SyncThread>>,
    /// How long to wait for a relay while nothing is moving.
    timeout: Duration,
    warn: WarningSink,
    /// The sequence number of the last message that was queued before this mailer was made.
    last_leftover_sequence: i64,
    /// What has gone wrong with single messages since the last [`Mailer::send_and_receive`].
    message_warnings: Arc<Mutex<Vec<String>>>,
}

impl Mailer {
    /// Makes a mailer, which connects to nothing until it is asked to.
    pub fn new(node: Node, warn: WarningSink) -> Result<Self> {
        let timeout = environment::sync_timeout()?.unwrap_or(environment::DEFAULT_SYNC_TIMEOUT);
        let last_leftover_sequence = node.read(|tx| tx.last_queued_sequence())?;
        Ok(Self {
            node,
            connections: Mutex::default(),
            timeout,
            warn,
            last_leftover_sequence,
            message_warnings: Arc::default(),
        })
    }

    /// Starts to receive, and to send whatever is queued. It does not wait for either.
    pub fn start_delivery(&self) -> Result<()> {
        self.connection_to(&self.own_relay()?)?;
        for relay in self.node.read(|tx| tx.awaited_relays())? {
            self.connection_to(&relay.url)?.wake();
        }
        Ok(())
    }

    /// Connects to the node's own relay and every peer's, and drops any other connection.
    ///
    /// The daemon stays connected even with nothing to send, so that it learns if a relay loses what was sent.
    pub(crate) fn connect_to_all_relays(&self) -> Result<()> {
        let peers = self.node.read(|tx| tx.all::<Peer>())?;
        let mut relays: BTreeSet<String> = peers.into_iter().map(|peer| peer.member.relay).collect();
        relays.insert(self.own_relay()?);

        self.connections.lock().retain(|relay, _| relays.contains(relay));
        for relay in &relays {
            self.connection_to(relay)?;
        }
        Ok(())
    }

    /// Reads the messages that have come, sends those that are queued, and waits for both.
    ///
    /// A relay that cannot be reached causes only a warning, since the messages stay queued. The warnings go to the
    /// mailer's sink. They are also returned, for callers such as the MCP server, whose users do not see the sink.
    pub fn send_and_receive(&self) -> Result<Vec<String>> {
        let own_relay = self.own_relay()?;
        let mut warnings = Vec::new();

        self.start_delivery()?;
        // No message has the sequence number 0, so this waits only for the reading.
        let own_relay_warning = self.wait_until_delivered(&own_relay, 0)?;
        let is_offline = own_relay_warning.is_some();
        warnings.extend(own_relay_warning);

        // What was just read may have queued answers.
        self.start_delivery()?;
        for relay in self.node.read(|tx| tx.awaited_relays())? {
            let is_own = relay.url == own_relay;
            // The wait above has already failed and warned for this relay.
            if is_own && is_offline {
                continue;
            }
            let has_new_messages = relay.last_sequence > self.last_leftover_sequence;
            if is_own || has_new_messages {
                warnings.extend(self.wait_until_delivered(&relay.url, relay.last_sequence)?);
            } else {
                self.wait_briefly_for_leftovers(&relay.url, relay.last_sequence)?;
            }
        }

        warnings.append(&mut self.message_warnings.lock());
        Ok(warnings)
    }

    /// Waits until this node has read its logs at the relay, and the relay has acknowledged every message for it up to
    /// `last_sequence`.
    ///
    /// If that does not happen, this emits a warning and returns it.
    fn wait_until_delivered(&self, relay: &str, last_sequence: i64) -> Result<Option<String>> {
        let connection = self.connection_to(relay)?;
        let Err(failure) = connection.wait(self.timeout, |progress| progress.is_settled(last_sequence)) else {
            return Ok(None);
        };

        if relay == self.own_relay()? {
            connection.warn_offline(&failure.cause);
            return Ok(Some(offline_warning(&failure.cause)));
        }
        let warning =
            format!("a message is queued, because another node's relay cannot be reached: {}", failure.cause.message);
        (self.warn)(warning.clone());
        Ok(Some(warning))
    }

    /// Gives an earlier process's messages a short time to go, and says nothing if they do not.
    fn wait_briefly_for_leftovers(&self, relay: &str, last_sequence: i64) -> Result<()> {
        let timeout = self.timeout / LEFTOVER_TIMEOUT_DIVISOR;
        let _ = self.connection_to(relay)?.wait(timeout, |progress| progress.is_settled(last_sequence));
        Ok(())
    }

    /// Why this node's own relay cannot be reached. `None` if it can, or if the first attempt has not ended.
    pub fn offline_cause(&self) -> Result<Option<String>> {
        Ok(match self.connection_to(&self.own_relay()?)?.connection_state() {
            ConnectionState::Offline(cause) => Some(cause.message),
            _ => None,
        })
    }

    /// Whether any message has yet to be taken by its relay.
    pub fn has_unsent_messages(&self) -> Result<bool> {
        Ok(!self.node.read(|tx| tx.awaited_relays())?.is_empty())
    }

    fn own_relay(&self) -> Result<String> {
        Ok(self.node.read(|tx| tx.own_relay())?)
    }

    /// The connection to a relay, which is started if there is none yet.
    fn connection_to(&self, relay: &str) -> Result<SyncHandle> {
        let mut connections = self.connections.lock();
        if let Some(thread) = connections.get(relay) {
            return Ok(thread.handle.clone());
        }

        let thread = self.start_connection(relay)?;
        let handle = thread.handle.clone();
        connections.insert(relay.to_owned(), thread);
        Ok(handle)
    }

    fn start_connection(&self, relay: &str) -> Result<SyncThread> {
        let identity = self.node.read(|tx| tx.stored_identity())?;
        let is_own = relay.trim_end_matches('/') == identity.member.relay.trim_end_matches('/');
        // The token is for this node's own relay, and a contact's relay must never see it.
        let token = if is_own { environment::relay_token().or(identity.relay_token) } else { None };
        // A failed connection to another node's relay matters only if there is a message for it. `wait_until_delivered`
        // warns in that case, so the connection's own warnings are ignored.
        let connection_warnings: WarningSink = if is_own { self.warn.clone() } else { Arc::new(|_ignored| {}) };

        let remote = Remote { endpoint: Endpoint::Relay { url: relay.to_owned(), token }, timeout: self.timeout };
        let client = RelayClient::new(self.node.clone(), relay.to_owned(), self.message_warning_sink());
        let destination = Destination::Server(remote);
        let thread =
            SyncThread::start(client, Box::new(move || destination.clone()), None, Start::AtOnce, connection_warnings)?;
        Ok(thread)
    }

    /// A sink that emits a warning about a message, and also keeps it for the next [`Mailer::send_and_receive`].
    fn message_warning_sink(&self) -> WarningSink {
        let warn = self.warn.clone();
        let kept = self.message_warnings.clone();
        Arc::new(move |warning| {
            warn(warning.clone());
            let mut kept = kept.lock();
            if kept.len() < MAX_KEPT_WARNINGS {
                kept.push(warning);
            }
        })
    }
}
