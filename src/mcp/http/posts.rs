//! Reads the body of a POST before rmcp does, to mend its text and to serve a batch.
//!
//! rmcp takes one message a request. So each member of a batch goes to it as a request of its own, with
//! the same headers, and passes every check that it would have met alone.

use axum::body::{Body, to_bytes};
use axum::extract::Request;
use axum::http::request::Parts;
use axum::http::{Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use futures_util::StreamExt;
use futures_util::future::join_all;
use serde_json::Value;
use sse_stream::SseStream;

use crate::mcp::MESSAGE;
use crate::mcp::incoming::{self, BATCH_REVISION, Batch};

pub async fn prepare(request: Request, next: Next) -> Response {
    if request.method() != Method::POST {
        return next.run(request).await;
    }
    let (head, body) = request.into_parts();
    let Ok(body) = to_bytes(body, MESSAGE.max).await else {
        let why = format!("the message is cut short, or over the limit of {}\n", MESSAGE.description);
        return (StatusCode::PAYLOAD_TOO_LARGE, why).into_response();
    };
    if let Err(error) = braid_core::shape::check_value_count(&body) {
        return (StatusCode::PAYLOAD_TOO_LARGE, format!("{}\n", error.message)).into_response();
    }
    let json = incoming::mend(&body).into_owned();
    drop(body);
    if incoming::is_batch(&json)
        && may_batch(&head)
        && let Ok(batch) = Batch::read(&json, Some(&BATCH_REVISION))
        && !batch.messages.is_empty()
    {
        return serve_batch(&head, batch, next).await;
    }
    // rmcp refuses any other array, once it has checked the headers.
    next.run(Request::from_parts(head, json.into())).await
}

/// A batch needs an open session. The revisions after it name themselves in a header that it did not yet have.
fn may_batch(head: &Parts) -> bool {
    let revision = head.headers.get("mcp-protocol-version");
    head.headers.contains_key("mcp-session-id") && revision.is_none_or(|revision| revision == BATCH_REVISION.as_str())
}

async fn serve_batch(head: &Parts, batch: Batch, next: Next) -> Response {
    let mut streams = Vec::new();
    for message in batch.messages {
        let body = Body::from(serde_json::json!(message).to_string());
        let response = next.clone().run(Request::from_parts(head.clone(), body)).await;
        match response.status() {
            StatusCode::OK => streams.push(response.into_body()),
            StatusCode::ACCEPTED => {}
            // The fault is in the headers or the session, which all the members share.
            _ => return response,
        }
    }
    let mut replies = batch.refusals;
    replies.extend(join_all(streams.into_iter().map(find_reply)).await.into_iter().flatten());
    if replies.is_empty() {
        return StatusCode::ACCEPTED.into_response();
    }
    ([(header::CONTENT_TYPE, "application/json")], Value::from(replies).to_string()).into_response()
}

/// The reply in one request's stream of events. There is none if the request was cancelled.
async fn find_reply(stream: Body) -> Option<Value> {
    let mut events = SseStream::from_bytes_stream(stream.into_data_stream());
    while let Some(Ok(event)) = events.next().await {
        let message: Value = serde_json::from_str(&event.data.unwrap_or_default()).unwrap_or_default();
        if message.get("result").is_some() || message.get("error").is_some() {
            return Some(message);
        }
    }
    None
}
