//! Actions through the scenario's MCP server on stdio, and the checks that every MCP result must pass.
//!
//! An *action* is a command or a request that the scenario's user makes. The world keeps the outcome of the last one
//! for later steps to judge.

use serde_json::{Value, json};

use super::state::World;
use crate::checks::pattern::matches;
use crate::checks::schemas::{assert_fits_output_schema, assert_records_valid};
use crate::mcp::StdioSession;
use crate::mcp::messages::{LEGACY_REVISION, call_params};
use crate::outcome::{Outcome, Status};
use crate::system::wait::{pause, with_deadline};

impl World {
    /// Starts `braid mcp` with these options on the current machine, in place of any server that is running.
    pub async fn start_server(&mut self, options: &str, revision: &str) {
        self.stop_server().await;
        let words = self.expand_command_line(&format!("braid mcp {options}"));
        let command = self.machine().command(&words);
        self.stdio_session = Some(StdioSession::open(command, revision, self.secrets.clone()).await);
    }

    /// Starts a server that serves every tool of the core profile.
    pub async fn start_default_server(&mut self) {
        self.start_server("--enable-destructive", LEGACY_REVISION).await;
    }

    /// Kills the server, if there is one.
    pub async fn stop_server(&mut self) {
        if let Some(session) = self.stdio_session.take() {
            session.kill().await;
        }
    }

    /// The running server. If there is none, the default one is started.
    pub async fn server(&mut self) -> &mut StdioSession {
        if self.stdio_session.is_none() {
            self.start_default_server().await;
        }
        self.stdio_session.as_mut().unwrap()
    }

    /// Calls a tool as an action.
    pub async fn call_tool(&mut self, tool: &str, arguments: Value) {
        let server = self.server().await;
        let reply = server.request("tools/call", call_params(tool, arguments)).await;
        let definitions = server.tools.clone();
        self.record_tool_call(tool, reply, &definitions);
    }

    /// Makes a call of `tool` the last action. A result must fit the tool's output schema in `definitions`.
    pub fn record_tool_call(&mut self, tool: &str, reply: Value, definitions: &[Value]) {
        self.record(Outcome::of_tool_call(reply));
        if self.last.status != Status::Success {
            return;
        }

        let result = &self.last.result;
        assert!(result.is_object(), "the result has no structuredContent");
        if let Some(definition) = definitions.iter().find(|definition| definition["name"] == tool) {
            assert_fits_output_schema(definition, result);
        }
        assert_records_valid(result);
    }

    /// Reads a resource as an action.
    pub async fn read_resource(&mut self, uri: &str) {
        let server = self.server().await;
        let reply = server.request("resources/read", json!({"uri": uri})).await;
        self.record_resource_read(reply);
    }

    /// Makes the read of a resource the last action.
    pub fn record_resource_read(&mut self, reply: Value) {
        self.record(Outcome::of_resource_read(reply));
        assert_records_valid(&self.last.result);
    }

    /// Reads a resource until it matches `pattern`. The reads before that one may fail.
    pub async fn read_resource_until(&mut self, uri: &str, pattern: &Value) {
        with_deadline(&format!("{uri} to have {pattern}"), async {
            self.read_resource(uri).await;
            while !matches(&self.last.result, pattern) {
                pause().await;
                self.read_resource(uri).await;
            }
        })
        .await;
    }
}
