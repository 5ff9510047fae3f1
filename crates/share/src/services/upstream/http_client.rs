//! The HTTP client that servers and their token endpoints are reached with, and the reading of its errors.

use std::error::Error as StdError;

use reqwest::header::HeaderMap;
use reqwest::{StatusCode, redirect};
use rmcp::transport::streamable_http_client::StreamableHttpError;

use super::error::SignInDemand;

/// The most URLs that one request may go through before a further redirect is refused.
const MAX_URLS_VISITED: usize = 5;

/// A failure of one request to a server.
pub type HttpError = StreamableHttpError<reqwest::Error>;

/// Makes a client that sends `headers` with each request, never retries, and follows no redirect to another origin.
pub fn build(headers: HeaderMap) -> reqwest::Result<reqwest::Client> {
    // This makes braid's TLS provider the default one, which is where reqwest looks.
    braid_system::tls::provider();

    reqwest::Client::builder()
        // A pooled connection may have died, and a call that fails on one cannot safely be sent again.
        .pool_max_idle_per_host(0)
        .retry(reqwest::retry::never())
        .redirect(redirect::Policy::custom(follow_within_origin))
        .default_headers(headers)
        .build()
}

/// Follows only a redirect that keeps the request's body, and stays with the origin that its secrets are for.
fn follow_within_origin(attempt: redirect::Attempt<'_>) -> redirect::Action {
    let keeps_body = matches!(attempt.status(), StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT);
    let keeps_origin = attempt.previous().iter().all(|earlier| earlier.origin() == attempt.url().origin());

    if keeps_body && keeps_origin && attempt.previous().len() < MAX_URLS_VISITED {
        attempt.follow()
    } else {
        attempt.stop()
    }
}

/// Whether the server answered 401.
pub fn is_unauthorized(error: &HttpError) -> bool {
    match error {
        HttpError::AuthRequired(_) => true,
        HttpError::HttpStatus(error) => error.status == StatusCode::UNAUTHORIZED,
        _ => false,
    }
}

/// The demand for a sign-in that an error stands for, if it is one.
pub fn sign_in_demand(error: &(dyn StdError + 'static)) -> Option<SignInDemand> {
    let challenge = match error.downcast_ref::<HttpError>()? {
        HttpError::AuthRequired(demand) => Some(demand.www_authenticate_header.clone()),
        HttpError::InsufficientScope(demand) => Some(demand.www_authenticate_header.clone()),
        other if is_unauthorized(other) => None,
        _ => return None,
    };
    Some(SignInDemand { challenge })
}

/// The text of an error's innermost source. That is the most specific, and unlike the outer errors it does not quote
/// the URL, which may hold a secret.
pub fn root_cause(error: &(dyn StdError + 'static)) -> String {
    // `HttpError::Client` wraps a reqwest error but does not return it from `source()`, so it is unwrapped here.
    let mut cause = match error.downcast_ref::<HttpError>() {
        Some(HttpError::Client(client_error)) => client_error,
        _ => error,
    };
    while let Some(source) = cause.source() {
        cause = source;
    }
    cause.to_string()
}
