//! Decides from the environment whether a relay is reached directly, or through which proxy.

use std::net::IpAddr;

use ipnet::IpNet;
use url::Host;

use super::setting::{InvalidProxy, Proxy};
use crate::transport::relay_url::RelayUrl;

/// The variables that can name the proxy for a `wss://` relay. The first that is set counts.
const VARIABLES_FOR_TLS: [&str; 4] = ["https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"];
/// The same for a `ws://` relay.
const VARIABLES_FOR_PLAIN: [&str; 4] = ["http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"];

/// The proxy for this relay, or `None` to connect directly. `variable` gives an environment variable's value.
pub fn choose_proxy(
    relay: &RelayUrl,
    variable: impl Fn(&str) -> Option<String>,
) -> Result<Option<Proxy>, InvalidProxy> {
    let destination = Destination::of(relay);
    let exceptions = variable("no_proxy").or_else(|| variable("NO_PROXY")).unwrap_or_default();
    if destination.is_this_machine() || destination.is_in_list(&exceptions) {
        return Ok(None);
    }

    // A web server gives a CGI program the request's `Proxy` header as HTTP_PROXY, so there a stranger can set it.
    let is_cgi = variable("REQUEST_METHOD").is_some();
    let names = if relay.uses_tls() { VARIABLES_FOR_TLS } else { VARIABLES_FOR_PLAIN };
    for name in names {
        if is_cgi && name == "HTTP_PROXY" {
            continue;
        }
        if let Some(value) = variable(name) {
            return Proxy::parse(name, &value).map(Some);
        }
    }
    Ok(None)
}

/// A relay's host, in the form in which it is compared. A name is never looked up, since only the proxy may know it.
enum Destination {
    Address(IpAddr),
    /// In lower case, with no final dot.
    Name(String),
}

impl Destination {
    fn of(relay: &RelayUrl) -> Self {
        match Host::parse(&relay.host) {
            Ok(Host::Ipv4(address)) => Self::Address(address.into()),
            Ok(Host::Ipv6(address)) => Self::Address(address.to_canonical()),
            Ok(Host::Domain(_)) | Err(_) => Self::Name(plain_name(&relay.host)),
        }
    }

    /// Whether it is loopback, which to a proxy would mean the proxy's own machine. The unspecified address counts,
    /// since a relay that listens on every address prints that as its URL.
    fn is_this_machine(&self) -> bool {
        match self {
            Self::Address(address) => address.is_loopback() || address.is_unspecified(),
            Self::Name(name) => is_in_domain(name, "localhost"),
        }
    }

    /// Whether a value of `NO_PROXY` covers it.
    fn is_in_list(&self, list: &str) -> bool {
        list == "*" || list.split([',', ' ', '\t']).any(|entry| self.matches(entry))
    }

    fn matches(&self, entry: &str) -> bool {
        match self {
            Self::Name(name) => is_in_domain(name, &plain_name(entry)),
            Self::Address(address) => match entry.parse::<IpNet>() {
                Ok(network) => network.contains(address),
                Err(_) => entry.parse() == Ok(*address),
            },
        }
    }
}

/// A host name in lower case, with no dot at either end.
fn plain_name(name: &str) -> String {
    name.trim_matches('.').to_ascii_lowercase()
}

/// Whether `name` is `domain`, or is under it.
fn is_in_domain(name: &str, domain: &str) -> bool {
    name.strip_suffix(domain).is_some_and(|start| start.is_empty() || start.ends_with('.'))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The name of the variable whose proxy is chosen for `url`.
    fn chosen(url: &str, variables: &[(&str, &str)]) -> Option<&'static str> {
        let variable = |name: &str| variables.iter().find(|(key, _)| *key == name).map(|(_, value)| value.to_string());
        let proxy = choose_proxy(&RelayUrl::parse(url).unwrap(), variable).unwrap();
        proxy.map(|proxy| proxy.variable)
    }

    fn is_direct(url: &str, no_proxy: &str) -> bool {
        chosen(url, &[("ALL_PROXY", "proxy"), ("NO_PROXY", no_proxy)]).is_none()
    }

    #[test]
    fn this_machine_is_reached_directly_however_it_is_written() {
        let names = ["localhost", "LocalHost.", "relay.localhost"];
        let addresses = ["127.0.0.1", "127.8.9.10", "127.1", "0.0.0.0", "[::1]", "[::ffff:127.0.0.1]"];
        for host in names.into_iter().chain(addresses) {
            assert!(is_direct(&format!("ws://{host}:7733"), ""), "{host}");
        }
        for host in ["notlocalhost", "localhost.example", "127.0.0.1.example", "128.0.0.1"] {
            assert!(!is_direct(&format!("ws://{host}:7733"), ""), "{host}");
        }
    }

    #[test]
    fn an_address_is_excepted_by_itself_or_by_its_network() {
        for list in ["*", "10.1.2.3", "a, 10.0.0.0/8", "10.1.2.9/24"] {
            assert!(is_direct("ws://10.1.2.3", list), "{list}");
        }
        for list in ["10.2.0.0/16", "2.3", "10.1.2.3:80", "10.1.2.3/99", "::/0"] {
            assert!(!is_direct("ws://10.1.2.3", list), "{list}");
        }
        assert!(is_direct("ws://[fd00::1]", "fd00:0::1"));
        assert!(is_direct("ws://[fd00::1]", "fd00::/8"));
        assert!(!is_direct("ws://[fd00::1]", "fe00::/8"));
    }

    #[test]
    fn a_final_dot_in_the_relays_name_makes_no_difference() {
        assert!(is_direct("ws://relay.example.", "relay.example"));
        assert!(!is_direct("ws://relay.example.", ",.,"));
    }

    #[test]
    fn a_cgi_program_ignores_the_one_variable_that_a_request_can_set() {
        let in_cgi = |name| chosen("ws://relay.example", &[(name, "proxy"), ("REQUEST_METHOD", "GET")]);
        assert_eq!(in_cgi("HTTP_PROXY"), None);
        assert_eq!(in_cgi("http_proxy"), Some("http_proxy"));
    }
}
