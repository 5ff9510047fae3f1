//! An `Authority` is an upstream's authorisation server. It rotates refresh tokens, and ends the sign-in if one is reused.

use std::{
    collections::HashMap,
    mem,
    time::{Duration, Instant},
};

use axum::{
    Form, Json, Router,
    body::Body,
    extract::State,
    http::StatusCode,
    response::{IntoResponse, Response},
    routing::{get, post},
};
use futures_util::stream;
use oauth2::{PkceCodeChallenge, PkceCodeVerifier};
use serde_json::{Value, json};
use url::Url;

use super::Shared;
use crate::invariants::secret;

type Fields = HashMap<String, String>;

#[derive(Debug, Default)]
pub struct Authority {
    pub issuer: String,
    /// The seconds that the next access token lasts, if not an hour.
    pub next_lifetime: Option<u64>,
    /// Whether to break off the next answer that holds tokens.
    pub loses_answer: bool,
    /// The status and body with which it answers every request for tokens, spending none.
    pub outage: Option<(StatusCode, String)>,
    /// What it advertises in place of `["S256"]`. Null leaves the key out.
    pub pkce_methods: Option<Value>,
    /// Whether its metadata says that every redirect has `iss`.
    pub promises_iss: bool,
    /// Each access token, with its expiry.
    pub access: HashMap<String, Instant>,
    /// The one refresh token that is good.
    pub refresh: Option<String>,
    /// Each refresh token that it has been sent.
    pub presented: Vec<String>,
    pub registrations: usize,
    /// The query of the authorisation request behind each unused code.
    codes: HashMap<String, Fields>,
}

impl Authority {
    /// The `WWW-Authenticate` header for a request that is not let in.
    pub fn challenge(&self, token: Option<&str>) -> Option<String> {
        let is_good = token.and_then(|token| self.access.get(token)).is_some_and(|expiry| Instant::now() < *expiry);
        let metadata = format!("{}/.well-known/oauth-protected-resource/mcp", self.issuer);
        (!is_good).then(|| format!(r#"Bearer error="invalid_token", resource_metadata="{metadata}""#))
    }

    /// Plays the person who agrees at `url`, and returns where their browser is sent.
    pub fn authorise(&mut self, url: &str) -> Url {
        assert!(url.starts_with(&format!("{}/authorize?", self.issuer)), "{url} is not the authorisation endpoint");
        let query: Fields = Url::parse(url).unwrap().query_pairs().into_owned().collect();
        assert_eq!(query["code_challenge_method"], "S256");
        assert_eq!(query["resource"], format!("{}/mcp", self.issuer));
        let code = format!("code-{}", rand::random::<u64>());
        let answer = [("code", &code), ("state", &query["state"]), ("iss", &self.issuer)];
        let redirect = Url::parse_with_params(&query["redirect_uri"], answer).unwrap();
        self.codes.insert(code, query);
        redirect
    }

    pub fn revoke(&mut self) {
        self.access.clear();
        self.refresh = None;
    }

    fn exchange(&mut self, form: &Fields) -> Option<Value> {
        if let Some(token) = form.get("refresh_token") {
            self.presented.push(token.clone());
            if self.refresh.as_ref() != Some(token) {
                self.revoke();
                return None;
            }
        } else {
            let request = self.codes.remove(form.get("code")?)?;
            let verifier = PkceCodeVerifier::new(form.get("code_verifier")?.clone());
            if PkceCodeChallenge::from_code_verifier_sha256(&verifier).as_str() != request["code_challenge"] {
                return None;
            }
        }
        let (access, refresh, lifetime) = (secret(), secret(), self.next_lifetime.take().unwrap_or(3600));
        self.access.insert(access.clone(), Instant::now() + Duration::from_secs(lifetime));
        self.refresh = Some(refresh.clone());
        Some(json!({"token_type": "Bearer", "access_token": access, "refresh_token": refresh, "expires_in": lifetime}))
    }
}

pub(super) fn routes(issuer: &str) -> Router<Shared> {
    let resource = json!({"resource": format!("{issuer}/mcp"), "authorization_servers": [issuer]});
    Router::new()
        .route("/.well-known/oauth-protected-resource/mcp", get(Json(resource)))
        .route("/.well-known/oauth-authorization-server", get(metadata))
        .route("/register", post(register))
        .route("/token", post(token))
}

async fn metadata(State(shared): State<Shared>) -> Json<Value> {
    let state = shared.state();
    let authority = state.authority.as_ref().unwrap();
    let issuer = &authority.issuer;
    let mut metadata = json!({
        "issuer": issuer,
        "authorization_endpoint": format!("{issuer}/authorize"),
        "token_endpoint": format!("{issuer}/token"),
        "registration_endpoint": format!("{issuer}/register"),
        "response_types_supported": ["code"],
        "grant_types_supported": ["authorization_code", "refresh_token"],
        "code_challenge_methods_supported": authority.pkce_methods.clone().unwrap_or(json!(["S256"])),
        "token_endpoint_auth_methods_supported": ["none"],
        "authorization_response_iss_parameter_supported": authority.promises_iss.then_some(true),
    });
    metadata.as_object_mut().unwrap().retain(|_, value| !value.is_null());
    Json(metadata)
}

async fn register(State(shared): State<Shared>, Json(mut client): Json<Value>) -> (StatusCode, Json<Value>) {
    shared.state().authority.as_mut().unwrap().registrations += 1;
    client["client_id"] = "registered".into();
    (StatusCode::CREATED, Json(client))
}

async fn token(State(shared): State<Shared>, Form(form): Form<Fields>) -> Response {
    if let Some((status, body)) = shared.state().authority.as_ref().unwrap().outage.clone() {
        return (status, [("content-type", "application/json")], body).into_response();
    }
    let tokens = shared.state().authority.as_mut().unwrap().exchange(&form);
    // A slow answer gives a process that holds no lock the time to send the spent token.
    tokio::time::sleep(Duration::from_millis(100)).await;
    let is_lost = mem::take(&mut shared.state().authority.as_mut().unwrap().loses_answer);
    match tokens {
        Some(_) if is_lost => Body::from_stream(stream::iter([Err::<String, _>("lost")])).into_response(),
        Some(tokens) => Json(tokens).into_response(),
        None => (StatusCode::BAD_REQUEST, Json(json!({"error": "invalid_grant"}))).into_response(),
    }
}
