//! A server's one token set, shared by every process of the node.
//!
//! A server that rotates refresh tokens takes a second use of one for theft, and ends the sign-in.
//! So a refresh holds a lock, and takes the token out of the store *before* it sends it. The token goes
//! back if the server could not be reached, or answered without new tokens and without `invalid_grant`.
//! A crash or a lost answer in between costs a sign-in, never a reuse.

use std::time::Duration;

use braid_base::error::{Result, UserError};
use braid_base::text::shortened;
use braid_core::{Instant, Time};
use braid_system::clock::now;
use oauth2::basic::{BasicClient, BasicTokenResponse};
use oauth2::{AuthType, ClientId, ClientSecret, HttpRequest, RefreshToken, RequestTokenError, TokenResponse, TokenUrl};
use serde_json::Value;

use super::http;
use crate::Node;
use crate::server::{Server, SignIn};

const PATIENCE: Duration = Duration::from_secs(30);
const MARGIN: Duration = Duration::from_secs(30);
const LONGEST_ANSWER: usize = 1 << 20;

impl SignIn {
    pub fn take(&mut self, tokens: &impl TokenResponse) {
        tokens.access_token().secret().clone_into(&mut self.access_token);
        self.refresh_token = tokens.refresh_token().map(|token| token.secret().clone()).or(self.refresh_token.take());
        let fresh_for = tokens.expires_in().and_then(|life| Instant::try_from(life - MARGIN.min(life / 2)).ok());
        self.stale_at = fresh_for.and_then(|fresh_for| Time::at(now().checked_add(fresh_for)?).ok());
    }

    fn will_do(&self, rejected: Option<&String>) -> bool {
        let is_stale = self.stale_at.as_ref().is_some_and(|stale_at| stale_at.instant() <= now());
        rejected != Some(&self.access_token) && !(is_stale && self.refresh_token.is_some())
    }
}

/// The access token to send, if there is a sign-in. It is never the one that was `rejected`.
pub async fn access(node: &Node, server: &str, rejected: Option<String>) -> Result<Option<String>> {
    let Some(sign_in) = sign_in(node, server)? else { return Ok(None) };
    if sign_in.will_do(rejected.as_ref()) {
        return Ok(Some(sign_in.access_token));
    }
    let is_only_stale = rejected.as_ref() != Some(&sign_in.access_token);
    let node = node.clone();
    let server = server.to_owned();
    // On its own thread it runs to the end, even if the call that wanted it is given up.
    let refreshing = tokio::task::spawn_blocking(move || refresh(&node, &server, rejected.as_ref()));
    match refreshing.await.map_err(std::io::Error::from)? {
        // A token is refreshed a little before it ends, so the old one may still work.
        Err(_) if is_only_stale => Ok(Some(sign_in.access_token)),
        outcome => outcome,
    }
}

fn refresh(node: &Node, server: &str, rejected: Option<&String>) -> Result<Option<String>> {
    let postponed = |why: &str| UserError::new(format!("its sign-in could not be refreshed just now: {why}"));
    let lock_name = format!("tokens-{:.16}", blake3::hash(server.as_bytes()).to_hex());
    let Some(_lock) = node.lock(&lock_name)? else {
        return Err(postponed("another braid process is refreshing it, and is slow or stopped"));
    };
    let Some(old) = sign_in(node, server)? else { return Ok(None) };
    if old.will_do(rejected) {
        return Ok(Some(old.access_token));
    }
    let Some(token) = old.refresh_token.clone() else { return replace(node, server, &old, None) };
    let client = http::client(Default::default())?;
    let runtime = braid_system::runtime::single_threaded()?;
    replace(node, server, &old, Some(SignIn { refresh_token: None, ..old.clone() }))?;
    match runtime.block_on(exchange(&client, &old, token)) {
        Ok(tokens) => {
            let mut new = old.clone();
            new.take(&tokens);
            replace(node, server, &old, Some(new))
        }
        Err(Failure::Unspent(why)) => {
            replace(node, server, &old, Some(old.clone()))?;
            Err(postponed(&why))
        }
        Err(Failure::Dead | Failure::MaybeSpent) => replace(node, server, &old, None),
    }
}

/// Saves `new` in place of `old`, unless the owner has signed in or out meanwhile: those wait for no
/// refresh, and no refresh may undo them. Returns the access token that is now in force.
fn replace(node: &Node, server: &str, old: &SignIn, new: Option<SignIn>) -> Result<Option<String>> {
    node.change(|tx| {
        let stored = tx.get::<Server>(server)?.and_then(|server| server.sign_in);
        let stored_token = stored.map(|sign_in| sign_in.access_token);
        if stored_token.as_ref() != Some(&old.access_token) {
            return Ok(stored_token);
        }
        let new_token = new.as_ref().map(|sign_in| sign_in.access_token.clone());
        tx.set_sign_in(server, new)?;
        Ok(new_token)
    })
}

/// What a refresh that gave no tokens means for the refresh token.
#[derive(Debug)]
enum Failure {
    /// It can be tried again later. This says what went wrong.
    Unspent(String),
    /// The server said `invalid_grant`, the one error that is about the token itself (RFC 6749, section 5.2).
    Dead,
    /// The server may have replaced it, and the answer was lost or cannot be read.
    MaybeSpent,
}

impl std::fmt::Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        std::fmt::Debug::fmt(self, f)
    }
}

impl std::error::Error for Failure {}

async fn exchange(client: &reqwest::Client, sign_in: &SignIn, token: String) -> Result<BasicTokenResponse, Failure> {
    let url = TokenUrl::new(sign_in.token_url.clone()).map_err(|error| Failure::Unspent(error.to_string()))?;
    let mut oauth = BasicClient::new(ClientId::new(sign_in.client_id.clone())).set_token_uri(url);
    if let Some(secret) = &sign_in.client_secret {
        let how = if sign_in.secret_goes_in_body { AuthType::RequestBody } else { AuthType::BasicAuth };
        oauth = oauth.set_client_secret(ClientSecret::new(secret.clone())).set_auth_type(how);
    }
    let token = RefreshToken::new(token);
    let request = oauth.exchange_refresh_token(&token).add_extra_param("resource", &sign_in.resource);
    request.request_async(&|request| send(client, request)).await.map_err(|error| match error {
        RequestTokenError::Request(failure) => failure,
        _ => Failure::MaybeSpent,
    })
}

/// Returns only an answer that holds tokens.
async fn send(client: &reqwest::Client, request: HttpRequest) -> Result<oauth2::HttpResponse, Failure> {
    let failed = |error: reqwest::Error| match error.is_connect() || error.is_builder() {
        true => Failure::Unspent(http::explain(&error)),
        false => Failure::MaybeSpent,
    };
    let mut request = reqwest::Request::try_from(request).map_err(failed)?;
    *request.timeout_mut() = Some(PATIENCE);
    let mut response = client.execute(request).await.map_err(failed)?;
    let status = response.status();
    let body = match read_body(&mut response).await {
        Ok(body) => body,
        Err(_) if status.is_success() => return Err(Failure::MaybeSpent),
        Err(_) => Vec::new(),
    };

    // The body decides, since some servers send an error with status 200, and so do maintenance pages.
    let json: Value = serde_json::from_slice(&body).unwrap_or_default();
    if json.get("access_token").is_none() {
        return Err(match json["error"].as_str() {
            Some("invalid_grant") => Failure::Dead,
            Some(code) => {
                let code = shortened(code, 100);
                Failure::Unspent(format!("the answer was {code:?}; if that lasts, run `braid mcp login`"))
            }
            None => Failure::Unspent(format!("the answer was HTTP {status}, with no token")),
        });
    }
    let mut answer = oauth2::HttpResponse::new(body);
    *answer.status_mut() = status;
    *answer.headers_mut() = response.headers().clone();
    Ok(answer)
}

async fn read_body(response: &mut reqwest::Response) -> reqwest::Result<Vec<u8>> {
    let mut body = Vec::new();
    while body.len() < LONGEST_ANSWER
        && let Some(chunk) = response.chunk().await?
    {
        body.extend(chunk);
    }
    Ok(body)
}

fn sign_in(node: &Node, server: &str) -> Result<Option<SignIn>> {
    Ok(node.read(|tx| tx.get::<Server>(server))?.and_then(|server| server.sign_in))
}
