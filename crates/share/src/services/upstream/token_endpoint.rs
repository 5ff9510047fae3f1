//! Trades a refresh token for new tokens, and works out what a failure means for the one that was sent.

use std::time::Duration;

use braid_base::text::shortened;
use oauth2::basic::{BasicClient, BasicTokenResponse};
use oauth2::{AuthType, ClientId, ClientSecret, HttpRequest, HttpResponse, RefreshToken, RequestTokenError, TokenUrl};
use reqwest::StatusCode;
use serde_json::Value;

use super::http_client;
use crate::model::server::SignIn;

const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);
/// No more of an answer is read once it has reached this size.
const MAX_ANSWER_BYTES: usize = 1 << 20;
/// How much of a server's error code a message quotes.
const MAX_QUOTED_CODE_LENGTH: usize = 100;

/// What became of a refresh token whose exchange gave no tokens.
#[derive(Debug, thiserror::Error)]
pub enum ExchangeError {
    /// It is still good, and can be tried again later. The text says what went wrong.
    #[error("{0}")]
    Unspent(String),
    /// The server said `invalid_grant`, the one error that is about the token itself (RFC 6749, section 5.2).
    #[error("the refresh token is no longer valid")]
    Invalid,
    /// The server may have replaced it, and the answer was lost or cannot be read.
    #[error("the refresh token may have been used up")]
    MaybeSpent,
}

/// Sends a refresh token to the sign-in's token endpoint, once.
pub async fn exchange(
    http: &reqwest::Client,
    sign_in: &SignIn,
    refresh_token: String,
) -> Result<BasicTokenResponse, ExchangeError> {
    let url = TokenUrl::new(sign_in.token_url.clone()).map_err(|error| ExchangeError::Unspent(error.to_string()))?;
    let mut oauth = BasicClient::new(ClientId::new(sign_in.client_id.clone())).set_token_uri(url);
    if let Some(secret) = &sign_in.client_secret {
        let auth_type = if sign_in.secret_goes_in_body { AuthType::RequestBody } else { AuthType::BasicAuth };
        oauth = oauth.set_client_secret(ClientSecret::new(secret.clone())).set_auth_type(auth_type);
    }

    let refresh_token = RefreshToken::new(refresh_token);
    let refresh = oauth.exchange_refresh_token(&refresh_token).add_extra_param("resource", &sign_in.resource);
    match refresh.request_async(&|http_request| send(http, http_request)).await {
        Ok(tokens) => Ok(tokens),
        // `send` has classified this failure. The server's own refusals come this way too.
        Err(RequestTokenError::Request(error)) => Err(error),
        // `send` passes on only an answer with an `access_token`. So tokens were issued, but cannot be parsed.
        Err(_) => Err(ExchangeError::MaybeSpent),
    }
}

/// Sends the request that the `oauth2` crate has built. Any answer that holds no tokens is an error.
async fn send(http: &reqwest::Client, request: HttpRequest) -> Result<HttpResponse, ExchangeError> {
    let mut request = reqwest::Request::try_from(request).map_err(classify_send_failure)?;
    *request.timeout_mut() = Some(REQUEST_TIMEOUT);

    let mut response = http.execute(request).await.map_err(classify_send_failure)?;
    let status = response.status();
    let body = match read_body(&mut response).await {
        Ok(body) => body,
        // A successful answer that was cut off probably held new tokens, which replace the one that was sent.
        Err(_) if status.is_success() => return Err(ExchangeError::MaybeSpent),
        Err(_) => Vec::new(),
    };
    check_has_tokens(&body, status)?;

    let mut answer = HttpResponse::new(body);
    *answer.status_mut() = status;
    *answer.headers_mut() = response.headers().clone();
    Ok(answer)
}

/// Classifies a request that got no answer. Its token is known to be unspent only if it never left this machine.
fn classify_send_failure(error: reqwest::Error) -> ExchangeError {
    if error.is_connect() || error.is_builder() {
        ExchangeError::Unspent(http_client::root_cause(&error))
    } else {
        ExchangeError::MaybeSpent
    }
}

/// Fails unless the token endpoint's answer has an `access_token`. The error says whether the refresh token is still
/// good.
///
/// The HTTP status is only quoted, and decides nothing. Some servers send errors and maintenance pages with status 200.
fn check_has_tokens(body: &[u8], status: StatusCode) -> Result<(), ExchangeError> {
    let json: Value = serde_json::from_slice(body).unwrap_or_default();
    if json.get("access_token").is_some() {
        return Ok(());
    }

    match json["error"].as_str() {
        Some("invalid_grant") => Err(ExchangeError::Invalid),
        Some(code) => {
            let code = shortened(code, MAX_QUOTED_CODE_LENGTH);
            Err(ExchangeError::Unspent(format!(
                "the answer was {code:?}; if it keeps happening, run `braid mcp login`"
            )))
        }
        None => Err(ExchangeError::Unspent(format!("the answer was HTTP {status}, with no token"))),
    }
}

/// Reads a response's body, and stops early once it has [`MAX_ANSWER_BYTES`] or more.
async fn read_body(response: &mut reqwest::Response) -> reqwest::Result<Vec<u8>> {
    let mut body = Vec::new();
    while body.len() < MAX_ANSWER_BYTES {
        match response.chunk().await? {
            Some(chunk) => body.extend(chunk),
            None => break,
        }
    }
    Ok(body)
}
