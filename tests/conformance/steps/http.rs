//! An `HttpServer` is `braid mcp --http` with one client, which speaks raw JSON; and the steps that use it.

use cucumber::{gherkin::Step, given, then, when};
use reqwest::{
    Client, RequestBuilder, Response, Url,
    header::{AUTHORIZATION, HeaderMap, HeaderName},
};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use tokio::{io::AsyncReadExt, process::Child};

use crate::{
    invariants::{self, Secrets},
    machine::{self, in_time},
    mcp::LEGACY,
    outcome::{Outcome, Status},
    world::World,
};

#[derive(Debug)]
pub struct HttpServer {
    child: Child,
    url: Url,
    client: Client,
    revision: String,
    /// What every request carries.
    headers: HeaderMap,
    secrets: Secrets,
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
        loop {
            let Some(end) = self.unread.iter().position(|&byte| byte == b'\n').filter(|_| is_stream) else {
                match in_time("a message", self.response.chunk()).await.unwrap() {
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
    }

    fn take(&mut self, size: usize) -> String {
        let text = String::from_utf8(self.unread.drain(..size).collect()).expect("a body in UTF-8");
        self.secrets.assert_absent("a response", &text);
        text
    }
}

impl HttpServer {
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
        if self.revision != LEGACY {
            params["_meta"] = json!({
                "io.modelcontextprotocol/protocolVersion": self.revision,
                "io.modelcontextprotocol/clientCapabilities": {},
            });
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

    async fn request(&mut self, method: &str, params: Value) -> Value {
        match self.post(method, params).await {
            Ok(mut body) => body.find(|message| message["id"] == self.last_id).await,
            Err(refusal) => refusal,
        }
    }

    fn set_header(&mut self, name: &str, value: &str) {
        self.headers.insert(name.parse::<HeaderName>().unwrap(), value.parse().unwrap());
    }

    async fn initialize(&mut self) {
        let client = json!({"name": "conformance", "version": "1"});
        let hello = json!({"protocolVersion": LEGACY, "capabilities": {}, "clientInfo": client});
        let mut body = self.post("initialize", hello).await.expect("a session");
        body.find(|message| message.get("result").is_some()).await;
        if let Some(session) = body.response.headers().get("mcp-session-id") {
            self.headers.insert("mcp-session-id", session.clone());
        }
        self.post("notifications/initialized", json!({})).await.expect("an open session");
    }
}

fn server(world: &mut World) -> &mut HttpServer {
    world.outcome();
    world.http.as_mut().expect("an HTTP server")
}

/// The output is the first line that the server printed.
#[given(regex = r"^an HTTP server started as `([^`]+)`, speaking (\S+)$")]
async fn start(world: &mut World, line: String, revision: String) {
    world.outcome();
    let mut child = world.machine().command(&world.words(&line)).spawn().expect("the server should start");
    let mut output = String::new();
    while !output.ends_with('\n') {
        match in_time("the server to listen", child.stdout.as_mut().unwrap().read_u8()).await {
            Ok(byte) => output.push(byte.into()),
            Err(_) => panic!("the server ended: {}", Outcome::of_process(machine::finish(child, "").await)),
        }
    }
    let url: Url = output.strip_prefix("listening on ").and_then(|url| url.trim().parse().ok()).expect("a URL");
    assert_eq!(url.host_str(), Some("127.0.0.1"));
    world.remembered.insert("port".into(), url.port().expect("a port").to_string());

    // reqwest wants a TLS provider even for plain HTTP.
    #[allow(deprecated)]
    drop(rustls::crypto::ring::default_provider().install_default());
    let client = Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
    let (headers, secrets) = (HeaderMap::new(), world.secrets.clone());
    let mut server =
        HttpServer { child, url, client, revision: revision.clone(), headers, secrets, last_id: 0, notices: None };
    server.set_header("Accept", "application/json, text/event-stream");
    server.set_header("MCP-Protocol-Version", &revision);
    if let Some(Some(token)) = world.machine().variables.get("BRAID_MCP_TOKEN") {
        server.set_header(AUTHORIZATION.as_str(), &format!("Bearer {token}"));
    }
    if revision == LEGACY {
        server.initialize().await;
    }
    world.http = Some(server);
    world.conclude(Outcome { output, ..Outcome::default() });
}

#[given(regex = r#"^my requests (have|lack) the header (\S+)(?: "(.+)")?$"#)]
fn header(world: &mut World, verb: String, name: String, value: String) {
    let value = world.text(&value);
    match verb.as_str() {
        "have" => server(world).set_header(&name, &value),
        _ => drop(server(world).headers.remove(name)),
    }
}

#[when(regex = r"^over HTTP I call (\S+) with (.+)$")]
async fn call(world: &mut World, step: &Step, tool: String, arguments: String) {
    world.prepare(step).await;
    let params = json!({"name": world.text(&tool), "arguments": world.json(&arguments, step)});
    let reply = server(world).request("tools/call", params).await;
    world.conclude(Outcome::of_call(reply));
    invariants::assert_records_valid(&world.last.result);
}

#[when(regex = r#"^over HTTP I read "([^"]+)"$"#)]
async fn read(world: &mut World, step: &Step, uri: String) {
    world.prepare(step).await;
    let params = json!({"uri": world.text(&uri)});
    let reply = server(world).request("resources/read", params).await;
    world.conclude(Outcome::of_read(reply));
    invariants::assert_records_valid(&world.last.result);
}

#[given(regex = r#"^over HTTP I have subscribed to "([^"]+)"$"#)]
async fn subscribe(world: &mut World, uri: String) {
    let server = server(world);
    server.notices = Some(if server.revision == LEGACY {
        let stream = server.send(server.client.get(server.url.clone())).await.expect("a stream");
        let outcome = Outcome::of_request(server.request("resources/subscribe", json!({"uri": uri})).await);
        assert!(outcome.status == Status::Success, "{outcome}");
        stream
    } else {
        let filter = json!({"notifications": {"resourceSubscriptions": [uri]}});
        let mut stream = server.post("subscriptions/listen", filter).await.expect("a stream");
        stream.find(|message| message["method"] == "notifications/subscriptions/acknowledged").await;
        stream
    });
}

#[then(regex = r#"^over HTTP I am notified of "([^"]+)"$"#)]
async fn notified(world: &mut World, uri: String) {
    let is_update = |m: &Value| m["method"] == "notifications/resources/updated" && m["params"]["uri"] == uri;
    // Keep-alive events would put off the deadline of each read for ever.
    in_time("the notice", server(world).notices.as_mut().expect("a subscription").find(is_update)).await;
}

#[then(regex = r"^it offers what `braid mcp ?([^`]*)` does$")]
async fn offers_the_same(world: &mut World, flags: String) {
    let revision = server(world).revision.clone();
    world.start_server(&flags, &revision).await;
    for (kind, key) in [("tools", "tools"), ("resources", "resources"), ("resources/templates", "resourceTemplates")] {
        let method = format!("{kind}/list");
        let on_stdio = world.server().await.request(&method, json!({})).await["result"][key].take();
        let over_http = server(world).request(&method, json!({})).await;
        assert!(on_stdio.is_array() && over_http["result"][key] == on_stdio, "{method} differs: {over_http}");
    }
}

#[when("the HTTP server is sent SIGTERM")]
async fn terminated(world: &mut World) {
    let pid = server(world).child.id().and_then(|id| Pid::from_raw(id.try_into().ok()?));
    kill_process(pid.unwrap(), Signal::TERM).unwrap();
    // The client's streams stay open until the server has gone.
    let HttpServer { child, notices: _notices, .. } = world.http.take().unwrap();
    world.conclude_process(&["braid".into()], machine::finish(child, "").await);
}
