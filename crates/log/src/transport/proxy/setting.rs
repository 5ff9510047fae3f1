//! Reads a [`Proxy`] from a variable's value: `[SCHEME://][USER[:PASSWORD]@]HOST[:PORT]`.
//!
//! The value may hold a password, so no message quotes it.

use std::fmt;

use percent_encoding::percent_decode_str;
use url::Url;

/// The port of a proxy whose setting has none, unless it is reached over TLS. It is curl's.
const DEFAULT_PORT: u16 = 1080;
const DEFAULT_TLS_PORT: u16 = 443;

/// A proxy. It is displayed with its address and its variable, and never with its credentials.
pub struct Proxy {
    /// The environment variable that names it.
    pub variable: &'static str,
    pub protocol: Protocol,
    /// As the setting has it, so an IPv6 address is in brackets.
    pub host: String,
    pub port: u16,
    pub credentials: Option<Credentials>,
}

/// How a proxy is asked for a tunnel.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Protocol {
    /// With HTTP's `CONNECT`.
    Http,
    /// The same, over TLS to the proxy.
    Https,
    Socks4(Resolver),
    Socks5(Resolver),
}

/// Who looks up the relay's name for a SOCKS proxy.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Resolver {
    ThisMachine,
    Proxy,
}

/// A user name and a password, with their percent escapes decoded. They need not be UTF-8.
pub struct Credentials {
    pub user: Vec<u8>,
    pub password: Vec<u8>,
}

/// A variable's value is not a proxy that braid can use.
#[derive(Debug, thiserror::Error)]
pub enum InvalidProxy {
    #[error("{0} names an unknown kind of proxy; start it with http://, https://, socks5h:// or socks5://")]
    UnknownScheme(&'static str),
    #[error(
        "{0} is not a proxy's URL; write it as http://HOST:PORT or http://USER:PASSWORD@HOST:PORT, \
         and percent-encode any of / ? # @ in the password"
    )]
    Malformed(&'static str),
}

impl Proxy {
    /// Reads the value of `variable`.
    pub fn parse(variable: &'static str, value: &str) -> Result<Self, InvalidProxy> {
        let (scheme, rest) = value.split_once("://").unwrap_or(("http", value));
        let protocol = Protocol::of_scheme(scheme).ok_or(InvalidProxy::UnknownScheme(variable))?;

        // The parser drops the port from `http://HOST:80`, which here differs from no port. Under a scheme that it
        // does not know, it keeps every port.
        let url = Url::parse(&format!("proxy://{rest}")).map_err(|_| InvalidProxy::Malformed(variable))?;
        let host = url.host_str().ok_or(InvalidProxy::Malformed(variable))?;

        // A bare `/` in a password ends the host early. The start of the password would then be shown as the port.
        if url[url::Position::BeforePath..].contains('@') {
            return Err(InvalidProxy::Malformed(variable));
        }

        let default_port = if protocol == Protocol::Https { DEFAULT_TLS_PORT } else { DEFAULT_PORT };
        let port = url.port().unwrap_or(default_port);
        Ok(Self { variable, protocol, host: host.to_owned(), port, credentials: Credentials::in_url(&url) })
    }
}

impl fmt::Display for Proxy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the proxy {}:{} ({})", self.host, self.port, self.variable)
    }
}

impl Protocol {
    fn of_scheme(scheme: &str) -> Option<Self> {
        match scheme.to_ascii_lowercase().as_str() {
            "http" => Some(Self::Http),
            "https" => Some(Self::Https),
            "socks" | "socks4" => Some(Self::Socks4(Resolver::ThisMachine)),
            "socks4a" => Some(Self::Socks4(Resolver::Proxy)),
            "socks5" => Some(Self::Socks5(Resolver::ThisMachine)),
            "socks5h" => Some(Self::Socks5(Resolver::Proxy)),
            _ => None,
        }
    }
}

impl Credentials {
    fn in_url(url: &Url) -> Option<Self> {
        if url.username().is_empty() && url.password().is_none() {
            return None;
        }
        let user = percent_decode_str(url.username()).collect();
        let password = percent_decode_str(url.password().unwrap_or_default()).collect();
        Some(Self { user, password })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_scheme_and_the_port_have_curls_defaults() {
        let cases = [
            ("proxy", Protocol::Http, "proxy:1080"),
            ("proxy:3128", Protocol::Http, "proxy:3128"),
            ("HTTP://proxy:80/", Protocol::Http, "proxy:80"),
            ("https://proxy", Protocol::Https, "proxy:443"),
            ("socks5h://alice:sesame@[fd00::1]", Protocol::Socks5(Resolver::Proxy), "[fd00::1]:1080"),
        ];
        for (value, protocol, address) in cases {
            let proxy = Proxy::parse("ALL_PROXY", value).unwrap();
            assert_eq!(proxy.protocol, protocol);
            assert_eq!(proxy.to_string(), format!("the proxy {address} (ALL_PROXY)"));
        }
    }

    #[test]
    fn credentials_are_decoded_to_bytes() {
        let credentials = Proxy::parse("ALL_PROXY", "corp%5Calice:p%40ss:%FF+@proxy").unwrap().credentials.unwrap();
        assert_eq!(credentials.user, b"corp\\alice");
        assert_eq!(credentials.password, b"p@ss:\xFF+");
    }

    #[test]
    fn a_value_with_no_clear_host_and_port_is_refused() {
        let bare_delimiters = ["alice:12/34@proxy", "alice:12?34@proxy", "alice:12#34@proxy", "alice:a://b@proxy"];
        for value in ["http://", ":3128", "proxy:99999", "my proxy", "alice:sesame@"].into_iter().chain(bare_delimiters)
        {
            assert!(Proxy::parse("ALL_PROXY", value).is_err(), "{value}");
        }
    }
}
