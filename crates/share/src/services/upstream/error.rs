//! The ways in which a server fails to list or call its tools.

use std::time::Duration;
use std::{fmt, io};

use braid_base::advice::advice;
use braid_base::error::UserError;
use rmcp::transport::auth::WWWAuthenticateParams;
use url::Url;

use crate::store::StoreError;

/// A failure to get an answer from a server. What it quotes of the server's words has been redacted.
#[derive(Debug, thiserror::Error)]
pub enum UpstreamError {
    #[error("{0}")]
    SignInRequired(SignInDemand),
    #[error("the server did not answer within {} s", .0.as_secs_f64())]
    TimedOut(Duration),
    /// It answered a call, but not with a result.
    #[error("the server refused: {0}")]
    Refused(String),
    /// It could not be started or reached, or broke the protocol. The source is not kept, as it may hold secrets.
    #[error("the server failed: {0}")]
    Failed(String),
}

impl UpstreamError {
    /// The error with its hint, for the owner of the capability that was being used.
    pub fn for_owner(&self, capability_id: &str) -> UserError {
        let error = UserError::new(self.to_string());
        match self {
            Self::SignInRequired(_) => error.hint(advice(
                format!(
                    "run `braid mcp login {capability_id}`; if it takes a key instead, check that with `braid mcp secret`"
                ),
                "press \"Sign in\"; if it takes a key instead, check that under Secrets",
            )),
            Self::Failed(_) => error.hint(advice(
                format!("`braid capability show {capability_id}` has its command or URL"),
                "its command or URL is under Connect",
            )),
            Self::TimedOut(_) | Self::Refused(_) => error,
        }
    }
}

impl From<StoreError> for UpstreamError {
    fn from(error: StoreError) -> Self {
        Self::Failed(UserError::from(error).message)
    }
}

impl From<io::Error> for UpstreamError {
    fn from(error: io::Error) -> Self {
        Self::Failed(error.to_string())
    }
}

/// A server's demand for a sign-in, or for one with more scopes.
#[derive(Debug)]
pub struct SignInDemand {
    /// Its `WWW-Authenticate` header, if it sent one.
    pub challenge: Option<String>,
}

impl SignInDemand {
    /// The scopes that the server asks for, separated by spaces, if it says that the token has too few.
    pub fn missing_scopes(&self) -> Option<String> {
        // The parser needs a base URL, but only for a parameter that is not read here.
        let unused_base = Url::parse("https://localhost").ok()?;
        let parameters = WWWAuthenticateParams::parse(self.challenge.as_deref()?, &unused_base);
        if parameters.is_insufficient_scope() { parameters.scope } else { None }
    }
}

impl fmt::Display for SignInDemand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.missing_scopes() {
            Some(scopes) => write!(f, "the server wants a sign-in that grants {scopes}"),
            None => f.write_str("the server wants a sign-in"),
        }
    }
}
