//! An upstream's OAuth [`AuthorizationServer`]: its codes and tokens, and the faults that steps give it.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use axum::http::StatusCode;
use data_encoding::BASE64URL_NOPAD;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use url::Url;

use crate::checks::secrets::new_secret;

const USUAL_TOKEN_LIFETIME: Duration = Duration::from_secs(3600);

/// The fields of a query or a form.
pub type Fields = HashMap<String, String>;

/// The answer that a broken token endpoint gives to every request. It spends no token.
#[derive(Clone, Debug)]
pub struct Outage {
    pub status: StatusCode,
    pub body: String,
}

/// Grants one sign-in at a time. It rotates refresh tokens, and ends the sign-in if a spent one is sent again.
#[derive(Debug, Default)]
pub struct AuthorizationServer {
    /// Its URL, which is also the origin of the upstream.
    pub issuer: String,
    /// How long the next access token lasts, if not an hour.
    pub next_token_lifetime: Option<Duration>,
    /// Whether to break off the next answer of the token endpoint, after the tokens have been rotated.
    pub loses_next_answer: bool,
    /// Set while the token endpoint is broken.
    pub outage: Option<Outage>,
    /// The PKCE methods that it advertises in place of `["S256"]`. Null leaves the key out.
    pub pkce_methods: Option<Value>,
    /// Whether its metadata says that every redirect has `iss`.
    pub promises_iss: bool,
    /// Each access token that has not been revoked, with its expiry.
    pub access_tokens: HashMap<String, Instant>,
    /// Each refresh token that it has been sent.
    pub refresh_tokens_received: Vec<String>,
    /// How many clients have registered.
    pub registration_count: usize,
    /// The one refresh token that is good.
    refresh_token: Option<String>,
    /// For each unused code, the query of the authorization request that it answered.
    requests_by_code: HashMap<String, Fields>,
}

impl AuthorizationServer {
    /// The URL of the upstream that it protects.
    pub fn resource(&self) -> String {
        format!("{}/mcp", self.issuer)
    }

    /// Whether a request with this bearer token is let in.
    pub fn accepts(&self, token: Option<&str>) -> bool {
        let expiry = token.and_then(|token| self.access_tokens.get(token));
        expiry.is_some_and(|expiry| Instant::now() < *expiry)
    }

    /// Whether it would now let in any request.
    pub fn has_live_access_token(&self) -> bool {
        self.access_tokens.keys().any(|token| self.accepts(Some(token)))
    }

    /// The `WWW-Authenticate` header for a request that is not let in.
    pub fn challenge(&self) -> String {
        let metadata_url = format!("{}/.well-known/oauth-protected-resource/mcp", self.issuer);
        format!(r#"Bearer error="invalid_token", resource_metadata="{metadata_url}""#)
    }

    /// Its metadata, as RFC 8414 defines it.
    pub fn metadata(&self) -> Value {
        let issuer = &self.issuer;
        let mut metadata = json!({
            "issuer": issuer,
            "authorization_endpoint": format!("{issuer}/authorize"),
            "token_endpoint": format!("{issuer}/token"),
            "registration_endpoint": format!("{issuer}/register"),
            "response_types_supported": ["code"],
            "grant_types_supported": ["authorization_code", "refresh_token"],
            "token_endpoint_auth_methods_supported": ["none"],
        });

        let pkce_methods = self.pkce_methods.clone().unwrap_or(json!(["S256"]));
        if !pkce_methods.is_null() {
            metadata["code_challenge_methods_supported"] = pkce_methods;
        }
        if self.promises_iss {
            metadata["authorization_response_iss_parameter_supported"] = true.into();
        }
        metadata
    }

    /// Plays the person who agrees to the request at `url`, and returns where their browser is sent.
    pub fn approve(&mut self, url: &str) -> Url {
        let endpoint = format!("{}/authorize?", self.issuer);
        assert!(url.starts_with(&endpoint), "{url} is not the authorisation endpoint");
        let request: Fields = Url::parse(url).unwrap().query_pairs().into_owned().collect();
        assert_eq!(request["code_challenge_method"], "S256");
        assert_eq!(request["resource"], self.resource());

        let code = format!("code-{}", rand::random::<u64>());
        let answer = [("code", &code), ("state", &request["state"]), ("iss", &self.issuer)];
        let redirect = Url::parse_with_params(&request["redirect_uri"], answer).unwrap();
        self.requests_by_code.insert(code, request);
        redirect
    }

    /// Ends the sign-in, so that no token works.
    pub fn revoke(&mut self) {
        self.access_tokens.clear();
        self.refresh_token = None;
    }

    /// Answers a request to the token endpoint with new tokens, or `None` if its grant is not good.
    pub fn exchange(&mut self, form: &Fields) -> Option<Value> {
        match form.get("refresh_token") {
            Some(refresh_token) => self.exchange_refresh_token(refresh_token),
            None => self.exchange_code(form.get("code")?, form.get("code_verifier")),
        }
    }

    /// Issues new tokens if `token` is the current refresh token. Any other token, such as a spent one, ends the
    /// sign-in.
    fn exchange_refresh_token(&mut self, token: &str) -> Option<Value> {
        self.refresh_tokens_received.push(token.to_owned());
        if self.refresh_token.as_deref() != Some(token) {
            self.revoke();
            return None;
        }
        Some(self.issue_tokens())
    }

    /// Issues tokens for an authorization code, if `verifier` matches the challenge that the code was requested with.
    /// Even a failed attempt spends the code.
    fn exchange_code(&mut self, code: &str, verifier: Option<&String>) -> Option<Value> {
        let request = self.requests_by_code.remove(code)?;
        // This is PKCE's `S256` method, from RFC 7636.
        let challenge = BASE64URL_NOPAD.encode(&Sha256::digest(verifier?));
        if challenge != request["code_challenge"] {
            return None;
        }
        Some(self.issue_tokens())
    }

    fn issue_tokens(&mut self) -> Value {
        let lifetime = self.next_token_lifetime.take().unwrap_or(USUAL_TOKEN_LIFETIME);
        let access_token = new_secret();
        self.access_tokens.insert(access_token.clone(), Instant::now() + lifetime);
        self.refresh_token = Some(new_secret());

        json!({
            "token_type": "Bearer",
            "access_token": access_token,
            "refresh_token": self.refresh_token,
            "expires_in": lifetime.as_secs(),
        })
    }
}
