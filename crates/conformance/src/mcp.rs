//! A `Session` with an MCP server on stdio, in either protocol era, spoken as raw JSON.

use std::{
    collections::{HashMap, VecDeque},
    fs,
    process::{ExitStatus, Output},
};

use serde_json::{Value, json};
use tempfile::NamedTempFile;
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines},
    process::{Child, ChildStdin, ChildStdout, Command},
};

use crate::{
    invariants::{self, Secrets},
    machine::in_time,
};

/// The revision that opens with `initialize`.
pub const LEGACY: &str = "2025-11-25";
/// The one revision that has batches.
pub const BATCHING: &str = "2025-03-26";
/// The revision with no handshake, in which each request carries its own `_meta`.
pub const MODERN: &str = "2026-07-28";
const SUBSCRIPTION_ID: &str = "/params/_meta/io.modelcontextprotocol~1subscriptionId";

#[derive(Debug)]
pub struct Session {
    child: Child,
    stdin: Option<ChildStdin>,
    stdout: Lines<BufReader<ChildStdout>>,
    stderr: NamedTempFile,
    pub secrets: Secrets,
    revision: String,
    last_id: u64,
    /// Messages that arrived while another was awaited.
    inbox: VecDeque<Value>,
    /// The id of the `subscriptions/listen` request for each URI, or for `tools`.
    listens: HashMap<String, u64>,
    pub tools: Vec<Value>,
    /// The URI of each update notice so far.
    pub updates: Vec<String>,
}

impl Session {
    /// Starts a server, and returns it with its reply to the opening request.
    pub async fn open(mut command: Command, revision: &str, secrets: Secrets) -> (Self, Value) {
        let stderr = NamedTempFile::new().unwrap();
        let started = command.stderr(stderr.reopen().unwrap()).spawn();
        let mut child = started.expect("the server should start");
        let mut session = Self {
            stdin: child.stdin.take(),
            stdout: BufReader::new(child.stdout.take().unwrap()).lines(),
            child,
            stderr,
            secrets,
            revision: revision.into(),
            last_id: 0,
            inbox: VecDeque::new(),
            listens: HashMap::new(),
            tools: Vec::new(),
            updates: Vec::new(),
        };
        let opening = if session.is_modern() {
            session.request("server/discover", json!({})).await
        } else {
            let reply = session.request("initialize", hello(revision)).await;
            session.notify("notifications/initialized", json!({})).await;
            reply
        };
        session.list_tools().await;
        (session, opening)
    }

    pub async fn list_tools(&mut self) {
        let list = self.request("tools/list", json!({})).await;
        let tools = list["result"]["tools"].as_array();
        self.tools = tools.unwrap_or_else(|| panic!("no tools: {list}")).clone();
    }

    fn is_modern(&self) -> bool {
        self.revision.as_str() >= MODERN
    }

    /// Sends a request and returns the whole reply.
    pub async fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.ask(method, params).await;
        let is_reply = |message: &Value| message["id"] == id && message.get("method").is_none();
        self.receive(&format!("a reply to {method}"), is_reply).await
    }

    /// Subscribes in the era's own way, and returns the reply or acknowledgement.
    pub async fn subscribe(&mut self, uri: &str) -> Value {
        if !self.is_modern() {
            return self.request("resources/subscribe", json!({"uri": uri})).await;
        }
        self.listen(uri, json!({"resourceSubscriptions": [uri]})).await
    }

    /// Asks for notices about a topic, which in the old era come unasked.
    pub async fn listen(&mut self, topic: &str, notifications: Value) -> Value {
        if !self.is_modern() {
            return Value::Null;
        }
        let filter = json!({"notifications": notifications});
        let id = self.ask("subscriptions/listen", filter.clone()).await;
        self.listens.insert(topic.into(), id);
        let is_answer = |m: &Value| m["id"] == id || m.pointer(SUBSCRIPTION_ID) == Some(&json!(id));
        let answer = self.receive("an acknowledgement", is_answer).await;
        assert!(
            answer["method"] == "notifications/subscriptions/acknowledged"
                && answer["params"]["notifications"] == filter["notifications"],
            "the subscription was not acknowledged: {answer}"
        );
        answer
    }

    /// Unsubscribes, and returns a reply that the server sent after it had read that.
    pub async fn unsubscribe(&mut self, uri: &str) -> Value {
        if !self.is_modern() {
            return self.request("resources/unsubscribe", json!({"uri": uri})).await;
        }
        let listen = json!({"requestId": self.listens[uri]});
        self.notify("notifications/cancelled", listen).await;
        self.request("resources/list", json!({})).await
    }

    /// Takes the next update notice for `uri`.
    pub async fn await_update(&mut self, uri: &str) {
        self.await_notice(uri, |message| updated_uri(message) == Some(uri)).await;
    }

    pub async fn await_tools_changed(&mut self) {
        self.await_notice("tools", |message| message["method"] == "notifications/tools/list_changed").await;
    }

    async fn await_notice(&mut self, topic: &str, is_notice: impl Fn(&Value) -> bool) {
        let notice = self.receive(&format!("a notice of {topic}"), is_notice).await;
        if let Some(id) = self.listens.get(topic) {
            let named = notice.pointer(SUBSCRIPTION_ID);
            assert!(named == Some(&json!(id)), "not for listen {id}: {notice}");
        }
    }

    /// Closes the server's stdin, and waits for its exit.
    pub async fn close(mut self) -> Output {
        self.stdin = None;
        let status = in_time("the server's exit", async {
            while self.read().await.is_some() {}
            self.child.wait().await.unwrap()
        });
        let status = status.await;
        self.ended(status)
    }

    /// Ends the server without asking, and checks what it had written by then.
    pub async fn kill(mut self) {
        self.child.start_kill().unwrap();
        self.stdin = None;
        // The kill may cut the last line short, so these need not be whole messages.
        while let Ok(Some(line)) = in_time("the end of output", self.stdout.next_line()).await {
            self.secrets.assert_absent("the server's stdout", &line);
        }
        let status = self.child.wait().await.unwrap();
        self.ended(status);
    }

    fn ended(&self, status: ExitStatus) -> Output {
        Output { status, stdout: Vec::new(), stderr: self.diagnostics().into() }
    }

    fn diagnostics(&self) -> String {
        let text = String::from_utf8_lossy(&fs::read(self.stderr.path()).unwrap()).into_owned();
        self.secrets.assert_absent("the server's stderr", &text);
        text
    }

    pub async fn ask(&mut self, method: &str, mut params: Value) -> u64 {
        if self.is_modern() {
            params["_meta"] = meta(&self.revision);
        }
        self.last_id += 1;
        let id = self.last_id;
        let request = json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params});
        self.send(&request.to_string()).await;
        id
    }

    async fn notify(&mut self, method: &str, params: Value) {
        let notice = json!({"jsonrpc": "2.0", "method": method, "params": params});
        self.send(&notice.to_string()).await;
    }

    pub async fn send(&mut self, line: &str) {
        let (stdin, line) = (self.stdin.as_mut().unwrap(), format!("{line}\n"));
        if let Err(error) = in_time("the server to read", stdin.write_all(line.as_bytes())).await {
            panic!("the server is gone ({error}): {}", self.diagnostics());
        }
    }

    pub async fn receive(&mut self, awaited: &str, wanted: impl Fn(&Value) -> bool) -> Value {
        if let Some(place) = self.inbox.iter().position(&wanted) {
            return self.inbox.remove(place).unwrap();
        }
        in_time(awaited, async {
            while let Some(message) = self.read().await {
                if wanted(&message) {
                    return message;
                }
                self.inbox.push_back(message);
            }
            panic!("the server ended before {awaited}: {}", self.diagnostics());
        })
        .await
    }

    async fn read(&mut self) -> Option<Value> {
        let line = self.stdout.next_line().await.expect("stdout is UTF-8")?;
        self.secrets.assert_absent("a server message", &line);
        let message = message_or_batch(&line, &self.revision);
        self.updates.extend(updated_uri(&message).map(String::from));
        Some(message)
    }
}

/// Parses a message, or in the revision that has them, the replies to a batch. Those are sorted by id, as they may come in any order.
pub fn message_or_batch(text: &str, revision: &str) -> Value {
    if revision != BATCHING || !text.starts_with('[') {
        return invariants::protocol_message(text);
    }
    let members: Vec<Value> = serde_json::from_str(text).expect("an array");
    assert!(!members.is_empty(), "the reply to a batch is empty");
    let mut replies: Vec<_> = members.iter().map(|member| invariants::protocol_message(&member.to_string())).collect();
    replies.sort_by_key(|reply| reply["id"].as_u64());
    replies.into()
}

/// The `params` of `initialize`.
pub fn hello(revision: &str) -> Value {
    json!({"protocolVersion": revision, "capabilities": {}, "clientInfo": {"name": "conformance", "version": "1"}})
}

/// The `_meta` of a request in the era with no handshake.
pub fn meta(revision: &str) -> Value {
    json!({"io.modelcontextprotocol/protocolVersion": revision, "io.modelcontextprotocol/clientCapabilities": {}})
}

pub fn updated_uri(message: &Value) -> Option<&str> {
    let is_update = message["method"] == "notifications/resources/updated";
    message["params"]["uri"].as_str().filter(|_| is_update)
}
