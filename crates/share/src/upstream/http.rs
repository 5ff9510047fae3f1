//! A server that is a URL: Streamable HTTP, with its secrets as headers and its token on each request.

use std::collections::HashMap;
use std::error::Error as StdError;
use std::sync::Arc;

use braid_base::error::{Result, UserError};
use futures_util::stream::BoxStream;
use futures_util::{StreamExt, TryStreamExt};
use reqwest::header::{self, HeaderMap, HeaderName, HeaderValue};
use reqwest::{StatusCode, redirect};
use rmcp::model::{ClientJsonRpcMessage, ClientRequest};
use rmcp::transport::streamable_http_client::{
    SseError, StreamableHttpClient, StreamableHttpClientTransport, StreamableHttpClientTransportConfig,
    StreamableHttpError, StreamableHttpPostResponse,
};

use super::{Tap, tokens};
use crate::Node;
use crate::server::Server;

const LARGEST_PAGE: usize = 16 << 20;

type Failure = StreamableHttpError<reqwest::Error>;
type Headers = HashMap<HeaderName, HeaderValue>;

/// A client that takes its headers to no other origin.
pub fn client(headers: HeaderMap) -> Result<reqwest::Client> {
    braid_system::tls::provider();
    let redirects = redirect::Policy::custom(|attempt| {
        let keeps_body = matches!(attempt.status(), StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT);
        let stays = attempt.previous().iter().all(|earlier| earlier.origin() == attempt.url().origin());
        if keeps_body && stays && attempt.previous().len() < 5 { attempt.follow() } else { attempt.stop() }
    });
    // A connection that was kept may have died, and a call cannot be sent twice.
    let client = reqwest::Client::builder().pool_max_idle_per_host(0).retry(reqwest::retry::never());
    client.redirect(redirects).default_headers(headers).build().map_err(|error| UserError::new(explain(&error)))
}

pub fn transport(
    node: &Node,
    server: &Server,
    url: &str,
    tap: Tap,
) -> Result<StreamableHttpClientTransport<Authorised>> {
    let header = |(name, value): (&String, &String)| Some((name.parse().ok()?, value.try_into().ok()?));
    let http = client(server.given_secrets().filter_map(header).collect())?;
    let mut config = StreamableHttpClientTransportConfig::with_uri(url);
    // A new session may have other tools than those that were checked against the pin.
    config.reinit_on_expired_session = false;
    Ok(StreamableHttpClientTransport::with_client(
        Authorised { http, node: node.clone(), server: server.target.key(), tap },
        config,
    ))
}

#[derive(Clone)]
pub struct Authorised {
    http: reqwest::Client,
    node: Node,
    server: String,
    tap: Tap,
}

impl Authorised {
    /// Posts as rmcp would, but lets the tap hear the answer. A listing may be repeated, so rmcp does that to explain a failure.
    async fn list(
        &self,
        uri: &Arc<str>,
        message: &ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        token: Option<String>,
        headers: &Headers,
    ) -> Result<StreamableHttpPostResponse, Failure> {
        let mut request = self.http.post(&**uri).header(header::ACCEPT, "application/json, text/event-stream");
        request = session.iter().fold(request, |request, session| request.header("mcp-session-id", &**session));
        request = token
            .iter()
            .fold(request.headers(headers.clone().into_iter().collect()), reqwest::RequestBuilder::bearer_auth);
        let response = request.json(message).send().await?;
        if !response.status().is_success() {
            return self.http.post_message(uri.clone(), message.clone(), session, token, headers.clone()).await;
        }
        let is_stream = response
            .headers()
            .get(header::CONTENT_TYPE)
            .is_some_and(|kind| kind.as_bytes().starts_with(b"text/event-stream"));
        let (mut size, tap) = (0, self.tap.clone());
        let body = response.bytes_stream().map(move |piece| {
            size += piece.as_ref().map_or(0, |piece| piece.len());
            if size > LARGEST_PAGE { Err(Failure::ResponseBodyTooLarge { max_size: LARGEST_PAGE }) } else { Ok(piece?) }
        });
        if is_stream {
            return Ok(StreamableHttpPostResponse::Sse(
                sse_stream::SseStream::from_bytes_stream(body).inspect_ok(move |event| tap.hear_event(event)).boxed(),
                None,
            ));
        }
        let json = body.try_collect::<Vec<_>>().await?.concat();
        tap.hear_message(&json);
        Ok(StreamableHttpPostResponse::Json(serde_json::from_slice(&json)?, None))
    }

    /// A request that is turned away for its token was not acted on, so it may go again with a new one.
    async fn send<T, F: Future<Output = Result<T, Failure>>>(
        &self,
        send: impl Fn(Option<String>) -> F,
    ) -> Result<T, Failure> {
        let token = tokens::access(&self.node, &self.server, None).await.map_err(std::io::Error::other)?;
        match send(token.clone()).await {
            Err(failure) if token.is_some() && is_unauthorised(&failure) => {
                match tokens::access(&self.node, &self.server, token).await.map_err(std::io::Error::other)? {
                    None => Err(failure),
                    fresh => send(fresh).await,
                }
            }
            outcome => outcome,
        }
    }
}

impl StreamableHttpClient for Authorised {
    type Error = reqwest::Error;

    async fn post_message(
        &self,
        uri: Arc<str>,
        message: ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        _: Option<String>,
        headers: Headers,
    ) -> Result<StreamableHttpPostResponse, Failure> {
        if matches!(&message, ClientJsonRpcMessage::Request(asked) if matches!(asked.request, ClientRequest::ListToolsRequest(_)))
        {
            return self.send(|token| self.list(&uri, &message, session.clone(), token, &headers)).await;
        }
        self.send(|token| self.http.post_message(uri.clone(), message.clone(), session.clone(), token, headers.clone()))
            .await
    }

    async fn delete_session(
        &self,
        uri: Arc<str>,
        session: Arc<str>,
        _: Option<String>,
        headers: Headers,
    ) -> Result<(), Failure> {
        self.send(|token| self.http.delete_session(uri.clone(), session.clone(), token, headers.clone())).await
    }

    /// Only to resume an answer: the node has no use for a server's notices.
    async fn get_stream(
        &self,
        uri: Arc<str>,
        session: Option<Arc<str>>,
        last_event: Option<String>,
        _: Option<String>,
        headers: Headers,
    ) -> Result<BoxStream<'static, Result<sse_stream::Sse, SseError>>, Failure> {
        if last_event.is_none() {
            return Err(Failure::ServerDoesNotSupportSse);
        }
        let tap = self.tap.clone();
        let events = self
            .send(|token| {
                self.http.get_stream(uri.clone(), session.clone(), last_event.clone(), token, headers.clone())
            })
            .await?;
        Ok(events.inspect_ok(move |event| tap.hear_event(event)).boxed())
    }
}

fn is_unauthorised(failure: &Failure) -> bool {
    match failure {
        Failure::AuthRequired(_) => true,
        Failure::HttpStatus(error) => error.status == StatusCode::UNAUTHORIZED,
        _ => false,
    }
}

/// `Some` if the error is a demand for a sign-in, with its challenge if it has one.
pub fn wants_sign_in(error: &(dyn StdError + 'static)) -> Option<Option<String>> {
    match error.downcast_ref::<Failure>()? {
        Failure::AuthRequired(demand) => Some(Some(demand.www_authenticate_header.clone())),
        Failure::InsufficientScope(demand) => Some(Some(demand.www_authenticate_header.clone())),
        failure => is_unauthorised(failure).then_some(None),
    }
}

/// An error's first cause, which is the telling one, and leaves out the URL.
pub fn explain(error: &(dyn StdError + 'static)) -> String {
    let error = match error.downcast_ref::<Failure>() {
        Some(Failure::Client(error)) => error,
        _ => error,
    };
    std::iter::successors(Some(error), |error| (*error).source()).last().unwrap_or(error).to_string()
}
