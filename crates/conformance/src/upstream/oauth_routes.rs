//! The HTTP endpoints of an upstream's authorization server.
//!
//! There is no `/authorize`, because a step plays the person and the browser.

use std::mem;
use std::time::Duration;

use axum::body::Body;
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Form, Json, Router};
use futures_util::stream;
use serde_json::{Value, json};

use super::authorization::Fields;
use super::state::SharedState;

/// How long the token endpoint waits before it answers. This exposes an implementation that refreshes without a lock: a
/// second process has time to send the refresh token that the first has just spent.
const TOKEN_DELAY: Duration = Duration::from_millis(100);

/// The endpoints for discovery, registration and tokens.
pub fn routes() -> Router<SharedState> {
    Router::new()
        .route("/.well-known/oauth-protected-resource/mcp", get(resource_metadata))
        .route("/.well-known/oauth-authorization-server", get(server_metadata))
        .route("/register", post(register_client))
        .route("/token", post(grant_tokens))
}

async fn resource_metadata(State(state): State<SharedState>) -> Json<Value> {
    let mut state = state.lock();
    let server = state.authorization_server();
    Json(json!({"resource": server.resource(), "authorization_servers": [server.issuer]}))
}

async fn server_metadata(State(state): State<SharedState>) -> Json<Value> {
    Json(state.lock().authorization_server().metadata())
}

async fn register_client(State(state): State<SharedState>, Json(mut client): Json<Value>) -> Response {
    state.lock().authorization_server().registration_count += 1;
    client["client_id"] = "registered".into();
    (StatusCode::CREATED, Json(client)).into_response()
}

/// The token endpoint. It exchanges a code or a refresh token for new tokens, unless a step has set up an outage or a
/// lost answer.
async fn grant_tokens(State(state): State<SharedState>, Form(form): Form<Fields>) -> Response {
    let outage = state.lock().authorization_server().outage.clone();
    if let Some(outage) = outage {
        return (outage.status, [("content-type", "application/json")], outage.body).into_response();
    }

    let tokens = state.lock().authorization_server().exchange(&form);
    tokio::time::sleep(TOKEN_DELAY).await;

    let is_answer_lost = mem::take(&mut state.lock().authorization_server().loses_next_answer);
    match tokens {
        Some(_) if is_answer_lost => broken_response(),
        Some(tokens) => Json(tokens).into_response(),
        None => (StatusCode::BAD_REQUEST, Json(json!({"error": "invalid_grant"}))).into_response(),
    }
}

/// A response whose connection breaks before any of its body is sent.
fn broken_response() -> Response {
    let failure: Result<String, &str> = Err("lost");
    Body::from_stream(stream::iter([failure])).into_response()
}
