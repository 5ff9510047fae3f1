//! Middleware that checks the token of each request, and redacts each response.

use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use braid_system::http::has_bearer;
use futures_util::{StreamExt, stream};

use crate::mcp::redactor::Redactor;

/// Answers 401 to a request that lacks the bearer token.
pub(super) async fn require_token(State(token): State<Arc<str>>, request: Request, next: Next) -> Response {
    if !has_bearer(request.headers(), &token) {
        let headers = [(header::WWW_AUTHENTICATE, "Bearer")];
        let text = "this server needs the token in its BRAID_MCP_TOKEN\n";
        return (StatusCode::UNAUTHORIZED, headers, text).into_response();
    }
    next.run(request).await
}

/// Takes the doc id out of a response's body, as it streams.
pub(super) async fn redact_response(State(mut redactor): State<Redactor>, response: Response) -> Response {
    let (mut head, body) = response.into_parts();
    // Redaction changes the length.
    head.headers.remove(header::CONTENT_LENGTH);

    // Each chunk is wrapped in `Some`, and one `None` is added to mark the end of the body. There the redactor is
    // flushed, since it holds back the last word of a chunk in case that is the start of a doc id.
    let chunks = body.into_data_stream().map(Some).chain(stream::iter([None]));
    let redacted_chunks = chunks.map(move |chunk| match chunk {
        Some(Ok(bytes)) => Ok(redactor.push(&bytes)),
        Some(Err(error)) => Err(error),
        None => Ok(redactor.flush()),
    });
    Response::from_parts(head, Body::from_stream(redacted_chunks))
}
