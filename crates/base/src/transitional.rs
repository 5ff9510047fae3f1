//! Blanket conversions that the other crates' typed errors are replacing.

use tokio_tungstenite::tungstenite::{self, http::StatusCode};

use crate::error::{FailureKind, UserError};

impl From<rusqlite::Error> for UserError {
    fn from(error: rusqlite::Error) -> Self {
        Self { kind: FailureKind::Store, ..Self::new(format!("the store is damaged: {error}")) }
    }
}

impl From<tungstenite::Error> for UserError {
    fn from(error: tungstenite::Error) -> Self {
        Self::new(match error {
            tungstenite::Error::Http(response) => match response.status() {
                StatusCode::UNAUTHORIZED => {
                    "the relay token is wrong or missing (BRAID_RELAY_TOKEN, or relay_token)".into()
                }
                status => format!("it answered HTTP {status}"),
            },
            tungstenite::Error::Io(error) => error.to_string(),
            error => error.to_string(),
        })
    }
}

impl From<loro::LoroError> for UserError {
    fn from(error: loro::LoroError) -> Self {
        Self::new(format!("a strand's document cannot be read: {error}"))
    }
}

impl From<loro::LoroEncodeError> for UserError {
    fn from(error: loro::LoroEncodeError) -> Self {
        Self::new(format!("a strand's document cannot be encoded: {error}"))
    }
}
