//! A [`StdioSession`] is a running `braid mcp`, and the runner's conversation with it.
//!
//! A *modern* revision of MCP has no `initialize` handshake. Each of its requests carries the revision in `_meta`. A
//! *notice* is a notification from the server.

use std::collections::HashMap;
use std::process::Output;

use rustix::process::Signal;
use serde_json::{Value, json};
use tempfile::NamedTempFile;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{Child, ChildStdin, ChildStdout, Command};

use super::messages::{self, LISTEN_ACKNOWLEDGED, is_modern, updated_uri};
use crate::checks::secrets::Secrets;
use crate::system::files::read_lossy;
use crate::system::process;
use crate::system::wait::with_deadline;

/// The topic of the notices about the list of tools. Every other topic is a resource's URI.
const TOOLS_TOPIC: &str = "tools";

/// An MCP server on stdio. All that it writes is checked for leaks, and its stdout for anything that is not protocol.
#[derive(Debug)]
pub struct StdioSession {
    process: Child,
    /// `None` once it has been closed.
    stdin: Option<ChildStdin>,
    stdout: Lines<BufReader<ChildStdout>>,
    stderr_file: NamedTempFile,
    revision: String,
    last_request_id: u64,
    /// Messages that arrived while another was awaited.
    inbox: Vec<Value>,
    /// For each topic, the id of its `subscriptions/listen` request.
    subscription_ids: HashMap<String, u64>,
    /// What the server must not show.
    pub secrets: Secrets,
    /// The server's reply to `initialize` or `server/discover`.
    pub opening_reply: Value,
    /// The definitions from the latest `tools/list`.
    pub tools: Vec<Value>,
    /// The URI of each update notice so far.
    pub updated_uris: Vec<String>,
}

impl StdioSession {
    /// Starts a server, greets it as `revision` requires, and lists its tools.
    pub async fn open(mut command: Command, revision: &str, secrets: Secrets) -> Self {
        let stderr_file = NamedTempFile::new().unwrap();
        command.stderr(stderr_file.reopen().unwrap());
        let mut process = process::start(&mut command);

        let mut session = Self {
            stdin: process.stdin.take(),
            stdout: BufReader::new(process.stdout.take().unwrap()).lines(),
            process,
            stderr_file,
            revision: revision.to_owned(),
            last_request_id: 0,
            inbox: Vec::new(),
            subscription_ids: HashMap::new(),
            secrets,
            opening_reply: Value::Null,
            tools: Vec::new(),
            updated_uris: Vec::new(),
        };
        session.opening_reply = session.greet().await;
        session.refresh_tools().await;
        session
    }

    async fn greet(&mut self) -> Value {
        if is_modern(&self.revision) {
            return self.request("server/discover", json!({})).await;
        }
        let reply = self.request("initialize", messages::initialize_params(&self.revision)).await;
        self.notify("notifications/initialized", json!({})).await;
        reply
    }

    /// Asks for the tools again.
    pub async fn refresh_tools(&mut self) {
        let reply = self.request("tools/list", json!({})).await;
        self.tools = messages::listed_tools(&reply);
    }

    /// The names of the tools, in the server's order.
    pub fn tool_names(&self) -> Vec<&str> {
        self.tools.iter().filter_map(|tool| tool["name"].as_str()).collect()
    }

    /// Sends a request, and returns the whole reply.
    pub async fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.send_request(method, params).await;
        let is_reply = |message: &Value| message["id"] == id && message.get("method").is_none();
        self.receive(&format!("a reply to {method}"), is_reply).await
    }

    /// Sends a request without waiting for its reply, and returns its id.
    pub async fn send_request(&mut self, method: &str, mut params: Value) -> u64 {
        if is_modern(&self.revision) {
            params["_meta"] = messages::request_meta(&self.revision);
        }
        self.last_request_id += 1;
        let id = self.last_request_id;
        self.send_line(&messages::request(id, method, params).to_string()).await;
        id
    }

    /// Tells the server that the request with this id is no longer wanted.
    pub async fn cancel(&mut self, id: u64) {
        self.notify("notifications/cancelled", json!({"requestId": id})).await;
    }

    async fn notify(&mut self, method: &str, params: Value) {
        self.send_line(&messages::notification(method, params).to_string()).await;
    }

    /// Writes any text to the server, and a line break.
    pub async fn send_line(&mut self, text: &str) {
        let line = format!("{text}\n");
        let stdin = self.stdin.as_mut().unwrap();
        let written = with_deadline("the server to read", stdin.write_all(line.as_bytes())).await;
        if let Err(error) = written {
            panic!("the server is gone ({error}): {}", self.checked_stderr());
        }
    }

    /// Takes the first message that `is_wanted`, and keeps the others for later. `awaited` describes it in a failure.
    pub async fn receive(&mut self, awaited: &str, is_wanted: impl Fn(&Value) -> bool) -> Value {
        if let Some(index) = self.inbox.iter().position(&is_wanted) {
            return self.inbox.remove(index);
        }
        with_deadline(awaited, async {
            while let Some(message) = self.read_message().await {
                if is_wanted(&message) {
                    return message;
                }
                self.inbox.push(message);
            }
            panic!("the server ended before {awaited}: {}", self.checked_stderr());
        })
        .await
    }

    /// The next message on stdout, or `None` at its end.
    async fn read_message(&mut self) -> Option<Value> {
        let line = self.stdout.next_line().await.expect("stdout is UTF-8")?;
        self.secrets.assert_absent("a server message", &line);

        let message = messages::parse_message_or_batch(&line, &self.revision);
        if let Some(uri) = updated_uri(&message) {
            self.updated_uris.push(uri.to_owned());
        }
        Some(message)
    }

    /// Subscribes to a resource as the revision requires, and returns the reply or the acknowledgement.
    pub async fn subscribe(&mut self, uri: &str) -> Value {
        if is_modern(&self.revision) {
            self.listen(uri, json!({"resourceSubscriptions": [uri]})).await
        } else {
            self.request("resources/subscribe", json!({"uri": uri})).await
        }
    }

    /// Subscribes to changes in the list of tools. A server of an older revision sends those notices without a
    /// subscription, so then this does nothing.
    pub async fn subscribe_to_tools(&mut self) {
        if is_modern(&self.revision) {
            self.listen(TOOLS_TOPIC, json!({"toolsListChanged": true})).await;
        }
    }

    /// Sends `subscriptions/listen` for one topic, and returns the acknowledgement, which must repeat the filter.
    async fn listen(&mut self, topic: &str, filter: Value) -> Value {
        let id = self.send_request("subscriptions/listen", json!({"notifications": filter})).await;
        self.subscription_ids.insert(topic.to_owned(), id);

        let is_answer = |message: &Value| message["id"] == id || subscription_id(message) == Some(id);
        let answer = self.receive("an acknowledgement", is_answer).await;
        let is_accepted = answer["method"] == LISTEN_ACKNOWLEDGED && answer["params"]["notifications"] == filter;
        assert!(is_accepted, "the subscription was not acknowledged: {answer}");
        answer
    }

    /// Unsubscribes from a resource. Returns a reply that shows that the server has read the request to unsubscribe.
    pub async fn unsubscribe(&mut self, uri: &str) -> Value {
        if !is_modern(&self.revision) {
            return self.request("resources/unsubscribe", json!({"uri": uri})).await;
        }
        self.cancel(self.subscription_ids[uri]).await;
        // A cancellation has no reply. The reply to any later request shows that the server has read it.
        self.request("resources/list", json!({})).await
    }

    /// Takes the next update notice for `uri`.
    pub async fn await_update(&mut self, uri: &str) {
        self.await_notice(uri, |message| updated_uri(message) == Some(uri)).await;
    }

    /// Takes the next notice that the tools have changed.
    pub async fn await_tools_changed(&mut self) {
        self.await_notice(TOOLS_TOPIC, |message| message["method"] == "notifications/tools/list_changed").await;
    }

    /// Takes the next message that satisfies `is_notice`. If `topic` was subscribed to with `subscriptions/listen`, the
    /// notice must carry the id of that request.
    async fn await_notice(&mut self, topic: &str, is_notice: impl Fn(&Value) -> bool) {
        let notice = self.receive(&format!("a notice of {topic}"), is_notice).await;
        if let Some(&id) = self.subscription_ids.get(topic) {
            assert!(subscription_id(&notice) == Some(id), "not for listen {id}: {notice}");
        }
    }

    /// Closes the server's stdin, and waits for its exit. The output has no stdout, which was read as messages.
    pub async fn close(mut self) -> Output {
        self.stdin = None;
        let status = with_deadline("the server's exit", async {
            while self.read_message().await.is_some() {}
            self.process.wait().await.unwrap()
        })
        .await;
        Output { status, stdout: Vec::new(), stderr: self.checked_stderr().into() }
    }

    /// Sends a signal to the server's process.
    pub fn signal(&self, signal: Signal) {
        process::send_signal(&self.process, signal);
    }

    /// Ends the server without asking, and checks for leaks in what it had written by then.
    pub async fn kill(mut self) {
        self.process.start_kill().unwrap();
        self.stdin = None;

        // The kill may cut the last line short, so these need not be whole messages.
        while let Ok(Some(line)) = with_deadline("the end of output", self.stdout.next_line()).await {
            self.secrets.assert_absent("the server's stdout", &line);
        }
        self.process.wait().await.unwrap();
        self.checked_stderr();
    }

    /// Checks the server's stderr so far for leaks, and returns it.
    fn checked_stderr(&self) -> String {
        let stderr = read_lossy(self.stderr_file.path());
        self.secrets.assert_absent("the server's stderr", &stderr);
        stderr
    }
}

/// The id of the `subscriptions/listen` request to which a notification belongs.
fn subscription_id(message: &Value) -> Option<u64> {
    message["params"]["_meta"]["io.modelcontextprotocol/subscriptionId"].as_u64()
}
