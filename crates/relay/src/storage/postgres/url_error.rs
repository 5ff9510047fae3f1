//! What can be wrong with a `postgres://` URL. The URL may hold a password, so no message quotes it.

use std::error::Error;
use std::path::PathBuf;

/// Why a `postgres://` URL cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum UrlError {
    /// The driver cannot parse it.
    #[error("the database's URL cannot be read{}", cause_after_colon(.0))]
    Malformed(#[source] tokio_postgres::Error),
    /// The value of this parameter is not text.
    #[error("{0} in the database's URL is not UTF-8")]
    NotUtf8(String),
    /// Its `sslmode` is none of libpq's.
    #[error("the database's URL has an unknown sslmode")]
    UnknownSslMode,
    /// It asks for the system's authorities, but not for the check of the name that makes them of any use.
    #[error("sslrootcert=system needs sslmode=verify-full")]
    SystemRootsWithoutNameCheck,
    /// It has a client certificate without its key, or the other way round.
    #[error("the database's URL must have both sslcert and sslkey, or neither")]
    IncompleteClientIdentity,
    /// A file that it names cannot be read.
    #[error("cannot read the database's {parameter}, {}: {source}", file.display())]
    UnreadableFile {
        /// The parameter that names the file.
        parameter: &'static str,
        /// The file.
        file: PathBuf,
        /// What is wrong with it.
        source: Box<dyn Error + Send + Sync>,
    },
    /// The TLS library refuses the settings.
    #[error("the database's TLS settings cannot be used: {0}")]
    UnusableTls(#[from] rustls::Error),
}

impl UrlError {
    pub(crate) fn hint(&self) -> Option<&'static str> {
        match self {
            Self::UnknownSslMode => Some("give disable, allow, prefer, require, verify-ca or verify-full"),
            _ => None,
        }
    }
}

/// A colon and the cause of the driver's error, or nothing if it has none. The cause is safe to show: it names the
/// parameter that is at fault, and never its value.
fn cause_after_colon(error: &tokio_postgres::Error) -> String {
    match error.source() {
        Some(cause) => format!(": {cause}"),
        None => String::new(),
    }
}
