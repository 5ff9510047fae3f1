//! Keeps a server's access token fresh. Every process of the node shares the server's one set of tokens.
//!
//! A server that rotates refresh tokens takes a second use of one for theft, and ends the sign-in. So a refresh holds a
//! lock, and takes the token out of the store *before* it sends it. The token goes back if the server could not be
//! reached, or answered without new tokens and without `invalid_grant`. A crash or a lost answer in between means that
//! the owner has to sign in again, and never that the token is used twice.

use std::io;
use std::time::Duration;

use braid_base::error::UserError;
use braid_core::Time;
use braid_system::clock;
use jiff::SignedDuration;
use oauth2::TokenResponse;
use reqwest::header::HeaderMap;

use super::http_client;
use super::token_endpoint::{self, ExchangeError};
use crate::model::server::SignIn;
use crate::store::{Node, StoreError, StoreResult};

/// How long before it expires an access token is refreshed, unless that is more than half of its life.
const REFRESH_MARGIN: Duration = Duration::from_secs(30);
/// How many hex digits of the hash of a server's key are in the name of its lock.
const LOCK_NAME_DIGITS: usize = 16;

/// Why there is no access token to send just now.
#[derive(Debug, thiserror::Error)]
pub(crate) enum RefreshError {
    /// The sign-in is intact, and a later refresh may work.
    #[error("its sign-in could not be refreshed just now: {0}")]
    Postponed(String),
    #[error("{}", http_client::root_cause(.0))]
    HttpClient(#[from] reqwest::Error),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl From<RefreshError> for UserError {
    fn from(error: RefreshError) -> Self {
        match error {
            RefreshError::Store(error) => error.into(),
            other => Self::new(other.to_string()),
        }
    }
}

/// The access token to send, refreshed if need be. `None` if there is no sign-in, or it has just ended.
///
/// `rejected_token` is one that the server has turned down, and so is not returned again.
pub async fn access_token(
    node: &Node,
    server_key: &str,
    rejected_token: Option<String>,
) -> Result<Option<String>, RefreshError> {
    let Some(sign_in) = node.read(|tx| tx.sign_in_of(server_key))? else {
        return Ok(None);
    };
    if !needs_refresh(&sign_in, rejected_token.as_deref()) {
        return Ok(Some(sign_in.access_token));
    }
    let was_rejected = rejected_token.as_ref() == Some(&sign_in.access_token);

    // On its own thread the refresh runs to its end, even if the call that wanted it is given up.
    let node = node.clone();
    let server_key = server_key.to_owned();
    let refresh = tokio::task::spawn_blocking(move || refresh_with_lock(&node, &server_key, rejected_token.as_deref()));

    match refresh.await.map_err(io::Error::from)? {
        // The refresh failed, but the server has not rejected the old token. A token is refreshed a little before it
        // expires, so it may still work.
        Err(_) if !was_rejected => Ok(Some(sign_in.access_token)),
        outcome => outcome,
    }
}

/// Whether the access token has been rejected, or is stale and can be replaced.
fn needs_refresh(sign_in: &SignIn, rejected_token: Option<&str>) -> bool {
    let was_rejected = rejected_token == Some(sign_in.access_token.as_str());
    let is_stale = sign_in.stale_at.as_ref().is_some_and(|stale_at| stale_at.instant() <= clock::now());
    was_rejected || (is_stale && sign_in.refresh_token.is_some())
}

/// Takes the server's lock, and refreshes unless another process did so first. Returns the access token now in force.
fn refresh_with_lock(
    node: &Node,
    server_key: &str,
    rejected_token: Option<&str>,
) -> Result<Option<String>, RefreshError> {
    let key_hash = blake3::hash(server_key.as_bytes()).to_hex();
    let Some(_lock) = node.lock(&format!("tokens-{}", &key_hash[..LOCK_NAME_DIGITS]))? else {
        let reason = "another braid process is refreshing it, and is slow or stopped";
        return Err(RefreshError::Postponed(reason.to_owned()));
    };

    match node.read(|tx| tx.sign_in_of(server_key))? {
        Some(sign_in) if needs_refresh(&sign_in, rejected_token) => refresh(node, server_key, &sign_in),
        Some(sign_in) => Ok(Some(sign_in.access_token)),
        None => Ok(None),
    }
}

/// Trades the refresh token for new tokens, and stores them. Returns the access token that is now in force.
///
/// This signs out if there is no refresh token, or if it is invalid or may have been used up. If the exchange fails and
/// the token is known to be unused, the old sign-in is put back.
fn refresh(node: &Node, server_key: &str, old: &SignIn) -> Result<Option<String>, RefreshError> {
    let store = |new| replace_sign_in(node, server_key, old, new);

    let Some(refresh_token) = old.refresh_token.clone() else {
        return Ok(store(None)?);
    };
    // These can fail, so they are made before the token leaves the store.
    let http = http_client::build(HeaderMap::new())?;
    let runtime = braid_system::runtime::single_threaded()?;

    // The refresh token leaves the store before it is sent, so that a crash cannot lead to its being sent twice.
    store(Some(SignIn { refresh_token: None, ..old.clone() }))?;
    match runtime.block_on(token_endpoint::exchange(&http, old, refresh_token)) {
        Ok(tokens) => Ok(store(Some(with_new_tokens(old.clone(), &tokens)))?),
        Err(ExchangeError::Unspent(reason)) => {
            store(Some(old.clone()))?;
            Err(RefreshError::Postponed(reason))
        }
        Err(ExchangeError::Invalid | ExchangeError::MaybeSpent) => Ok(store(None)?),
    }
}

/// Stores `new` in place of `old`, where `None` signs out. Returns the access token that is now in force.
///
/// If the stored access token is no longer that of `old`, nothing is changed. The owner has then signed in or out
/// during the refresh, which they can do without its lock, and the refresh must not undo that.
fn replace_sign_in(node: &Node, server_key: &str, old: &SignIn, new: Option<SignIn>) -> StoreResult<Option<String>> {
    node.write_and_announce(|tx| {
        let stored_token = tx.sign_in_of(server_key)?.map(|sign_in| sign_in.access_token);
        if stored_token.as_ref() != Some(&old.access_token) {
            return Ok(stored_token);
        }

        let new_token = new.as_ref().map(|sign_in| sign_in.access_token.clone());
        tx.set_sign_in(server_key, new)?;
        Ok(new_token)
    })
}

/// Puts the tokens of a server's answer into a sign-in. If the answer has no refresh token, the old one stays.
pub fn with_new_tokens(mut sign_in: SignIn, tokens: &impl TokenResponse) -> SignIn {
    sign_in.access_token = tokens.access_token().secret().clone();
    if let Some(refresh_token) = tokens.refresh_token() {
        sign_in.refresh_token = Some(refresh_token.secret().clone());
    }
    sign_in.stale_at = tokens.expires_in().and_then(when_to_refresh);
    sign_in
}

/// When to refresh a token that was issued just now. `None` if that is too far off to be stored.
fn when_to_refresh(lifetime: Duration) -> Option<Time> {
    let margin = REFRESH_MARGIN.min(lifetime / 2);
    let fresh_for = SignedDuration::try_from(lifetime - margin).ok()?;
    let stale_at = clock::now().checked_add(fresh_for)?;
    Time::at(stale_at).ok()
}
