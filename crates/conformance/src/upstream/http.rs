//! Serves an upstream on Streamable HTTP: with sessions and event streams in the older revision, and with plain JSON
//! in the modern one.

use std::convert::Infallible;

use axum::body::Body;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Json, Router};
use futures_util::{StreamExt, stream};
use serde_json::Value;
use tokio::net::TcpListener;

use super::oauth_routes;
use super::protocol::{FLOOD_CHUNK, FLOOD_CHUNK_COUNT, Reply, error_message, reply_to};
use super::state::{Caller, Connection, SharedState};

const SESSION_HEADER: &str = "mcp-session-id";
const SERVER_ERROR: i32 = -32000;

/// Serves `/mcp` and, if the upstream has an authorization server, that server's endpoints on the same port.
pub async fn serve(listener: TcpListener, state: SharedState) {
    let mut routes = Router::new().route("/mcp", post(handle_message));
    if let Some(authorization) = &mut state.lock().authorization {
        authorization.issuer = format!("http://{}", listener.local_addr().unwrap());
        routes = routes.merge(oauth_routes::routes());
    }

    let service = routes.layer(DefaultBodyLimit::disable()).with_state(state);
    axum::serve(listener, service).await.unwrap();
}

/// Answers a `POST` to `/mcp`. It records the body, checks the token if the upstream needs a sign-in, finds the
/// session, and sends the reply in the form that the revision uses.
async fn handle_message(State(state): State<SharedState>, headers: HeaderMap, body: String) -> Response {
    state.lock().received.push_str(&body);

    let token = header(&headers, "authorization").and_then(|value| value.strip_prefix("Bearer "));
    if let Some(authorization) = &state.lock().authorization
        && !authorization.accepts(token)
    {
        return (StatusCode::UNAUTHORIZED, [("www-authenticate", authorization.challenge())]).into_response();
    }

    let message: Value = body.parse().unwrap_or_default();
    let Some(session) = find_or_open_session(&state, &headers, &message) else {
        let error = error_message(&Value::Null, SERVER_ERROR, "no session");
        return (StatusCode::BAD_REQUEST, Json(error)).into_response();
    };
    let credential = token.or(header(&headers, "api_key")).unwrap_or_default();
    let caller = Caller { connection: session, credential: credential.to_owned() };

    let is_modern = state.lock().is_modern;
    match reply_to(&message, &caller, &state).await {
        Reply::Nothing => StatusCode::ACCEPTED.into_response(),
        Reply::Message(reply) if is_modern => Json(reply).into_response(),
        Reply::Message(reply) => event_stream_response(&reply, session),
        Reply::Crash => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
        Reply::Flood => flood_response(),
    }
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

/// The id of the request's session, which is an index into the upstream's `connections`.
///
/// A request that names no session opens one if it is `initialize`, or if the revision is the modern one, which has no
/// handshake. Otherwise the result is `None`.
fn find_or_open_session(state: &SharedState, headers: &HeaderMap, message: &Value) -> Option<usize> {
    let named_session = header(headers, SESSION_HEADER).and_then(|id| id.parse().ok());
    if named_session.is_some() {
        return named_session;
    }

    let mut state = state.lock();
    if !state.is_modern && message["method"] != "initialize" {
        return None;
    }
    Some(state.add_connection(Connection::default()))
}

fn event_stream_response(reply: &Value, session: usize) -> Response {
    let headers = [("content-type", "text/event-stream".to_owned()), (SESSION_HEADER, session.to_string())];
    (headers, format!("event: message\ndata: {reply}\n\n")).into_response()
}

/// A response that sends a huge body and never finishes it, to test the node's limit on the size of a message.
fn flood_response() -> Response {
    let chunks = stream::repeat(Ok::<_, Infallible>(&FLOOD_CHUNK[..])).take(FLOOD_CHUNK_COUNT);
    let never_ending = chunks.chain(stream::pending());
    ([("content-type", "application/json")], Body::from_stream(never_ending)).into_response()
}
