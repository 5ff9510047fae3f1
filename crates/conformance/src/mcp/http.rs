//! An [`HttpSession`] is a running `braid mcp --http`, and the runner's conversation with it.
//!
//! A *modern* revision of MCP has no `initialize` handshake. Each of its requests carries the revision in `_meta`. A
//! *notice* is a notification from the server.

use std::process::Output;

use hyper::Request;
use hyper::header::{CONTENT_TYPE, HeaderMap, HeaderName};
use hyper::http::request::Builder;
use rustix::process::Signal;
use serde_json::{Value, json};
use tokio::process::{Child, Command};
use url::Url;

use super::http_body::MessageBody;
use super::messages::{self, BATCHING_REVISION, LISTEN_ACKNOWLEDGED, is_modern, updated_uri};
use crate::checks::secrets::Secrets;
use crate::outcome::{Outcome, Status};
use crate::system::announcement::start_server;
use crate::system::http_client::{self, HttpClient, Response};
use crate::system::process;

const SESSION_HEADER: &str = "mcp-session-id";

/// An MCP server on HTTP, with one client. Every response is checked for leaks.
#[derive(Debug)]
pub struct HttpSession {
    server: Child,
    client: HttpClient,
    /// What every request carries.
    headers: HeaderMap,
    secrets: Secrets,
    last_request_id: u64,
    /// The stream on which notices come, once there is a subscription.
    notices: Option<MessageBody>,
    /// The line in which the server gave its URL.
    pub first_line: String,
    pub url: Url,
    pub revision: String,
    /// The definitions from `tools/list`.
    pub tools: Vec<Value>,
}

impl HttpSession {
    /// Starts a server, greets it as `revision` requires, and lists its tools. `token` is sent as a bearer token.
    pub async fn open(command: Command, revision: &str, token: Option<&str>, secrets: Secrets) -> Self {
        let server = start_server(command).await;

        let mut session = Self {
            server: server.process,
            client: HttpClient::new(),
            headers: HeaderMap::new(),
            secrets,
            last_request_id: 0,
            notices: None,
            url: server.url,
            first_line: server.first_line,
            revision: revision.to_owned(),
            tools: Vec::new(),
        };
        session.set_standard_headers(token);
        if !is_modern(revision) {
            session.initialize().await;
        }
        let reply = session.request("tools/list", json!({})).await;
        session.tools = messages::listed_tools(&reply);
        session
    }

    fn set_standard_headers(&mut self, token: Option<&str>) {
        self.set_header("Accept", "application/json, text/event-stream");
        // `MCP-Protocol-Version` is newer than `BATCHING_REVISION`, so a client of that revision does not send it.
        if self.revision != BATCHING_REVISION {
            self.set_header("MCP-Protocol-Version", &self.revision.clone());
        }
        if let Some(token) = token {
            self.set_header("Authorization", &format!("Bearer {token}"));
        }
    }

    /// Does the handshake of an older revision. If the server gives a session id, every later request carries it.
    async fn initialize(&mut self) {
        let params = messages::initialize_params(&self.revision);
        let mut body = self.post_message("initialize", params).await.expect("a session");
        body.receive(|message| message.get("result").is_some()).await;

        if let Some(session_id) = body.headers().get(SESSION_HEADER) {
            self.headers.insert(SESSION_HEADER, session_id.clone());
        }
        self.post_message("notifications/initialized", json!({})).await.expect("an open session");
    }

    /// Sets a header for every later request.
    pub fn set_header(&mut self, name: &str, value: &str) {
        let name: HeaderName = name.parse().unwrap();
        self.headers.insert(name, value.parse().unwrap());
    }

    /// Leaves a header out of every later request.
    pub fn remove_header(&mut self, name: &str) {
        self.headers.remove(name);
    }

    /// Sends a request, and returns the whole reply. For an HTTP error the reply is `{status, error}`.
    pub async fn request(&mut self, method: &str, params: Value) -> Value {
        match self.post_message(method, params).await {
            Ok(mut body) => body.receive(|message| message["id"] == self.last_request_id).await,
            Err(http_error) => http_error,
        }
    }

    /// Posts any text. The reply is `{status, body}`, where `body` is null if the response holds no JSON.
    pub async fn post_text(&self, text: String) -> Value {
        let response = self.send(self.new_post(), text).await;
        let status = response.status().as_u16();
        let text = self.read_text(response).await;

        let json = first_event_data(&text).unwrap_or(&text);
        if !json.starts_with(['[', '{']) {
            return json!({"status": status, "body": null});
        }
        json!({"status": status, "body": messages::parse_message_or_batch(json, &self.revision)})
    }

    /// Subscribes to a resource as the revision requires.
    pub async fn subscribe(&mut self, uri: &str) {
        let stream = if is_modern(&self.revision) {
            self.subscribe_by_listening(uri).await
        } else {
            self.subscribe_on_session_stream(uri).await
        };
        self.notices = Some(stream);
    }

    /// Subscribes in a modern revision, and returns the stream of notices. That stream is the response to
    /// `subscriptions/listen`.
    async fn subscribe_by_listening(&mut self, uri: &str) -> MessageBody {
        let params = json!({"notifications": {"resourceSubscriptions": [uri]}});
        let mut stream = self.post_message("subscriptions/listen", params).await.expect("a stream");
        stream.receive(|message| message["method"] == LISTEN_ACKNOWLEDGED).await;
        stream
    }

    /// Subscribes in an older revision, and returns the stream of notices. A separate `GET` opens that stream.
    async fn subscribe_on_session_stream(&mut self, uri: &str) -> MessageBody {
        let stream = self.send_for_messages(Request::get(self.url.as_str()), String::new()).await.expect("a stream");
        let reply = self.request("resources/subscribe", json!({"uri": uri})).await;
        let outcome = Outcome::of_request(reply);
        assert!(outcome.status == Status::Success, "{outcome}");
        stream
    }

    /// Takes the next update notice for `uri`.
    pub async fn await_update(&mut self, uri: &str) {
        let notices = self.notices.as_mut().expect("a subscription");
        notices.receive(|message| updated_uri(message) == Some(uri)).await;
    }

    /// Signals the server, and waits for its exit. The client's streams stay open until then.
    pub async fn stop(self, signal: Signal) -> Output {
        process::send_signal(&self.server, signal);
        process::finish(self.server).await
    }

    /// Posts a JSON-RPC message. It is a notification if `method` begins with `notifications/`, and otherwise a request
    /// with a new id. For an HTTP error, the error is `{status, error}`.
    async fn post_message(&mut self, method: &str, mut params: Value) -> Result<MessageBody, Value> {
        let mut post = self.new_post();
        if is_modern(&self.revision) {
            params["_meta"] = messages::request_meta(&self.revision);
            post = post.header("Mcp-Method", method);
            if let Some(name) = params["name"].as_str().or(params["uri"].as_str()) {
                post = post.header("Mcp-Name", name);
            }
        }

        let message = if method.starts_with("notifications/") {
            messages::notification(method, params)
        } else {
            self.last_request_id += 1;
            messages::request(self.last_request_id, method, params)
        };
        self.send_for_messages(post, message.to_string()).await
    }

    fn new_post(&self) -> Builder {
        Request::post(self.url.as_str()).header(CONTENT_TYPE, "application/json")
    }

    /// Sends a request, and returns its body to be read as MCP messages. For an HTTP error, the error is `{status,
    /// error}`, which steps treat as a JSON-RPC error.
    async fn send_for_messages(&self, request: Builder, body: String) -> Result<MessageBody, Value> {
        let response = self.send(request, body).await;
        let status = response.status();
        if status.is_success() {
            return Ok(MessageBody::new(response, self.secrets.clone()));
        }
        let text = self.read_text(response).await;
        Err(json!({"status": status.as_u16(), "error": text}))
    }

    async fn send(&self, request: Builder, body: String) -> Response {
        let mut request = request.body(body).unwrap();
        request.headers_mut().extend(self.headers.clone());

        let response = self.client.send(request).await;
        self.secrets.assert_absent("a response's headers", &format!("{:?}", response.headers()));
        response
    }

    async fn read_text(&self, response: Response) -> String {
        let text = http_client::read_text(response).await;
        self.secrets.assert_absent("a response", &text);
        text
    }
}

/// The data of the first event that has any, if `body` is a stream of events.
fn first_event_data(body: &str) -> Option<&str> {
    body.lines().filter_map(|line| line.strip_prefix("data: ")).find(|data| !data.is_empty())
}
