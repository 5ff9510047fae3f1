//! Reads a `postgres://` URL, with the TLS parameters of libpq that the driver does not know.
//!
//! They mean what they mean to libpq, but for one thing: where libpq would check no certificate, because it
//! was given no authority, braid checks it against the system's.

use std::collections::HashMap;
use std::error::Error as _;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use braid_base::error::{Result, UserError};
use percent_encoding::percent_decode_str;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_postgres::Config;
use tokio_postgres::config::{SslMode, SslNegotiation};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::postgres_verifier::Verifier;

const TLS_PARAMETERS: [&str; 4] = ["sslmode", "sslrootcert", "sslcert", "sslkey"];
/// The value of `sslrootcert` that names no file.
const SYSTEM: &str = "system";

pub fn is_url(database: &str) -> bool {
    database.starts_with("postgres://") || database.starts_with("postgresql://")
}

pub fn has_password(database: &str) -> bool {
    let config = split(database).and_then(|(rest, _)| driver_config(&rest));
    is_url(database) && config.is_ok_and(|config| config.get_password().is_some())
}

/// The URL may hold a password, so no error quotes it.
pub fn parse(url: &str) -> Result<(Config, MakeRustlsConnect)> {
    let (rest, parameters) = split(url)?;
    let parameter = |name: &str| parameters.get(name).map(String::as_str).filter(|value| !value.is_empty());
    let mut config = driver_config(&rest)?;

    let root = parameter("sslrootcert");
    let mode = parameter("sslmode").unwrap_or(if root == Some(SYSTEM) { "verify-full" } else { "prefer" });
    config.ssl_mode(match mode {
        "disable" => SslMode::Disable,
        // libpq's `allow` tries the same two ways as `prefer`, in the other order.
        "allow" | "prefer" => SslMode::Prefer,
        "require" | "verify-ca" | "verify-full" => SslMode::Require,
        _ => {
            return Err(UserError::new("the database's URL has an unknown sslmode")
                .hint("give disable, allow, prefer, require, verify-ca or verify-full"));
        }
    });
    if root == Some(SYSTEM) && mode != "verify-full" {
        return Err(UserError::new("sslrootcert=system needs sslmode=verify-full"));
    }

    let root_file = match root {
        Some(SYSTEM) => None,
        Some(_) if mode == "disable" => None,
        Some(file) => Some(PathBuf::from(file)),
        None if mode.starts_with("verify-") => default_root_file(),
        None => None,
    };
    let verifier = match root_file {
        Some(file) => Verifier::new(certificates("sslrootcert", &file)?, mode == "verify-full"),
        // Anyone can get a certificate from a public authority, so only the name on it proves anything.
        None => Verifier::new(rustls_native_certs::load_native_certs().certs, true),
    };

    let unusable =
        |error: rustls::Error| UserError::new(format!("the database's TLS settings cannot be used: {error}"));
    let builder = rustls::ClientConfig::builder_with_provider(braid_system::tls::provider());
    let builder = builder.with_safe_default_protocol_versions().map_err(unusable)?;
    let builder = builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier));
    let mut tls = match (parameter("sslcert"), parameter("sslkey")) {
        (None, None) => builder.with_no_client_auth(),
        (Some(certificate), Some(key)) => {
            let chain = certificates("sslcert", Path::new(certificate))?;
            let key = PrivateKeyDer::from_pem_file(key).map_err(|why| unreadable("sslkey", Path::new(key), why))?;
            builder.with_client_auth_cert(chain, key).map_err(unusable)?
        }
        _ => return Err(UserError::new("the database's URL must have both sslcert and sslkey, or neither")),
    };
    // A server that is greeted with TLS at once wants to be told what is inside it.
    if config.get_ssl_negotiation() == SslNegotiation::Direct {
        tls.alpn_protocols = vec![b"postgresql".to_vec()];
    }
    Ok((config, MakeRustlsConnect::new(tls)))
}

/// Takes the TLS parameters out of a URL. A general URL parser would refuse one that has several hosts.
fn split(url: &str) -> Result<(String, HashMap<String, String>)> {
    // A password may have a `?` in it, so the query is looked for after that, as the driver does.
    let hosts_start = url.find('@').unwrap_or(0);
    let query_start = url[hosts_start..].find('?').map_or(url.len(), |offset| hosts_start + offset);
    let (base, query) = url.split_at(query_start);

    let mut taken = HashMap::new();
    let mut kept = Vec::new();
    for pair in query.trim_start_matches('?').split('&').filter(|pair| !pair.is_empty()) {
        match pair.split_once('=') {
            Some((name, value)) if TLS_PARAMETERS.contains(&name) => {
                let value = percent_decode_str(value).decode_utf8();
                let value = value.map_err(|_| UserError::new(format!("{name} in the database's URL is not UTF-8")))?;
                taken.insert(name.to_owned(), value.into_owned());
            }
            _ => kept.push(pair),
        }
    }
    Ok((format!("{base}?{}", kept.join("&")), taken))
}

fn driver_config(url: &str) -> Result<Config> {
    url.parse().map_err(|error: tokio_postgres::Error| {
        // The cause names the parameter at fault, and never its value.
        let cause = error.source().map(|cause| format!(": {cause}")).unwrap_or_default();
        UserError::new(format!("the database's URL cannot be read{cause}"))
    })
}

/// Where libpq looks when the URL names no authority.
fn default_root_file() -> Option<PathBuf> {
    match std::env::var_os("PGSSLROOTCERT").filter(|file| !file.is_empty()) {
        Some(file) if file == SYSTEM => None,
        Some(file) => Some(file.into()),
        None => Some(std::env::home_dir()?.join(".postgresql/root.crt")).filter(|file| file.exists()),
    }
}

fn certificates(parameter: &str, file: &Path) -> Result<Vec<CertificateDer<'static>>> {
    let found = CertificateDer::pem_file_iter(file).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    match found {
        Ok(certificates) if certificates.is_empty() => Err(unreadable(parameter, file, "it has no PEM certificate")),
        Ok(certificates) => Ok(certificates),
        Err(why) => Err(unreadable(parameter, file, why)),
    }
}

fn unreadable(parameter: &str, file: &Path, why: impl std::fmt::Display) -> UserError {
    UserError::new(format!("cannot read the database's {parameter}, {}: {why}", file.display()))
}
