//! [`Guard`], which decides who is let in, and sets the headers that limit what a page may do.
//!
//! Each of its three checks keeps out someone different:
//!
//! | Check | Keeps out |
//! |---|---|
//! | The token | Other users of the machine |
//! | `Host` | A site whose name has been pointed at loopback |
//! | `Origin` | Pages on other ports, whose requests a browser would send with the cookie |

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use axum::extract::{Query, Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use braid_system::http::{Endpoints, Ticket, is_same_secret};
use data_encoding::HEXLOWER;

use super::fields::Fields;

const TOKEN_BYTES: usize = 24;

/// Every response has these, so that a page loads nothing from elsewhere, and no other site can embed it.
const SECURITY_HEADERS: [(&str, &str); 5] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
         form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    ("cross-origin-resource-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "same-origin"),
    ("cache-control", "no-store"),
];

/// The two URLs that let a browser in. Opening either one sets the same cookie.
pub(crate) struct SignInUrls {
    /// To show to the user. It has the token, and works for as long as the server runs.
    pub with_token: String,
    /// To start a browser with. It has only a [`Ticket`], since other users can read a command line.
    pub with_ticket: String,
}

/// The address and the secrets of one run of the server.
pub(super) struct Guard {
    address: SocketAddr,
    token: String,
    ticket: Ticket,
}

/// What to do with a request.
enum Verdict {
    /// Its `Host` or its `Origin` is not this server's.
    FromAnotherSite,
    /// Its URL has the token or the ticket. It gets the cookie, and is sent to the same URL without them.
    SignIn { url_without_secrets: String },
    /// It has the cookie.
    SignedIn,
    /// It has neither the token, the ticket nor the cookie.
    NotSignedIn,
}

/// Middleware that passes on only the requests of a browser that has signed in.
pub(super) async fn check_request(State(guard): State<Arc<Guard>>, request: Request, next: Next) -> Response {
    let mut response = match guard.verdict_on(&request) {
        Verdict::FromAnotherSite => (StatusCode::FORBIDDEN, "This request came from another site.\n").into_response(),
        Verdict::SignIn { url_without_secrets } => {
            ([(header::SET_COOKIE, guard.cookie())], redirect_within_site(&url_without_secrets)).into_response()
        }
        Verdict::SignedIn => next.run(request).await,
        Verdict::NotSignedIn => {
            (StatusCode::UNAUTHORIZED, "Open the whole address that `braid ui` printed.\n").into_response()
        }
    };

    for (name, value) in SECURITY_HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

/// Redirects to `path`, or to the home page if a browser would take `path` for the address of another site.
pub(super) fn redirect_within_site(path: &str) -> Redirect {
    let names_a_host = path.starts_with("//") || path.starts_with("/\\");
    if path.starts_with('/') && !names_a_host { Redirect::to(path) } else { Redirect::to("/") }
}

impl Guard {
    /// Makes a new token and a new ticket, for a server that listens on `address`.
    pub(super) fn new(address: SocketAddr) -> Self {
        let token = HEXLOWER.encode(&rand::random::<[u8; TOKEN_BYTES]>());
        Self { address, token, ticket: Ticket::issue() }
    }

    /// The URLs that let a browser in.
    pub(super) fn sign_in_urls(&self) -> SignInUrls {
        let host = if self.address.ip().is_unspecified() {
            format!("localhost:{}", self.address.port())
        } else {
            self.address.to_string()
        };
        SignInUrls {
            with_token: format!("http://{host}/?token={}", self.token),
            with_ticket: format!("http://{host}/?ticket={}", self.ticket.secret()),
        }
    }

    /// Decides what to do with a request. If it signs in with the ticket, the ticket is used up.
    fn verdict_on(&self, request: &Request) -> Verdict {
        if !self.is_from_own_site(request.headers()) {
            return Verdict::FromAnotherSite;
        }

        let Query(mut query) = Query::<Fields>::try_from_uri(request.uri()).unwrap_or_default();
        let token = query.remove("token");
        let ticket = query.remove("ticket");
        let signs_in = self.is_token(&token) || self.redeem_ticket(&ticket, request);
        if signs_in {
            return Verdict::SignIn { url_without_secrets: query.to_url(request.uri().path()) };
        }

        if self.has_cookie(request.headers()) { Verdict::SignedIn } else { Verdict::NotSignedIn }
    }

    /// Whether `Host` names this server, and any `Origin` is that same host and port.
    fn is_from_own_site(&self, headers: &HeaderMap) -> bool {
        let Some(host) = headers.get(header::HOST).and_then(|host| host.to_str().ok()) else {
            return false;
        };
        let own_origin = format!("http://{host}");
        let has_only_own_origin = headers.get_all(header::ORIGIN).iter().all(|origin| *origin == own_origin);
        self.is_own_host(host) && has_only_own_origin
    }

    /// Whether a `Host` is `localhost`, or an IP address at which this server may be reached.
    ///
    /// Any other name is refused, because an attacker could point a name of their own at this server (DNS rebinding).
    fn is_own_host(&self, host: &str) -> bool {
        let Ok(authority) = host.parse::<Authority>() else {
            return false;
        };
        if authority.host() == "localhost" {
            return true;
        }

        let Ok(ip) = authority.host().trim_matches(['[', ']']).parse::<IpAddr>() else {
            return false;
        };
        let listens_on_every_address = self.address.ip().is_unspecified();
        ip.is_loopback() || ip == self.address.ip() || listens_on_every_address
    }

    fn is_token(&self, given: &str) -> bool {
        is_same_secret(given.as_bytes(), &self.token)
    }

    /// Whether `given` is the unused ticket, sent by the user who runs this server. If so, the ticket is used up.
    ///
    /// The two addresses of the request's connection are what identify that user.
    fn redeem_ticket(&self, given: &str, request: &Request) -> bool {
        match request.extensions().get::<Endpoints>() {
            Some(connection) => self.ticket.redeem(given, *connection),
            None => false,
        }
    }

    /// The name of this server's cookie. It includes the port, because a browser sends a host's cookies to all of its
    /// ports, and two servers would otherwise overwrite each other's cookie.
    fn cookie_name(&self) -> String {
        format!("braid_{}", self.address.port())
    }

    /// The value of `Set-Cookie` for a browser that signs in.
    fn cookie(&self) -> String {
        format!("{}={}; Path=/; HttpOnly; SameSite=Strict", self.cookie_name(), self.token)
    }

    /// Whether a request has this server's cookie, with the right token in it.
    fn has_cookie(&self, headers: &HeaderMap) -> bool {
        let own_name = self.cookie_name();
        for cookie_header in headers.get_all(header::COOKIE) {
            for cookie in cookie_header.to_str().unwrap_or_default().split(';') {
                if let Some((name, value)) = cookie.trim().split_once('=')
                    && name == own_name
                    && self.is_token(value)
                {
                    return true;
                }
            }
        }
        false
    }
}
