//! The part of our environment that a shared command gets. The rest may hold the owner's secrets.

use std::env;
use std::ffi::OsString;

use braid_system::platform::SYSTEM_VARIABLES;

/// Who the user is, their locale, and where programs and a skein's store are found.
const BASICS: &[&str] = &[
    "PATH",
    "HOME",
    "USER",
    "LOGNAME",
    "LANG",
    "LC_ALL",
    "TZ",
    "TMPDIR",
    "XDG_CACHE_HOME",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "XDG_STATE_HOME",
    "BRAID_DATA_DIR",
];

/// How to get out of the local network. Programs disagree on the letter case, so both are here.
const PROXIES: &[&str] = &[
    "HTTP_PROXY",
    "http_proxy",
    "HTTPS_PROXY",
    "https_proxy",
    "ALL_PROXY",
    "all_proxy",
    "NO_PROXY",
    "no_proxy",
    "NODE_USE_ENV_PROXY",
];

/// Which certificate authorities to trust, in the variables that the common runtimes and tools read.
const AUTHORITIES: &[&str] = &[
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "NODE_EXTRA_CA_CERTS",
    "NODE_USE_SYSTEM_CA",
    "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
    "GIT_SSL_CAINFO",
    "AWS_CA_BUNDLE",
    "PIP_CERT",
    "UV_NATIVE_TLS",
    "DENO_CERT",
];

/// The name and value of each variable that a command may see, if it is set.
pub fn inherited_variables() -> Vec<(&'static str, OsString)> {
    let mut variables = Vec::new();
    for name in [BASICS, SYSTEM_VARIABLES, PROXIES, AUTHORITIES].concat() {
        if let Some(value) = env::var_os(name) {
            variables.push((name, value));
        }
    }
    variables
}

/// The `user:password` of each proxy that has one. A command's errors often quote the proxy's URL.
pub fn proxy_credentials() -> impl Iterator<Item = String> {
    let urls = PROXIES.iter().filter_map(|name| env::var(name).ok());
    urls.filter_map(|url| credentials_in(&url))
}

/// The `user:password` in a URL, which need not have a scheme.
fn credentials_in(url: &str) -> Option<String> {
    let after_scheme = match url.split_once("://") {
        Some((_scheme, rest)) => rest,
        None => url,
    };
    let (credentials, _host) = after_scheme.rsplit_once('@')?;
    let has_password = credentials.contains(':');
    has_password.then(|| credentials.to_owned())
}
