//! The ways in which a sign-in fails, and what the owner is told to do about each.

use std::io;
use std::path::Path;

use braid_base::advice::advice;
use braid_base::error::UserError;
use rmcp::transport::auth::AuthError;

use crate::model::server::Server;
use crate::services::upstream::redactor::Redactor;
use crate::store::{StoreError, TransactionError};

/// Why a sign-in gave no tokens. An error from rmcp is kept only as redacted text, since it may hold secrets.
#[derive(Debug, thiserror::Error)]
pub(crate) enum LoginError {
    #[error("this server is a command, and only a URL has a sign-in")]
    NotRemote,
    #[error("cannot listen: {0}")]
    CannotListen(#[source] io::Error),
    #[error("cannot sign in: {0}")]
    RegistrationFailed(String),
    #[error("cannot sign in: {0}")]
    PkceUnsupported(String),
    /// Any other failure of OAuth.
    #[error("cannot sign in: {0}")]
    OAuth(String),
    #[error("nobody signed in within ten minutes")]
    NobodySignedIn,
    #[error("cannot sign in: the answer does not name the issuer that was asked")]
    WrongIssuer,
    #[error("the sign-in was turned down: {code}")]
    TurnedDown { code: String },
    #[error("the server was removed during the sign-in")]
    ServerRemoved,
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl LoginError {
    /// Converts one of rmcp's errors, and takes the server's secrets out of its text.
    pub fn from_oauth(error: &AuthError, server: &Server) -> Self {
        let text = Redactor::for_server(server).redact_text(&error.to_string());
        match error {
            AuthError::RegistrationFailed(_) => Self::RegistrationFailed(text),
            AuthError::PkceUnsupported => Self::PkceUnsupported(text),
            _ => Self::OAuth(text),
        }
    }
}

impl From<LoginError> for UserError {
    fn from(error: LoginError) -> Self {
        let failure = Self::new(error.to_string());
        match error {
            LoginError::Store(error) => error.into(),
            LoginError::NotRemote => failure
                .hint(advice("give it what it needs with `braid mcp secret`", "give it what it needs under Secrets")),
            LoginError::RegistrationFailed(_) => failure.hint(advice(
                "register a client yourself, and run `braid mcp login` with --client-id and --port",
                "it needs a client that you register yourself, which only `braid mcp login` at a shell can use",
            )),
            LoginError::PkceUnsupported(_) => failure.hint(format!(
                "its metadata must list S256 in code_challenge_methods_supported; if it also takes a key, {}",
                advice("use `braid mcp secret`", "give that under Secrets")
            )),
            _ => failure,
        }
    }
}

impl TransactionError for LoginError {
    fn in_folder(self, folder: &Path) -> Self {
        match self {
            Self::Store(error) => Self::Store(error.in_folder(folder)),
            other => other,
        }
    }
}
