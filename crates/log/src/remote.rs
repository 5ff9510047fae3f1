//! Where a log is kept, and which transport reaches it.

use std::time::Duration;

use braid_base::error::UserError;

use crate::transport::git::{FetchMarker, GitRemote, GitTransport};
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
pub enum Endpoint {
    /// A relay.
    Relay {
        /// Its URL, which has not been checked.
        url: String,
        /// The token that lets a client in, if it wants one.
        token: Option<String>,
    },
    /// A git repository.
    Git(Box<GitRemote>),
}

impl Endpoint {
    /// The transport that reaches this server.
    pub fn transport(&self) -> Box<dyn Transport> {
        self.transport_for(false)
    }

    /// As [`Endpoint::transport`]. A process that is between fetches opens a git remote's log without asking it.
    pub fn transport_for(&self, is_between_fetches: bool) -> Box<dyn Transport> {
        match self {
            Self::Relay { url, token } => Box::new(WebSocketTransport::new(url.clone(), token.clone())),
            Self::Git(remote) => Box::new(GitTransport { remote: GitRemote::clone(remote), is_between_fetches }),
        }
    }

    /// The URL that tells this server from others. A git remote's has no password, and is the same under any name.
    pub fn url(&self) -> String {
        match self {
            Self::Relay { url, .. } => url.clone(),
            Self::Git(remote) => remote.place.to_string(),
        }
    }

    /// How often the server is asked for news, if it does not send them by itself.
    pub(crate) fn poll_interval(&self) -> Option<Duration> {
        match self {
            Self::Relay { .. } => None,
            Self::Git(remote) => Some(remote.poll_interval()),
        }
    }

    /// Where to note that the store has all that such a server had when it was asked.
    pub(crate) fn fetch_marker(&self) -> Option<&FetchMarker> {
        match self {
            Self::Relay { .. } => None,
            Self::Git(remote) => Some(&remote.fetch_marker),
        }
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
