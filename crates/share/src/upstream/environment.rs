//! The part of our environment that a shared command gets. The rest may hold the owner's secrets.

use std::env;
use std::ffi::OsString;

/// Where programs, and a skein's store, are to be found.
const BASICS: &[&str] = &[
    "PATH",
    "HOME",
    "USER",
    "LOGNAME",
    "LANG",
    "LC_ALL",
    "TZ",
    "TMPDIR",
    "SYSTEMROOT",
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

/// Which certificate authorities to trust, as each of the common runtimes and tools is told.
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

pub fn inherited() -> impl Iterator<Item = (&'static str, OsString)> {
    let names = [BASICS, PROXIES, AUTHORITIES].into_iter().flatten();
    names.filter_map(|&name| Some((name, env::var_os(name)?)))
}

/// The `user:password` of each proxy that has one. A command's errors often quote the proxy's URL.
pub fn proxy_credentials() -> impl Iterator<Item = String> {
    PROXIES.iter().filter_map(|name| {
        let url = env::var(name).ok()?;
        let after_scheme = url.split_once("://").map_or(url.as_str(), |(_, rest)| rest);
        let (credentials, _host) = after_scheme.rsplit_once('@')?;
        credentials.contains(':').then(|| credentials.to_owned())
    })
}
