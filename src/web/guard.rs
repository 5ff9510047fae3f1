//! Who is let in, and what a page may then do.
//!
//! The token keeps out other users of the machine. `Host` keeps out a site whose name has been pointed at
//! loopback. `Origin` keeps out pages on other ports, to which a browser would lend the cookie.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use braid_log::wire::Hex;
use braid_system::http::{Endpoints, Ticket, is_same_secret};

use super::Form;

const HEADERS: [(&str, &str); 5] = [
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

/// The two URLs that let a browser in. Each is traded for the same cookie.
pub struct SignInUrls {
    /// To show to the user. It has the token, and works for as long as the server runs.
    pub with_token: String,
    /// To start a browser with. It has only a [`Ticket`], since other users can read a command line.
    pub with_ticket: String,
}

pub struct Pass {
    address: SocketAddr,
    token: String,
    ticket: Ticket,
}

impl Pass {
    pub fn new(address: SocketAddr) -> Self {
        Self { address, token: Hex::<24>(rand::random()).to_string(), ticket: Ticket::issue() }
    }

    pub fn entrances(&self) -> SignInUrls {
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

    fn goes_by(&self, host: &str) -> bool {
        let own = self.address.ip();
        let is_own = |ip: IpAddr| ip.is_loopback() || ip == own || own.is_unspecified();
        let host = host.parse::<Authority>();
        host.is_ok_and(|host| {
            host.host() == "localhost" || host.host().trim_matches(['[', ']']).parse().is_ok_and(is_own)
        })
    }

    /// The answer to a request that goes no further.
    fn stop(&self, request: &Request) -> Option<Response> {
        let all = |name: &str| request.headers().get_all(name).into_iter().map(|value| value.to_str().unwrap_or("?"));
        let host = all("host").next().unwrap_or_default();
        if !self.goes_by(host) || all("origin").any(|origin| origin.strip_prefix("http://") != Some(host)) {
            return Some((StatusCode::FORBIDDEN, "This request came from another site.\n").into_response());
        }
        // Cookies do not tell ports apart, so the name does.
        let name = format!("braid_{}=", self.address.port());
        let mut query = Form::parse(request.uri().query().unwrap_or_default().as_bytes());
        let has_token = is_same_secret(query.take("token").as_bytes(), &self.token);
        let ticket = query.take("ticket");
        let connection = request.extensions().get::<Endpoints>();
        if has_token || connection.is_some_and(|connection| self.ticket.redeem(&ticket, *connection)) {
            let cookie = format!("{name}{}; Path=/; HttpOnly; SameSite=Strict", self.token);
            return Some(
                ([(header::SET_COOKIE, cookie)], Redirect::to(local(&query.link(request.uri().path()))))
                    .into_response(),
            );
        }
        let mut cookies =
            all("cookie").flat_map(|all| all.split(';')).filter_map(|cookie| cookie.trim().strip_prefix(&name));
        let is_known = cookies.any(|token| is_same_secret(token.as_bytes(), &self.token));
        (!is_known)
            .then(|| (StatusCode::UNAUTHORIZED, "Open the whole address that `braid ui` printed.\n").into_response())
    }
}

pub async fn admit(State(pass): State<Arc<Pass>>, request: Request, next: Next) -> Response {
    let mut response = match pass.stop(&request) {
        Some(response) => response,
        None => next.run(request).await,
    };
    HEADERS
        .into_iter()
        .for_each(|(name, value)| _ = response.headers_mut().insert(name, HeaderValue::from_static(value)));
    response
}

/// The path, unless a browser would take it for another site.
pub fn local(path: &str) -> &str {
    if path.starts_with('/') && !path[1..].starts_with(['/', '\\']) { path } else { "/" }
}
