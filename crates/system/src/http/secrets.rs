//! Checks a secret that a client has sent.

use axum::http::{HeaderMap, header};

const BEARER_SCHEME: &[u8] = b"Bearer ";

/// Whether a client's guess is the secret. Hashes are compared, so the time taken tells nothing about the guess.
pub fn is_same_secret(given: &[u8], secret: &str) -> bool {
    blake3::hash(given) == blake3::hash(secret.as_bytes())
}

/// Whether a request has the header `Authorization: Bearer TOKEN`, with this token.
pub fn has_bearer(headers: &HeaderMap, token: &str) -> bool {
    let Some(authorization) = headers.get(header::AUTHORIZATION) else {
        return false;
    };
    let Some((scheme, given)) = authorization.as_bytes().split_at_checked(BEARER_SCHEME.len()) else {
        return false;
    };
    scheme.eq_ignore_ascii_case(BEARER_SCHEME) && is_same_secret(given, token)
}
