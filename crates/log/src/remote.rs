//! Where a log is kept, and which transport reaches it.

use std::time::Duration;

use braid_base::error::UserError;

use crate::transport::{Transport, WebSocketTransport};

/// What the settings say that a process should sync with.
#[derive(Clone)]
pub enum Destination {
    /// They name no sync server.
    NoServer,
    /// They name this one.
    Server(Remote),
    /// They name one that this process must not connect to, for this reason. It works offline.
    Forbidden(UserError),
}

impl Destination {
    /// Adds to the failure to connect that it went through a proxy, if it did. The proxy may be what is silent.
    pub(crate) fn name_intermediary(&self, mut failure: UserError) -> UserError {
        if let Self::Server(remote) = self
            && let Some(intermediary) = remote.endpoint.transport().intermediary()
        {
            failure.message = format!("{} through {intermediary}", failure.message);
        }
        failure
    }
}

/// A sync server, and how long to wait for it.
#[derive(Clone)]
pub struct Remote {
    /// Where it is.
    pub endpoint: Endpoint,
    /// How long a wait may last while nothing advances.
    pub timeout: Duration,
}

/// Where a sync server is, as the settings give it.
#[derive(Clone)]
pub struct Endpoint {
    /// Its URL, which has not been checked.
    pub url: String,
    /// The token that lets a client in, if the server wants one.
    pub token: Option<String>,
}

impl Endpoint {
    /// The transport that reaches this server. This is the only place that chooses one.
    pub fn transport(&self) -> Box<dyn Transport> {
        Box::new(WebSocketTransport::new(self.url.clone(), self.token.clone()))
    }
}

/// A wait for the sync server ran out.
#[derive(Debug, thiserror::Error)]
#[error("the sync server did not answer within {} s", timeout.as_secs_f64())]
pub struct NoAnswer {
    /// How long the wait was.
    pub timeout: Duration,
}

impl From<NoAnswer> for UserError {
    fn from(error: NoAnswer) -> Self {
        Self::new(error.to_string())
    }
}
