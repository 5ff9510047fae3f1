//! A server that is a URL. It speaks Streamable HTTP, and each request carries its secrets and its access token.

use std::collections::HashMap;
use std::io;
use std::sync::Arc;

use braid_base::error::UserError;
use futures_util::stream::BoxStream;
use futures_util::{Stream, StreamExt, TryStreamExt};
use reqwest::header::{self, HeaderMap, HeaderName, HeaderValue};
use rmcp::model::{ClientJsonRpcMessage, ClientRequest};
use rmcp::transport::streamable_http_client::{
    SseError, StreamableHttpClient, StreamableHttpClientTransport, StreamableHttpClientTransportConfig,
    StreamableHttpPostResponse,
};
use sse_stream::{Sse, SseStream};

use super::error::UpstreamError;
use super::http_client::{self, HttpError};
use super::recorder::ListingRecorder;
use super::tokens;
use crate::model::server::Server;
use crate::store::Node;

/// The limit on one page of a listing.
const MAX_PAGE_BYTES: usize = 16 << 20;

type Headers = HashMap<HeaderName, HeaderValue>;
type EventStream = BoxStream<'static, Result<Sse, SseError>>;

/// Makes the transport that rmcp reaches a server through.
pub fn transport(
    node: &Node,
    server: &Server,
    url: &str,
    recorder: ListingRecorder,
) -> Result<StreamableHttpClientTransport<AuthorizedClient>, UpstreamError> {
    let http = http_client::build(secret_headers(server))
        .map_err(|error| UpstreamError::Failed(http_client::root_cause(&error)))?;
    let client = AuthorizedClient { http, node: node.clone(), server_key: server.key(), recorder };

    let mut config = StreamableHttpClientTransportConfig::with_uri(url);
    // If the session expires, rmcp must not start another by itself. The tools of a new session would not have been
    // checked against the pin.
    config.reinit_on_expired_session = false;
    Ok(StreamableHttpClientTransport::with_client(client, config))
}

/// The server's secrets, as the headers to send with each request.
fn secret_headers(server: &Server) -> HeaderMap {
    let mut headers = HeaderMap::new();
    for (name, value) in server.given_secrets() {
        // The name and the value were checked when the secret was set, so neither conversion should fail.
        if let (Ok(name), Ok(value)) = (HeaderName::try_from(name), HeaderValue::try_from(value)) {
            headers.append(name, value);
        }
    }
    headers
}

/// An HTTP client that adds the server's current access token to each request, and records its listings.
#[derive(Clone)]
pub struct AuthorizedClient {
    http: reqwest::Client,
    node: Node,
    server_key: String,
    recorder: ListingRecorder,
}

/// Each method ignores the token that rmcp passes, and uses the one in the store.
impl StreamableHttpClient for AuthorizedClient {
    type Error = reqwest::Error;

    /// Posts one message. A request for the list of tools takes its own path, so that the raw answer can be recorded.
    async fn post_message(
        &self,
        uri: Arc<str>,
        message: ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        _token: Option<String>,
        headers: Headers,
    ) -> Result<StreamableHttpPostResponse, HttpError> {
        if is_listing_request(&message) {
            let post = |token| self.post_and_record(&uri, &message, session.clone(), token, &headers);
            return self.send_with_token(post).await;
        }
        let post =
            |token| self.http.post_message(uri.clone(), message.clone(), session.clone(), token, headers.clone());
        self.send_with_token(post).await
    }

    async fn delete_session(
        &self,
        uri: Arc<str>,
        session: Arc<str>,
        _token: Option<String>,
        headers: Headers,
    ) -> Result<(), HttpError> {
        let delete = |token| self.http.delete_session(uri.clone(), session.clone(), token, headers.clone());
        self.send_with_token(delete).await
    }

    /// Opens a stream only to resume an answer that was cut off. The node has no use for a server's notifications.
    async fn get_stream(
        &self,
        uri: Arc<str>,
        session: Option<Arc<str>>,
        last_event: Option<String>,
        _token: Option<String>,
        headers: Headers,
    ) -> Result<EventStream, HttpError> {
        if last_event.is_none() {
            return Err(HttpError::ServerDoesNotSupportSse);
        }
        let get =
            |token| self.http.get_stream(uri.clone(), session.clone(), last_event.clone(), token, headers.clone());
        let events = self.send_with_token(get).await?;
        Ok(self.record_events(events))
    }
}

impl AuthorizedClient {
    /// Sends a request with the current access token. If the server rejects that, sends it once more with a new one.
    ///
    /// This is safe even for a call, because a request that was turned away for its token was not acted on.
    async fn send_with_token<T, F: Future<Output = Result<T, HttpError>>>(
        &self,
        send: impl Fn(Option<String>) -> F,
    ) -> Result<T, HttpError> {
        let token = self.access_token(None).await?;
        let rejection = match send(token.clone()).await {
            Err(error) if token.is_some() && http_client::is_unauthorized(&error) => error,
            outcome => return outcome,
        };

        match self.access_token(token).await? {
            Some(new_token) => send(Some(new_token)).await,
            None => Err(rejection),
        }
    }

    /// Calls [`tokens::access_token`], and wraps a failure in an `io::Error`.
    ///
    /// That is the one kind of error that rmcp passes on with our own message intact.
    async fn access_token(&self, rejected_token: Option<String>) -> io::Result<Option<String>> {
        let token = tokens::access_token(&self.node, &self.server_key, rejected_token).await;
        token.map_err(|error| io::Error::other(UserError::from(error)))
    }

    /// Posts a request for a listing as rmcp would, and lets the recorder see the answer.
    async fn post_and_record(
        &self,
        uri: &Arc<str>,
        message: &ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        token: Option<String>,
        headers: &Headers,
    ) -> Result<StreamableHttpPostResponse, HttpError> {
        let mut request = self.http.post(&**uri).header(header::ACCEPT, "application/json, text/event-stream");
        if let Some(session) = &session {
            request = request.header("mcp-session-id", &**session);
        }
        request = request.headers(HeaderMap::from_iter(headers.clone()));
        if let Some(token) = &token {
            request = request.bearer_auth(token);
        }

        let response = request.json(message).send().await?;
        if !response.status().is_success() {
            // A listing is safe to repeat, so rmcp is left to make the request again and to interpret the failure.
            return self.http.post_message(uri.clone(), message.clone(), session, token, headers.clone()).await;
        }
        self.read_and_record(response).await
    }

    /// Reads a successful response, which is either one JSON message or a stream of events.
    async fn read_and_record(&self, response: reqwest::Response) -> Result<StreamableHttpPostResponse, HttpError> {
        let content_type = response.headers().get(header::CONTENT_TYPE);
        let is_event_stream = content_type.is_some_and(|value| value.as_bytes().starts_with(b"text/event-stream"));

        let mut size = 0;
        let body = response.bytes_stream().map(move |chunk| {
            let chunk = chunk?;
            size += chunk.len();
            if size > MAX_PAGE_BYTES {
                return Err(HttpError::ResponseBodyTooLarge { max_size: MAX_PAGE_BYTES });
            }
            Ok(chunk)
        });

        if is_event_stream {
            let events = self.record_events(SseStream::from_bytes_stream(body));
            return Ok(StreamableHttpPostResponse::Sse(events, None));
        }
        let chunks: Vec<_> = body.try_collect().await?;
        let json = chunks.concat();
        self.recorder.record_message(&json);
        Ok(StreamableHttpPostResponse::Json(serde_json::from_slice(&json)?, None))
    }

    /// Passes the events on unchanged, and shows each to the recorder on the way.
    fn record_events(&self, events: impl Stream<Item = Result<Sse, SseError>> + Send + 'static) -> EventStream {
        let recorder = self.recorder.clone();
        events.inspect_ok(move |event| recorder.record_event(event)).boxed()
    }
}

fn is_listing_request(message: &ClientJsonRpcMessage) -> bool {
    match message {
        ClientJsonRpcMessage::Request(request) => matches!(request.request, ClientRequest::ListToolsRequest(_)),
        _ => false,
    }
}
