//! A server's one token set, shared by every process of the node.
//!
//! A server that rotates refresh tokens takes a second use of one for theft, and ends the sign-in.
//! So a refresh holds a lock, and takes the token out of the store *before* it sends it. The token
//! goes back only if it is known to be unspent. A crash in between costs a sign-in, never a reuse.

use std::fs::File;
use std::time::Duration;

use oauth2::basic::{BasicClient, BasicErrorResponseType, BasicTokenResponse};
use oauth2::{AuthType, ClientId, ClientSecret, HttpRequest, RefreshToken, RequestTokenError, TokenResponse, TokenUrl};

use super::http;
use crate::error::{Error, Result};
use crate::share::Node;
use crate::share::server::{Server, SignIn};
use crate::skein::{Instant, Time};
use crate::system::{self, now};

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
    match sign_in(node, server)? {
        Some(sign_in) if !sign_in.will_do(rejected.as_ref()) => {
            // On its own thread it runs to the end, even if the call that wanted it is given up.
            let (node, server) = (node.clone(), server.to_owned());
            let refreshing = tokio::task::spawn_blocking(move || refresh(&node, &server, rejected.as_ref()));
            refreshing.await.map_err(std::io::Error::from)?
        }
        sign_in => Ok(sign_in.map(|sign_in| sign_in.access_token)),
    }
}

/// Signs in or out, once no refresh is under way.
pub fn replace_sign_in(node: &Node, server: &str, sign_in: Option<SignIn>) -> Result<()> {
    let _lock = lock(node, server)?;
    save(node, server, sign_in)
}

fn refresh(node: &Node, server: &str, rejected: Option<&String>) -> Result<Option<String>> {
    let _lock = lock(node, server)?;
    let Some(mut sign_in) = sign_in(node, server)? else { return Ok(None) };
    if sign_in.will_do(rejected) {
        return Ok(Some(sign_in.access_token));
    }
    let Some(token) = sign_in.refresh_token.clone() else { return save(node, server, None).map(|()| None) };
    let (client, runtime) = (http::client(Default::default())?, system::runtime()?);
    save(node, server, Some(SignIn { refresh_token: None, ..sign_in.clone() }))?;
    match runtime.block_on(exchange(&client, &sign_in, token)) {
        Ok(tokens) => {
            sign_in.take(&tokens);
            save(node, server, Some(sign_in.clone())).map(|()| Some(sign_in.access_token))
        }
        Err(Failure::Unspent(why)) => {
            save(node, server, Some(sign_in))?;
            Err(Error::new(format!("its sign-in could not be refreshed just now: {why}")))
        }
        Err(Failure::MaybeSpent) => save(node, server, None).map(|()| None),
    }
}

#[derive(Debug)]
enum Failure {
    Unspent(String),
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
        RequestTokenError::ServerResponse(refusal) => match refusal.error() {
            BasicErrorResponseType::Extension(code) if code == "temporarily_unavailable" => {
                Failure::Unspent(code.clone())
            }
            _ => Failure::MaybeSpent,
        },
        _ => Failure::MaybeSpent,
    })
}

async fn send(client: &reqwest::Client, request: HttpRequest) -> Result<oauth2::HttpResponse, Failure> {
    let failed = |error: reqwest::Error| match error.is_connect() || error.is_builder() {
        true => Failure::Unspent(http::explain(&error)),
        false => Failure::MaybeSpent,
    };
    let mut request = reqwest::Request::try_from(request).map_err(failed)?;
    *request.timeout_mut() = Some(PATIENCE);
    let mut response = client.execute(request).await.map_err(failed)?;
    // Any 5xx may come from a gateway, and says nothing of what the server behind it did.
    if response.status() == reqwest::StatusCode::TOO_MANY_REQUESTS {
        return Err(Failure::Unspent(format!("HTTP {}", response.status())));
    }
    let mut answer = oauth2::HttpResponse::default();
    (*answer.status_mut(), *answer.headers_mut()) = (response.status(), response.headers().clone());
    while let Some(chunk) = response.chunk().await.map_err(failed)?.filter(|_| answer.body().len() < LONGEST_ANSWER) {
        answer.body_mut().extend(chunk);
    }
    Ok(answer)
}

fn sign_in(node: &Node, server: &str) -> Result<Option<SignIn>> {
    Ok(node.read(|tx| tx.get::<Server>(server))?.and_then(|server| server.sign_in))
}

fn save(node: &Node, server: &str, sign_in: Option<SignIn>) -> Result<()> {
    node.change(|tx| tx.edit_server(server, |server| (server.sign_in, server.asks_sign_in) = (sign_in, true)))
}

fn lock(node: &Node, server: &str) -> Result<File> {
    let file = node.lock_file(&format!("tokens-{:.16}", blake3::hash(server.as_bytes()).to_hex()))?;
    file.lock()?;
    Ok(file)
}
