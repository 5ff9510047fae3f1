//! MCP messages, and a running `braid mcp` to send them to.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

/// The MCP revision in which a connection starts with `initialize`.
pub const OLDER_REVISION: &str = "2025-11-25";

/// The MCP revision with no `initialize`, in which each request says which revision it speaks.
pub const NEWER_REVISION: &str = "2026-07-28";

/// A JSON-RPC request.
pub fn request(id: impl Into<Value>, method: &str, params: &Value) -> Value {
    let id: Value = id.into();
    json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
}

/// The parameters of `initialize`.
pub fn initialize_params() -> Value {
    json!({"protocolVersion": OLDER_REVISION, "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}})
}

/// The `_meta` that each request of the newer revision carries.
pub fn request_meta() -> Value {
    json!({"io.modelcontextprotocol/protocolVersion": NEWER_REVISION, "io.modelcontextprotocol/clientCapabilities": {}})
}

/// A `tools/call` request of the newer revision.
pub fn tool_call(id: impl Into<Value>, tool: &str, arguments: &Value) -> Value {
    request(id, "tools/call", &json!({"name": tool, "arguments": arguments, "_meta": request_meta()}))
}

/// A `braid mcp` that stays running between calls, and so keeps its store open.
pub struct Server {
    process: Child,
    stdout: BufReader<ChildStdout>,
}

impl Server {
    pub fn spawn(mut command: Command) -> Self {
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let stdout = BufReader::new(process.stdout.take().unwrap());
        Self { process, stdout }
    }

    /// Sends a message, and does not wait for a reply.
    pub fn send(&mut self, message: &Value) {
        let stdin = self.process.stdin.as_mut().unwrap();
        writeln!(stdin, "{message}").unwrap();
    }

    /// Waits for the server's next message.
    pub fn receive(&mut self) -> Value {
        let mut line = String::new();
        self.stdout.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    }

    /// Calls a tool, and returns the whole reply as text.
    pub fn call_tool(&mut self, tool: &str, arguments: Value) -> String {
        self.send(&tool_call(1, tool, &arguments));
        self.receive().to_string()
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.process), signal).unwrap();
    }

    /// Closes the server's stdin, and waits for it to end by itself.
    pub fn stop(mut self) {
        drop(self.process.stdin.take());
        self.process.wait().unwrap();
    }

    /// Ends the server with no chance to close its store.
    pub fn kill(mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}
