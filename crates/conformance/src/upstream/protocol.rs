//! How an upstream answers an MCP message, whatever the transport.

use serde_json::{Value, json};

use super::state::{Caller, SharedState};
use super::tools::{self, ToolOutcome};
use crate::mcp::messages::{LEGACY_REVISION, MODERN_REVISION};

/// The number of tools on a page of `tools/list`. It is small, so that the scenarios with many tools need two pages.
const PAGE_SIZE: usize = 20;
const METHOD_NOT_FOUND: i32 = -32601;
const ONE_HOUR_IN_MILLISECONDS: u64 = 3_600_000;

/// A flood is [`FLOOD_CHUNK_COUNT`] copies of this, which make 64 MiB.
pub static FLOOD_CHUNK: [u8; 65_536] = [b'a'; 65_536];
/// How many chunks a flood has.
pub const FLOOD_CHUNK_COUNT: usize = 1024;

/// What the transport is to do about a message.
pub enum Reply {
    Nothing,
    Message(Value),
    /// End the process, or fail the HTTP request.
    Crash,
    /// Send a huge message that never ends.
    Flood,
}

/// Answers one message.
pub async fn reply_to(message: &Value, caller: &Caller, state: &SharedState) -> Reply {
    let (Some(id), Some(method)) = (message.get("id"), message["method"].as_str()) else {
        return Reply::Nothing;
    };
    let params = &message["params"];
    let is_modern = state.lock().is_modern;

    let mut result = match method {
        "initialize" if !is_modern => initialize_result(),
        "ping" if !is_modern => json!({}),
        "server/discover" if is_modern => discover_result(),
        "tools/list" => page_of_tools(&state.lock().tools, params["cursor"].as_str()),
        "tools/call" => match tools::call(params, caller, state).await {
            ToolOutcome::Result(result) => result,
            ToolOutcome::Crash => return Reply::Crash,
            ToolOutcome::Flood => return Reply::Flood,
        },
        _ => return Reply::Message(error_message(id, METHOD_NOT_FOUND, "no such method")),
    };
    if is_modern {
        add_modern_fields(&mut result, method);
    }
    Reply::Message(json!({"jsonrpc": "2.0", "id": id, "result": result}))
}

/// A JSON-RPC error.
pub fn error_message(id: &Value, code: i32, text: &str) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": text}})
}

fn server_info() -> Value {
    json!({"name": "upstream", "version": "1"})
}

fn initialize_result() -> Value {
    json!({"protocolVersion": LEGACY_REVISION, "capabilities": {"tools": {}}, "serverInfo": server_info()})
}

fn discover_result() -> Value {
    json!({
        "supportedVersions": [MODERN_REVISION],
        "capabilities": {"tools": {}},
        "_meta": {"io.modelcontextprotocol/serverInfo": server_info()},
    })
}

/// One page of the result of `tools/list`. A cursor is the index of the page's first tool.
fn page_of_tools(tools: &[Value], cursor: Option<&str>) -> Value {
    let start = cursor.map_or(0, |cursor| cursor.parse().unwrap());
    let listed: Vec<_> = tools.iter().skip(start).take(PAGE_SIZE).collect();

    let mut page = json!({"tools": listed});
    let next_start = start + PAGE_SIZE;
    if next_start < tools.len() {
        page["nextCursor"] = next_start.to_string().into();
    }
    page
}

/// Adds the fields that a result has in the modern revision, which is the one with no `initialize` handshake.
fn add_modern_fields(result: &mut Value, method: &str) {
    result["resultType"] = "complete".into();

    // Invite the node to cache the list of tools. A node that did so would miss a changed tool, and fail a scenario.
    if method != "tools/call" {
        result["ttlMs"] = ONE_HOUR_IN_MILLISECONDS.into();
        result["cacheScope"] = "public".into();
    }
}
