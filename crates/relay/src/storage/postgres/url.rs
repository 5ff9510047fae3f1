//! Reads a `postgres://` URL, with the TLS parameters of libpq that the driver does not know.
//!
//! libpq is PostgreSQL's own client library, and the parameters mean the same here, with one difference. When libpq is
//! given no certificate authority, it does not check the server's certificate. braid then checks it against the
//! system's authorities.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use braid_system::platform::UserFolders;
use percent_encoding::percent_decode_str;
use rustls::ClientConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_postgres::Config;
use tokio_postgres::config::{self, SslNegotiation};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::url_error::UrlError;
use super::verifier::{NameCheck, Verifier};

/// The value of `sslrootcert` that means the system's authorities, and not a file.
const SYSTEM_ROOTS: &str = "system";

/// Whether the database is named by a PostgreSQL URL.
pub(crate) fn is_url(database: &str) -> bool {
    database.starts_with("postgres://") || database.starts_with("postgresql://")
}

/// Whether the URL can be read, and has a password in it.
pub(crate) fn has_password(url: &str) -> bool {
    match parse_url(url) {
        Ok((config, _tls_parameters)) => config.get_password().is_some(),
        Err(_) => false,
    }
}

/// All that it takes to connect to the database.
pub(super) struct ConnectionSettings {
    pub(super) config: Config,
    pub(super) tls: MakeRustlsConnect,
}

impl ConnectionSettings {
    /// Reads the URL, and the certificates and keys that it names.
    pub(super) fn from_url(url: &str) -> Result<Self, UrlError> {
        let (mut config, parameters) = parse_url(url)?;
        let mode = parameters.ssl_mode()?;
        config.ssl_mode(mode.for_driver());

        let mut tls = parameters.client_config(mode)?;
        // With `sslnegotiation=direct` the connection starts with TLS, and the server then requires ALPN to name the
        // protocol.
        if config.get_ssl_negotiation() == SslNegotiation::Direct {
            tls.alpn_protocols = vec![b"postgresql".to_vec()];
        }
        Ok(Self { config, tls: MakeRustlsConnect::new(tls) })
    }
}

/// Takes the TLS parameters out of a URL, and has the driver parse the rest.
///
/// The URL is cut up by hand, because a general parser would refuse one that has several hosts.
fn parse_url(url: &str) -> Result<(Config, TlsParameters), UrlError> {
    // A password may have a `?` in it, so the query is looked for after the password, as the driver does.
    let hosts_start = url.find('@').unwrap_or(0);
    let query_start = url[hosts_start..].find('?').map_or(url.len(), |offset| hosts_start + offset);
    let (before_query, query) = url.split_at(query_start);

    let mut tls_parameters = TlsParameters::default();
    let mut other_pairs = Vec::new();
    for pair in query.trim_start_matches('?').split('&') {
        if let Some((name, encoded_value)) = pair.split_once('=')
            && let Some(parameter) = tls_parameters.by_name(name)
        {
            *parameter = decode_value(name, encoded_value)?;
        } else if !pair.is_empty() {
            other_pairs.push(pair);
        }
    }

    let url_for_driver = format!("{before_query}?{}", other_pairs.join("&"));
    let config = url_for_driver.parse().map_err(UrlError::Malformed)?;
    Ok((config, tls_parameters))
}

/// Percent-decodes the value of the parameter `name`. An empty value counts as none.
fn decode_value(name: &str, encoded: &str) -> Result<Option<String>, UrlError> {
    let Ok(value) = percent_decode_str(encoded).decode_utf8() else {
        return Err(UrlError::NotUtf8(name.to_owned()));
    };
    if value.is_empty() { Ok(None) } else { Ok(Some(value.into_owned())) }
}

/// The values of libpq's `sslmode`.
#[derive(Clone, Copy, PartialEq)]
enum SslMode {
    Disable,
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

impl SslMode {
    fn parse(text: &str) -> Result<Self, UrlError> {
        match text {
            "disable" => Ok(Self::Disable),
            // libpq's `allow` tries the same two ways as `prefer`, in the other order.
            "allow" | "prefer" => Ok(Self::Prefer),
            "require" => Ok(Self::Require),
            "verify-ca" => Ok(Self::VerifyCa),
            "verify-full" => Ok(Self::VerifyFull),
            _ => Err(UrlError::UnknownSslMode),
        }
    }

    /// The mode to give the driver, which decides only whether to use TLS. The [`Verifier`] checks the certificate.
    fn for_driver(self) -> config::SslMode {
        match self {
            Self::Disable => config::SslMode::Disable,
            Self::Prefer => config::SslMode::Prefer,
            Self::Require | Self::VerifyCa | Self::VerifyFull => config::SslMode::Require,
        }
    }
}

/// A URL's TLS parameters, under libpq's names.
#[derive(Default)]
struct TlsParameters {
    sslmode: Option<String>,
    /// The file of the authorities to trust, or [`SYSTEM_ROOTS`].
    sslrootcert: Option<String>,
    /// The file of the certificate that the relay shows to the server.
    sslcert: Option<String>,
    /// The file of that certificate's key.
    sslkey: Option<String>,
}

impl TlsParameters {
    /// Where the parameter of this name is kept, or `None` if it is not about TLS.
    fn by_name(&mut self, name: &str) -> Option<&mut Option<String>> {
        match name {
            "sslmode" => Some(&mut self.sslmode),
            "sslrootcert" => Some(&mut self.sslrootcert),
            "sslcert" => Some(&mut self.sslcert),
            "sslkey" => Some(&mut self.sslkey),
            _ => None,
        }
    }

    /// The URL's `sslmode`, or the default. As in libpq, `sslrootcert=system` implies `verify-full`, and allows no
    /// other.
    fn ssl_mode(&self) -> Result<SslMode, UrlError> {
        let uses_system_roots = self.sslrootcert.as_deref() == Some(SYSTEM_ROOTS);
        let mode = match &self.sslmode {
            Some(text) => SslMode::parse(text)?,
            None if uses_system_roots => SslMode::VerifyFull,
            None => SslMode::Prefer,
        };
        if uses_system_roots && mode != SslMode::VerifyFull {
            return Err(UrlError::SystemRootsWithoutNameCheck);
        }
        Ok(mode)
    }

    /// The TLS client's settings: how it checks the server, and the certificate that it shows if it has one.
    fn client_config(&self, mode: SslMode) -> Result<ClientConfig, UrlError> {
        let verifier = Arc::new(self.verifier(mode)?);
        let builder = ClientConfig::builder_with_provider(braid_system::tls::provider())
            .with_safe_default_protocol_versions()?
            .dangerous()
            .with_custom_certificate_verifier(verifier);

        match (&self.sslcert, &self.sslkey) {
            (None, None) => Ok(builder.with_no_client_auth()),
            (Some(certificate_file), Some(key_file)) => {
                let chain = read_certificates("sslcert", Path::new(certificate_file))?;
                let key = PrivateKeyDer::from_pem_file(key_file)
                    .map_err(|error| unreadable_file("sslkey", Path::new(key_file), error))?;
                Ok(builder.with_client_auth_cert(chain, key)?)
            }
            _ => Err(UrlError::IncompleteClientIdentity),
        }
    }

    /// Chooses which authorities to trust, and whether the server's certificate must name the host.
    fn verifier(&self, mode: SslMode) -> Result<Verifier, UrlError> {
        let Some(file) = self.authorities_file(mode) else {
            // Anyone can get a certificate from a public authority, so only the name on it proves anything.
            return Ok(Verifier::new(rustls_native_certs::load_native_certs().certs, NameCheck::Required));
        };
        let name_check = if mode == SslMode::VerifyFull { NameCheck::Required } else { NameCheck::Skipped };
        Ok(Verifier::new(read_certificates("sslrootcert", &file)?, name_check))
    }

    /// The file of the authorities to trust, or `None` for the system's.
    fn authorities_file(&self, mode: SslMode) -> Option<PathBuf> {
        match (self.sslrootcert.as_deref(), mode) {
            (Some(SYSTEM_ROOTS), _) | (_, SslMode::Disable) => None,
            (Some(file), _) => Some(PathBuf::from(file)),
            (None, SslMode::VerifyCa | SslMode::VerifyFull) => default_authorities_file(),
            (None, SslMode::Prefer | SslMode::Require) => None,
        }
    }
}

/// Where libpq looks for authorities when the URL names none.
fn default_authorities_file() -> Option<PathBuf> {
    let variable = std::env::var_os("PGSSLROOTCERT").unwrap_or_default();
    if variable == SYSTEM_ROOTS {
        return None;
    }
    if !variable.is_empty() {
        return Some(variable.into());
    }
    let file = UserFolders::find()?.postgres.join("root.crt");
    file.exists().then_some(file)
}

/// Reads the certificates in the PEM file that a parameter names. There must be at least one.
fn read_certificates(parameter: &'static str, file: &Path) -> Result<Vec<CertificateDer<'static>>, UrlError> {
    let sections = CertificateDer::pem_file_iter(file).map_err(|error| unreadable_file(parameter, file, error))?;
    let mut certificates = Vec::new();
    for section in sections {
        certificates.push(section.map_err(|error| unreadable_file(parameter, file, error))?);
    }

    if certificates.is_empty() {
        return Err(unreadable_file(parameter, file, "it has no PEM certificate"));
    }
    Ok(certificates)
}

fn unreadable_file(parameter: &'static str, file: &Path, cause: impl Into<Box<dyn Error + Send + Sync>>) -> UrlError {
    UrlError::UnreadableFile { parameter, file: file.to_owned(), source: cause.into() }
}
