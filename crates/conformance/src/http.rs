//! An `HttpServer` is `braid mcp --http` with one client, which speaks raw JSON.

use std::process::Output;

use reqwest::{
    Client, RequestBuilder, Response, Url,
    header::{AUTHORIZATION, HeaderMap, HeaderName},
};
use rustix::process::Signal;
use serde_json::{Value, json};
use tokio::{
    io::AsyncReadExt,
    process::{Child, Command},
};

use crate::{
    invariants::{self, Secrets},
    machine::{self, in_time},
    mcp::{BATCHING, MODERN, hello, message_or_batch, meta, updated_uri},
    outcome::{Outcome, Status},
};

#[derive(Debug)]
pub struct HttpServer {
    child: Child,
    pub url: Url,
    client: Client,
    pub revision: String,
    /// What every request carries.
    pub headers: HeaderMap,
    secrets: Secrets,
    pub tools: Vec<Value>,
    last_id: u64,
    /// The stream on which notices come.
    notices: Option<Body>,
}

/// The messages of a response, which is either one JSON value or a stream of events.
#[derive(Debug)]
struct Body {
    response: Response,
    unread: Vec<u8>,
    secrets: Secrets,
}

impl Body {
    async fn find(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        let is_stream = self.response.headers()["content-type"].as_bytes().starts_with(b"text/event-stream");
        in_time("a message", async {
            loop {
                let Some(end) = self.unread.iter().position(|&byte| byte == b'\n').filter(|_| is_stream) else {
                    match self.response.chunk().await.unwrap() {
                        Some(chunk) => self.unread.extend(chunk),
                        None if is_stream => panic!("the stream ended"),
                        None => return invariants::protocol_message(&self.take(self.unread.len())),
                    }
                    continue;
                };
                let line = self.take(end + 1);
                let data = line.strip_prefix("data:").filter(|data| !data.trim().is_empty());
                if let Some(message) = data.map(invariants::protocol_message).filter(&wanted) {
                    return message;
                }
            }
        })
        .await
    }

    fn take(&mut self, size: usize) -> String {
        let text = String::from_utf8(self.unread.drain(..size).collect()).expect("a body in UTF-8");
        self.secrets.assert_absent("a response", &text);
        text
    }
}

impl HttpServer {
    /// Starts a server, and returns it with the first line that it printed.
    pub async fn open(mut command: Command, revision: &str, token: Option<String>, secrets: Secrets) -> (Self, String) {
        let mut child = command.spawn().expect("the server should start");
        let mut output = String::new();
        while !output.ends_with('\n') {
            match in_time("the server to listen", child.stdout.as_mut().unwrap().read_u8()).await {
                Ok(byte) => output.push(byte.into()),
                Err(_) => panic!("the server ended: {}", Outcome::of_process(machine::finish(child, "").await)),
            }
        }
        let url: Url = output.strip_prefix("listening on ").and_then(|url| url.trim().parse().ok()).expect("a URL");
        assert_eq!(url.host_str(), Some("127.0.0.1"));

        // reqwest wants a TLS provider even for plain HTTP.
        #[allow(deprecated)]
        drop(rustls::crypto::ring::default_provider().install_default());
        let client = Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
        let (headers, tools, last_id, notices) = Default::default();
        let mut server =
            Self { child, url, client, revision: revision.into(), headers, secrets, tools, last_id, notices };
        server.set_header("Accept", "application/json, text/event-stream");
        // The header came with the revision after that one.
        if revision != BATCHING {
            server.set_header("MCP-Protocol-Version", revision);
        }
        if let Some(token) = token {
            server.set_header(AUTHORIZATION.as_str(), &format!("Bearer {token}"));
        }
        if revision != MODERN {
            server.initialize().await;
        }
        let list = server.request("tools/list", json!({})).await;
        server.tools = list["result"]["tools"].as_array().unwrap_or_else(|| panic!("no tools: {list}")).clone();
        (server, output)
    }

    /// The client's streams stay open until the server has gone.
    pub async fn stop(self, signal: Signal) -> Output {
        machine::signal(&self.child, signal);
        machine::finish(self.child, "").await
    }

    pub async fn subscribe(&mut self, uri: &str) {
        self.notices = Some(if self.revision != MODERN {
            let stream = self.send(self.client.get(self.url.clone())).await.expect("a stream");
            let outcome = Outcome::of_request(self.request("resources/subscribe", json!({"uri": uri})).await);
            assert!(outcome.status == Status::Success, "{outcome}");
            stream
        } else {
            let filter = json!({"notifications": {"resourceSubscriptions": [uri]}});
            let mut stream = self.post("subscriptions/listen", filter).await.expect("a stream");
            stream.find(|message| message["method"] == "notifications/subscriptions/acknowledged").await;
            stream
        });
    }

    pub async fn await_update(&mut self, uri: &str) {
        let notices = self.notices.as_mut().expect("a subscription");
        notices.find(|message| updated_uri(message) == Some(uri)).await;
    }

    /// A status other than success is given in the form of a reply.
    async fn send(&self, request: RequestBuilder) -> Result<Body, Value> {
        let response = in_time("a response", request.headers(self.headers.clone()).send()).await.unwrap();
        self.secrets.assert_absent("a response's headers", &format!("{:?}", response.headers()));
        let status = response.status();
        if status.is_success() {
            return Ok(Body { response, unread: Vec::new(), secrets: self.secrets.clone() });
        }
        let text = in_time("a body", response.text()).await.unwrap();
        self.secrets.assert_absent("a response", &text);
        Err(json!({"status": status.as_u16(), "error": text}))
    }

    async fn post(&mut self, method: &str, mut params: Value) -> Result<Body, Value> {
        let mut request = self.client.post(self.url.clone()).header("Content-Type", "application/json");
        if self.revision == MODERN {
            params["_meta"] = meta(&self.revision);
            request = request.header("Mcp-Method", method);
            if let Some(name) = params["name"].as_str().or(params["uri"].as_str()) {
                request = request.header("Mcp-Name", name);
            }
        }
        let mut message = json!({"jsonrpc": "2.0", "method": method, "params": params});
        if !method.starts_with("notifications/") {
            self.last_id += 1;
            message["id"] = self.last_id.into();
        }
        self.send(request.body(message.to_string())).await
    }

    pub async fn request(&mut self, method: &str, params: Value) -> Value {
        match self.post(method, params).await {
            Ok(mut body) => body.find(|message| message["id"] == self.last_id).await,
            Err(refusal) => refusal,
        }
    }

    /// Posts any text. The reply is `{status, body}`, where `body` is null if there is none.
    pub async fn post_text(&self, text: String) -> Value {
        let request = self.client.post(self.url.clone()).header("Content-Type", "application/json").body(text);
        let response = in_time("a response", request.headers(self.headers.clone()).send()).await.unwrap();
        let status = response.status().as_u16();
        let text = in_time("a body", response.text()).await.unwrap();
        self.secrets.assert_absent("a response", &text);
        let json = text.lines().find_map(|line| line.strip_prefix("data: ").filter(|data| !data.is_empty()));
        let json = json.unwrap_or(&text);
        let body = json.starts_with(['[', '{']).then(|| message_or_batch(json, &self.revision));
        json!({"status": status, "body": body})
    }

    pub fn set_header(&mut self, name: &str, value: &str) {
        self.headers.insert(name.parse::<HeaderName>().unwrap(), value.parse().unwrap());
    }

    async fn initialize(&mut self) {
        let mut body = self.post("initialize", hello(&self.revision)).await.expect("a session");
        body.find(|message| message.get("result").is_some()).await;
        if let Some(session) = body.response.headers().get("mcp-session-id") {
            self.headers.insert("mcp-session-id", session.clone());
        }
        self.post("notifications/initialized", json!({})).await.expect("an open session");
    }
}
