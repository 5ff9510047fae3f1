//! The revisions of MCP, and the messages that are the same on stdio and on HTTP.

use serde_json::{Value, json};

/// The last revision that opens with `initialize`.
pub const LEGACY_REVISION: &str = "2025-11-25";
/// The one revision that has batches.
pub const BATCHING_REVISION: &str = "2025-03-26";
/// The first revision with no handshake, in which each request carries its own `_meta`.
pub const MODERN_REVISION: &str = "2026-07-28";

/// The method with which a modern server accepts `subscriptions/listen`.
pub const LISTEN_ACKNOWLEDGED: &str = "notifications/subscriptions/acknowledged";

/// Whether `revision` has no handshake. Revisions are dates, so they sort as text.
pub fn is_modern(revision: &str) -> bool {
    revision >= MODERN_REVISION
}

/// A JSON-RPC request.
pub fn request(id: u64, method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
}

/// A JSON-RPC notification.
pub fn notification(method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "method": method, "params": params})
}

/// The `params` of `initialize`.
pub fn initialize_params(revision: &str) -> Value {
    json!({"protocolVersion": revision, "capabilities": {}, "clientInfo": {"name": "conformance", "version": "1"}})
}

/// The `params` of `tools/call`.
pub fn call_params(tool: &str, arguments: Value) -> Value {
    json!({"name": tool, "arguments": arguments})
}

/// The `_meta` of each request in a modern revision.
pub fn request_meta(revision: &str) -> Value {
    json!({"io.modelcontextprotocol/protocolVersion": revision, "io.modelcontextprotocol/clientCapabilities": {}})
}

/// The definitions in a reply to `tools/list`.
pub fn listed_tools(reply: &Value) -> Vec<Value> {
    match reply["result"]["tools"].as_array() {
        Some(tools) => tools.clone(),
        None => panic!("no tools: {reply}"),
    }
}

/// The URI of the resource that has changed, if `message` is an update notice.
pub fn updated_uri(message: &Value) -> Option<&str> {
    if message["method"] != "notifications/resources/updated" {
        return None;
    }
    message["params"]["uri"].as_str()
}

/// Parses what a server sent, which must be one JSON-RPC message.
pub fn parse_message(text: &str) -> Value {
    let message: Value = serde_json::from_str(text).unwrap_or_default();
    let kinds_present = ["method", "result", "error"].iter().filter(|key| message.get(key).is_some()).count();
    let is_message = message["jsonrpc"] == "2.0" && kinds_present == 1;
    assert!(is_message, "stdout holds something other than a protocol message: {text}");
    message
}

/// Parses a message or, in the revision that has batches, an array of replies.
///
/// The replies are sorted by id, since they may come in any order.
pub fn parse_message_or_batch(text: &str, revision: &str) -> Value {
    let is_batch = revision == BATCHING_REVISION && text.starts_with('[');
    if !is_batch {
        return parse_message(text);
    }

    let members: Vec<Value> = serde_json::from_str(text).expect("an array");
    assert!(!members.is_empty(), "the reply to a batch is empty");
    let mut replies: Vec<_> = members.iter().map(|member| parse_message(&member.to_string())).collect();
    replies.sort_by_key(|reply| reply["id"].as_u64());
    replies.into()
}
