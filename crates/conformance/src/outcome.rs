//! An [`Outcome`] is what an action gave back, in one form for the command line and for MCP.
//!
//! An *action* is a command or a request that the scenario's user makes.

use std::fmt;
use std::process::Output;

use serde_json::Value;

use crate::text::abridge;

/// How an action ended.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Status {
    #[default]
    Success,
    /// A process exited with this code, which is not 0.
    Exit(i32),
    /// A signal ended a process.
    Signal,
    /// A tool's result has `isError`.
    ToolError,
    /// A reply is a JSON-RPC error.
    ProtocolError,
}

/// What an action gave back. The fields have the names that steps use for them.
#[derive(Debug, Default)]
pub struct Outcome {
    /// The command line, if the action was a command.
    pub command: Option<String>,
    pub status: Status,
    /// Stdout, or the text of a tool's result or of a resource.
    pub output: String,
    /// Stderr, or a tool's error or warnings.
    pub diagnostics: String,
    /// Stdout as JSON, `structuredContent`, a resource's JSON, or a request's `result`. Null if there is none.
    pub result: Value,
    /// The whole JSON-RPC reply. Null for a process.
    pub reply: Value,
}

impl Outcome {
    /// The outcome of a process that has ended.
    pub fn of_process(process: Output) -> Self {
        let status = match process.status.code() {
            Some(0) => Status::Success,
            Some(code) => Status::Exit(code),
            None => Status::Signal,
        };
        let output = String::from_utf8(process.stdout).expect("stdout is UTF-8");
        let diagnostics = String::from_utf8(process.stderr).expect("stderr is UTF-8");
        let result = serde_json::from_str(&output).unwrap_or_default();

        Self { command: None, status, output, diagnostics, result, reply: Value::Null }
    }

    /// The outcome of any JSON-RPC request.
    pub fn of_request(reply: Value) -> Self {
        let mut outcome = Self { result: reply["result"].clone(), reply, ..Self::default() };
        if let Some(error) = outcome.reply.get("error") {
            outcome.status = Status::ProtocolError;
            outcome.diagnostics = error.to_string();
        }
        outcome
    }

    /// The outcome of `tools/call`.
    pub fn of_tool_call(reply: Value) -> Self {
        let mut outcome = Self::of_request(reply);
        if outcome.status != Status::Success {
            // The server answered with a JSON-RPC error, so no tool gave a result.
            return outcome;
        }

        let mut tool_result = outcome.result.take();
        let text = joined_text(&tool_result["content"]);

        if tool_result["isError"] == true {
            outcome.status = Status::ToolError;
            outcome.diagnostics = text;
        } else {
            outcome.output = text;
            outcome.result = tool_result["structuredContent"].take();
            if let Some(warnings) = outcome.result.get("warnings") {
                outcome.diagnostics = warnings.to_string();
            }
        }
        outcome
    }

    /// The outcome of `resources/read`.
    pub fn of_resource_read(reply: Value) -> Self {
        let mut outcome = Self::of_request(reply);
        outcome.output = joined_text(&outcome.result["contents"]);
        outcome.result = serde_json::from_str(&outcome.output).unwrap_or_default();
        outcome
    }

    /// A successful outcome that the runner makes up, with `result` also as its output.
    pub fn of_json(result: Value) -> Self {
        Self { output: result.to_string(), result, ..Self::default() }
    }

    /// The ids in a listing: those of its records or, if it is plain text, the first word of each line.
    pub fn listed_ids(&self) -> Vec<String> {
        let is_plain_text = self.result.is_null() && self.reply.is_null();
        if is_plain_text {
            return self.output.lines().map(first_word).collect();
        }

        let mut ids = Vec::new();
        for item in self.listed_items() {
            // An item of the blocked list holds its record under `issue`.
            let record = item.get("issue").unwrap_or(item);
            ids.push(record["id"].as_str().expect("an id").to_owned());
        }
        ids
    }

    /// The items of a listing in JSON. A command prints a bare array, while a tool or a resource puts the array in an
    /// object, under `strands` or `blocked`. The log has it under `changes`.
    fn listed_items(&self) -> &[Value] {
        if let Some(strands) = self.result.get("strands") {
            let strands = strands.as_array().expect("a listing");
            assert!(self.result["count"] == strands.len(), "count is not the list's size");
            return strands;
        }
        let list = self.result.get("blocked").or(self.result.get("changes")).unwrap_or(&self.result);
        list.as_array().expect("a listing")
    }
}

fn first_word(line: &str) -> String {
    line.split(' ').next().unwrap_or_default().to_owned()
}

/// The text of all the blocks of a tool's `content` or a resource's `contents`.
fn joined_text(blocks: &Value) -> String {
    let Some(blocks) = blocks.as_array() else {
        return String::new();
    };
    blocks.iter().filter_map(|block| block["text"].as_str()).collect()
}

/// The lines that end the report of a failure. Each begins with a line break.
impl fmt::Display for Status {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Success => write!(formatter, "success"),
            Self::Exit(code) => write!(formatter, "exit code {code}"),
            Self::Signal => write!(formatter, "ended by a signal"),
            Self::ToolError => write!(formatter, "tool error"),
            Self::ProtocolError => write!(formatter, "JSON-RPC error"),
        }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        if let Some(command) = &self.command {
            write_report_line(formatter, "command", command)?;
        }
        write_report_line(formatter, "status", &self.status.to_string())?;

        if !self.output.is_empty() {
            write_report_line(formatter, "output", &self.output)?;
        } else if self.reply.is_object() {
            write_report_line(formatter, "output", &self.reply.to_string())?;
        }

        if !self.diagnostics.is_empty() {
            write_report_line(formatter, "diagnostics", &self.diagnostics)?;
        }
        Ok(())
    }
}

/// Writes one part of an outcome as a failure's report shows it. Any further lines of `text` are indented under it.
fn write_report_line(formatter: &mut fmt::Formatter, part: &str, text: &str) -> fmt::Result {
    let indented = abridge(text.trim_end()).replace('\n', "\n    ");
    write!(formatter, "\n  last {part}: {indented}")
}
