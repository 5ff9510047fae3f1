//! Checks a relay's URL, and finds the host and port in it.

use braid_base::error::UserError;
use tokio_tungstenite::tungstenite::http::Uri;

/// A `ws://` or `wss://` URL that names a host. It has no `Display`, since its path may be a secret.
pub struct RelayUrl {
    pub(super) uri: Uri,
    /// As the URL has it, so an IPv6 address is in brackets.
    pub(super) host: String,
    pub(super) port: u16,
}

/// Some text is not a [`RelayUrl`].
#[derive(Debug, thiserror::Error)]
#[error("a relay's URL must look like ws://HOST:PORT or wss://HOST")]
pub struct InvalidRelayUrl;

impl From<InvalidRelayUrl> for UserError {
    fn from(error: InvalidRelayUrl) -> Self {
        Self::new(error.to_string())
    }
}

impl RelayUrl {
    /// Checks the form of a URL. It does not use the network.
    pub fn parse(text: &str) -> Result<Self, InvalidRelayUrl> {
        let uri: Uri = text.parse().map_err(|_| InvalidRelayUrl)?;
        let default_port = match uri.scheme_str() {
            Some("ws") => 80,
            Some("wss") => 443,
            _ => return Err(InvalidRelayUrl),
        };
        let host = uri.host().ok_or(InvalidRelayUrl)?.to_owned();
        let port = uri.port_u16().unwrap_or(default_port);
        Ok(Self { uri, host, port })
    }

    /// `HOST:PORT`, which is the part of the URL that is safe to show.
    pub(super) fn address(&self) -> String {
        format!("{}:{}", self.host, self.port)
    }

    pub(super) fn uses_tls(&self) -> bool {
        self.uri.scheme_str() == Some("wss")
    }
}
