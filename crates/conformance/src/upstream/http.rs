//! An upstream on Streamable HTTP: with sessions and event streams in the old era, and plain JSON in the new.

use std::convert::Infallible;

use axum::{
    Json, Router,
    body::Body,
    extract::{DefaultBodyLimit, State},
    http::{HeaderMap, StatusCode},
    response::{IntoResponse, Response},
    routing::post,
};
use futures_util::{StreamExt, stream};
use serde_json::Value;
use tokio::net::TcpListener;

use super::{Connection, FLOOD, Reply, Shared, error, oauth};

pub(super) async fn serve(listener: TcpListener, shared: Shared) {
    let mut routes = Router::new().route("/mcp", post(receive));
    if let Some(authority) = &mut shared.state().authority {
        authority.issuer = format!("http://{}", listener.local_addr().unwrap());
        routes = routes.merge(oauth::routes(&authority.issuer));
    }
    axum::serve(listener, routes.layer(DefaultBodyLimit::disable()).with_state(shared)).await.unwrap();
}

async fn receive(State(shared): State<Shared>, headers: HeaderMap, body: String) -> Response {
    shared.state().received.push_str(&body);
    let header = |name: &str| headers.get(name).and_then(|value| value.to_str().ok());
    let token = header("authorization").and_then(|value| value.strip_prefix("Bearer "));
    if let Some(challenge) = shared.state().authority.as_ref().and_then(|authority| authority.challenge(token)) {
        return (StatusCode::UNAUTHORIZED, [("www-authenticate", challenge)]).into_response();
    }

    let (message, is_modern) = (body.parse::<Value>().unwrap_or_default(), shared.state().is_modern);
    let session = match header("mcp-session-id").and_then(|id| id.parse().ok()) {
        Some(session) => session,
        None if is_modern || message["method"] == "initialize" => shared.connect(Connection::default()),
        None => return (StatusCode::BAD_REQUEST, Json(error(&Value::Null, -32000, "no session"))).into_response(),
    };
    match shared.answer(&message, session, token.or(header("api_key")).unwrap_or_default()).await {
        Reply::Nothing => StatusCode::ACCEPTED.into_response(),
        Reply::Message(message) if is_modern => Json(message).into_response(),
        Reply::Message(message) => {
            let headers = [("content-type", "text/event-stream".into()), ("mcp-session-id", session.to_string())];
            (headers, format!("event: message\ndata: {message}\n\n")).into_response()
        }
        Reply::Crash => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
        Reply::Flood => {
            let bytes = stream::repeat(Ok::<_, Infallible>(&FLOOD[..])).take(1024).chain(stream::pending());
            ([("content-type", "application/json")], Body::from_stream(bytes)).into_response()
        }
    }
}
