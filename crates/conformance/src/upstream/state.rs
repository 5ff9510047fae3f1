//! The [`UpstreamState`] that an upstream's tasks share with the steps.

use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::Value;

use super::authorization::AuthorizationServer;

/// What an upstream serves, and what has reached it.
#[derive(Debug, Default)]
pub struct UpstreamState {
    /// Whether it speaks the revision with no handshake, in place of the one with `initialize`.
    pub is_modern: bool,
    /// The definitions that it lists.
    pub tools: Vec<Value>,
    /// The `params` of each `tools/call`.
    pub calls: Vec<Value>,
    /// The text of every message that it has been sent, even one that it refused.
    pub received: String,
    /// Each process or HTTP session that it has had.
    pub connections: Vec<Connection>,
    /// Whether the `hang` tool has been told to answer.
    pub has_stopped_hanging: bool,
    /// For an upstream that needs a sign-in.
    pub authorization: Option<AuthorizationServer>,
}

impl UpstreamState {
    /// Adds a connection, and returns its index.
    pub fn add_connection(&mut self, connection: Connection) -> usize {
        self.connections.push(connection);
        self.connections.len() - 1
    }

    /// The authorization server, which this upstream must have.
    pub fn authorization_server(&mut self) -> &mut AuthorizationServer {
        self.authorization.as_mut().expect("an OAuth upstream")
    }
}

/// One process or HTTP session of an upstream.
#[derive(Debug, Default)]
pub struct Connection {
    /// A process's `arguments`, `folder` and `variables`. Null for an HTTP session.
    pub process: Value,
    /// Whether it is a process that has not ended.
    pub is_running: bool,
    /// How many times the `count` tool has been called on it.
    pub count_calls: usize,
}

/// A handle to an [`UpstreamState`], which each of the upstream's tasks has.
#[derive(Clone, Debug)]
pub struct SharedState(Arc<Mutex<UpstreamState>>);

impl SharedState {
    /// The first handle to `state`.
    pub fn new(state: UpstreamState) -> Self {
        Self(Arc::new(Mutex::new(state)))
    }

    /// Locks the state. The guard must not be kept across an `await`.
    pub fn lock(&self) -> MutexGuard<'_, UpstreamState> {
        self.0.lock().unwrap()
    }
}

/// Who sent a message to an upstream.
#[derive(Clone)]
pub struct Caller {
    /// The index of its [`Connection`].
    pub connection: usize,
    /// The secret or token that came with the message, or nothing.
    pub credential: String,
}
