//! Middleware that reads the body of a POST before rmcp does, to limit it, repair its text, and serve a batch.
//!
//! rmcp takes one message in each request. So each member of a batch goes to it as a request of its own, with the same
//! headers, and passes every check that it would have met alone.

use axum::Json;
use axum::body::{Body, to_bytes};
use axum::extract::Request;
use axum::http::request::Parts;
use axum::http::{HeaderMap, Method, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use braid_base::error::{Result, UserError};
use braid_core::shape;
use futures_util::StreamExt;
use futures_util::future::join_all;
use serde_json::{Value, json};
use sse_stream::SseStream;

use crate::mcp::incoming::{self, BATCH_REVISION, Batch, MAX_MESSAGE_SIZE};

/// Refuses a POST that is too large, serves one that holds a batch, and passes every other request on to rmcp.
pub(super) async fn preprocess(request: Request, next: Next) -> Response {
    if request.method() != Method::POST {
        return next.run(request).await;
    }

    let (head, body) = request.into_parts();
    let json = match read_body(body).await {
        Ok(json) => json,
        Err(error) => return (StatusCode::PAYLOAD_TOO_LARGE, format!("{}\n", error.message)).into_response(),
    };

    if incoming::is_batch(&json)
        && allows_batch(&head.headers)
        && let Ok(batch) = Batch::parse(&json, Some(&BATCH_REVISION))
        && !batch.messages.is_empty()
    {
        return serve_batch(&head, batch, next).await;
    }
    // This is a single message, or an array that cannot be served as a batch. rmcp checks the headers, and then serves
    // the message or refuses the array.
    next.run(Request::from_parts(head, Body::from(json))).await
}

/// Reads a whole body, and replaces any escape that is half of a surrogate pair, which serde_json would refuse. Fails
/// if the body has too many bytes, or too many JSON values.
async fn read_body(body: Body) -> Result<Vec<u8>> {
    let Ok(bytes) = to_bytes(body, MAX_MESSAGE_SIZE.max).await else {
        let limit = MAX_MESSAGE_SIZE.description;
        return Err(UserError::new(format!("the message is incomplete, or over the limit of {limit}")));
    };
    shape::check_value_count(&bytes)?;
    Ok(incoming::replace_lone_surrogates(&bytes).into_owned())
}

/// Whether a request may hold a batch. It must belong to a session, and use [`BATCH_REVISION`] of MCP.
fn allows_batch(headers: &HeaderMap) -> bool {
    let is_in_session = headers.contains_key("mcp-session-id");
    // This header is newer than `BATCH_REVISION`, and clients of every later revision send it. So a request without it
    // is taken to use `BATCH_REVISION`.
    let revision = headers.get("mcp-protocol-version");
    is_in_session && revision.is_none_or(|revision| revision == BATCH_REVISION.as_str())
}

/// Gives each member of a batch to rmcp, and answers with all of their replies in one JSON array.
async fn serve_batch(head: &Parts, batch: Batch, next: Next) -> Response {
    let mut event_streams = Vec::new();
    for message in batch.messages {
        let request = Request::from_parts(head.clone(), Body::from(json!(message).to_string()));
        let response = next.clone().run(request).await;
        match response.status() {
            StatusCode::OK => event_streams.push(response.into_body()),
            // The member is a notification, which has no reply.
            StatusCode::ACCEPTED => {}
            // Any other status is a fault in the headers or the session. All the members share those, so this response
            // answers the whole batch.
            _ => return response,
        }
    }

    let answers = join_all(event_streams.into_iter().map(wait_for_reply)).await;
    let mut replies = batch.error_replies;
    replies.extend(answers.into_iter().flatten());

    if replies.is_empty() {
        return StatusCode::ACCEPTED.into_response();
    }
    Json(replies).into_response()
}

/// Finds the reply in one request's stream of events. There is none if the request was cancelled.
async fn wait_for_reply(event_stream: Body) -> Option<Value> {
    let mut events = SseStream::from_bytes_stream(event_stream.into_data_stream());
    while let Some(Ok(event)) = events.next().await {
        let data = event.data.unwrap_or_default();
        let Ok(message) = serde_json::from_str::<Value>(&data) else {
            continue;
        };
        if message.get("result").is_some() || message.get("error").is_some() {
            return Some(message);
        }
    }
    None
}
