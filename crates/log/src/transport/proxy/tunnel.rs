//! Connects to a proxy, and asks it for a tunnel to a relay.

use std::io;
use std::sync::Arc;

use data_encoding::BASE64;
use hyper::client::conn::http1;
use hyper::header::{HOST, PROXY_AUTHORIZATION, USER_AGENT};
use hyper::{Request, StatusCode};
use hyper_util::rt::TokioIo;
use rustls::pki_types::ServerName;
use rustls::{ClientConfig, RootCertStore};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpStream, lookup_host};
use tokio_rustls::TlsConnector;
use tokio_socks::tcp::{Socks4Stream, Socks5Stream};

use super::setting::{Credentials, Protocol, Proxy, Resolver};
use crate::transport::certificates::explain_untrusted_issuer;
use crate::transport::relay_url::RelayUrl;

/// A connection that carries bytes both ways, whether it is TCP or a tunnel.
pub trait ByteStream: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> ByteStream for T {}

/// Why a proxy gave no tunnel. Each message follows words that name the proxy and its variable.
#[derive(Debug, thiserror::Error)]
pub enum TunnelError {
    #[error("the proxy cannot be reached: {0}; correct that variable, or add the relay's host to NO_PROXY")]
    Unreachable(#[source] io::Error),
    #[error("TLS with the proxy failed: {0}")]
    Tls(#[source] io::Error),
    #[error(
        "the proxy wants a user name and password that it accepts ({0}); \
         put USER:PASSWORD@, percent-encoded, before the host in that variable"
    )]
    NotAuthenticated(String),
    #[error("the proxy refused ({0}); have it allow the relay's host and port, or add the host to NO_PROXY")]
    Forbidden(String),
    #[error("the proxy did not reach the relay ({0}); check the relay's URL, and that the relay is running")]
    RelayUnreachable(String),
    #[error("the exchange with the proxy failed ({0}); check the scheme and port in that variable")]
    BadExchange(String),
    #[error("this machine cannot look up the relay's name: {0}; with socks5h:// or socks4a:// the proxy does that")]
    Lookup(#[source] io::Error),
}

/// Opens a TCP connection that sends small messages at once. An IPv6 `host` may be in brackets.
pub async fn connect_tcp(host: &str, port: u16) -> io::Result<TcpStream> {
    let stream = TcpStream::connect((without_brackets(host), port)).await?;
    stream.set_nodelay(true)?;
    Ok(stream)
}

/// Opens a connection to `relay` through `proxy`.
pub async fn open_tunnel(proxy: &Proxy, relay: &RelayUrl) -> Result<Box<dyn ByteStream>, TunnelError> {
    let stream = connect_tcp(&proxy.host, proxy.port).await.map_err(TunnelError::Unreachable)?;
    let credentials = proxy.credentials.as_ref();

    match proxy.protocol {
        Protocol::Http => http_tunnel(Box::new(stream), credentials, relay).await,
        Protocol::Https => {
            let stream = start_tls(stream, &proxy.host).await.map_err(TunnelError::Tls)?;
            http_tunnel(stream, credentials, relay).await
        }
        Protocol::Socks4(resolver) => {
            let host = socks_host(relay, resolver).await.map_err(TunnelError::Lookup)?;
            Ok(socks4_tunnel(stream, credentials, (&host, relay.port)).await?)
        }
        Protocol::Socks5(resolver) => {
            let host = socks_host(relay, resolver).await.map_err(TunnelError::Lookup)?;
            Ok(socks5_tunnel(stream, credentials, (&host, relay.port)).await?)
        }
    }
}

/// Starts TLS with a proxy. It is trusted by the same authorities as a relay is.
async fn start_tls(stream: TcpStream, host: &str) -> io::Result<Box<dyn ByteStream>> {
    let mut authorities = RootCertStore::empty();
    authorities.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    let builder = ClientConfig::builder_with_provider(braid_system::tls::provider());
    let builder = builder.with_safe_default_protocol_versions().map_err(io::Error::other)?;
    let config = builder.with_root_certificates(authorities).with_no_client_auth();

    let name = ServerName::try_from(without_brackets(host).to_owned()).map_err(io::Error::other)?;
    let connector = TlsConnector::from(Arc::new(config));
    let stream = connector.connect(name, stream).await.map_err(explain_untrusted_issuer)?;
    Ok(Box::new(stream))
}

/// Sends `CONNECT`. That is used for a `ws://` relay too, since few proxies pass on a request to upgrade.
async fn http_tunnel(
    stream: Box<dyn ByteStream>,
    credentials: Option<&Credentials>,
    relay: &RelayUrl,
) -> Result<Box<dyn ByteStream>, TunnelError> {
    let request = connect_request(credentials, relay).map_err(TunnelError::bad_exchange)?;

    let handshake = http1::Builder::new().title_case_headers(true).handshake(TokioIo::new(stream));
    let (mut sender, connection) = handshake.await.map_err(TunnelError::bad_exchange)?;
    // This task ends when it hands over the tunnel, or when the request is dropped.
    tokio::spawn(connection.with_upgrades());

    let response = sender.send_request(request).await.map_err(TunnelError::bad_exchange)?;
    if !response.status().is_success() {
        return Err(response.status().into());
    }
    let tunnel = hyper::upgrade::on(response).await.map_err(TunnelError::bad_exchange)?;
    Ok(Box::new(TokioIo::new(tunnel)))
}

fn connect_request(credentials: Option<&Credentials>, relay: &RelayUrl) -> hyper::http::Result<Request<String>> {
    let address = relay.address();
    let mut request = Request::connect(&address).header(HOST, &address).header(USER_AGENT, "braid");
    if let Some(Credentials { user, password }) = credentials {
        let joined = [user.as_slice(), password].join(&b':');
        request = request.header(PROXY_AUTHORIZATION, format!("Basic {}", BASE64.encode(&joined)));
    }
    request.body(String::new())
}

/// The relay's host as a SOCKS proxy is to be given it: its name, or an address that was looked up here.
async fn socks_host(relay: &RelayUrl, resolver: Resolver) -> io::Result<String> {
    let host = without_brackets(&relay.host);
    if resolver == Resolver::Proxy {
        return Ok(host.to_owned());
    }

    // IPv4 is preferred, since SOCKS 4 has nothing else, and it is not known whether the proxy can reach IPv6.
    let addresses = lookup_host((host, relay.port)).await?;
    let address = addresses.min_by_key(|address| address.is_ipv6()).ok_or(io::ErrorKind::NotFound)?;
    Ok(address.ip().to_string())
}

/// SOCKS 4 has a user name, but no password.
async fn socks4_tunnel(
    stream: TcpStream,
    credentials: Option<&Credentials>,
    target: (&str, u16),
) -> Result<Box<dyn ByteStream>, tokio_socks::Error> {
    let tunnel = match credentials {
        Some(Credentials { user, .. }) => {
            Socks4Stream::connect_with_userid_and_socket(stream, target, &String::from_utf8_lossy(user)).await?
        }
        None => Socks4Stream::connect_with_socket(stream, target).await?,
    };
    Ok(Box::new(tunnel.into_inner()))
}

async fn socks5_tunnel(
    stream: TcpStream,
    credentials: Option<&Credentials>,
    target: (&str, u16),
) -> Result<Box<dyn ByteStream>, tokio_socks::Error> {
    let tunnel = match credentials {
        Some(Credentials { user, password }) => {
            let user = String::from_utf8_lossy(user);
            let password = String::from_utf8_lossy(password);
            Socks5Stream::connect_with_password_and_socket(stream, target, &user, &password).await?
        }
        None => Socks5Stream::connect_with_socket(stream, target).await?,
    };
    Ok(Box::new(tunnel.into_inner()))
}

fn without_brackets(host: &str) -> &str {
    host.trim_matches(['[', ']'])
}

impl TunnelError {
    fn bad_exchange(cause: impl std::error::Error) -> Self {
        Self::BadExchange(cause.to_string())
    }
}

impl From<StatusCode> for TunnelError {
    fn from(status: StatusCode) -> Self {
        let answer = format!("HTTP {status}");
        match status {
            // Some proxies answer a wrong password with 401.
            StatusCode::PROXY_AUTHENTICATION_REQUIRED | StatusCode::UNAUTHORIZED => Self::NotAuthenticated(answer),
            _ if status.is_server_error() => Self::RelayUnreachable(answer),
            _ => Self::Forbidden(answer),
        }
    }
}

impl From<tokio_socks::Error> for TunnelError {
    fn from(error: tokio_socks::Error) -> Self {
        use tokio_socks::Error as Socks;

        let answer = format!("SOCKS: {error}");
        match error {
            Socks::NoAcceptableAuthMethods
            | Socks::AuthorizationRequired
            | Socks::PasswordAuthFailure(_)
            | Socks::InvalidAuthValues(_)
            | Socks::InvalidUserIdAuthFailure => Self::NotAuthenticated(answer),
            Socks::ConnectionNotAllowedByRuleset => Self::Forbidden(answer),
            Socks::GeneralSocksServerFailure
            | Socks::NetworkUnreachable
            | Socks::HostUnreachable
            | Socks::ConnectionRefused
            | Socks::TtlExpired => Self::RelayUnreachable(answer),
            _ => Self::BadExchange(answer),
        }
    }
}
