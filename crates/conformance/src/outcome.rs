//! An `Outcome` is what an action gave back, in one form for both doors.

use std::{fmt, process::Output};

use serde_json::Value;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Status {
    #[default]
    Success,
    /// A non-zero exit code.
    Exit(i32),
    Signal,
    ToolError,
    ProtocolError,
}

#[derive(Debug, Default)]
pub struct Outcome {
    pub status: Status,
    /// Stdout, or the text of a tool result or resource.
    pub output: String,
    /// Stderr, or a tool's error or warnings.
    pub diagnostics: String,
    /// Stdout as JSON, `structuredContent`, a resource's JSON, or a request's `result`.
    pub result: Value,
    /// The whole JSON-RPC reply.
    pub reply: Value,
}

impl Outcome {
    pub fn of_process(process: Output) -> Self {
        let output = String::from_utf8(process.stdout).expect("stdout is UTF-8");
        Self {
            status: match process.status.code() {
                Some(0) => Status::Success,
                Some(code) => Status::Exit(code),
                None => Status::Signal,
            },
            result: serde_json::from_str(&output).unwrap_or_default(),
            diagnostics: String::from_utf8(process.stderr).expect("stderr is UTF-8"),
            output,
            reply: Value::Null,
        }
    }

    pub fn of_request(reply: Value) -> Self {
        let mut outcome = Self::default();
        if let Some(error) = reply.get("error") {
            outcome.status = Status::ProtocolError;
            outcome.diagnostics = error.to_string();
        }
        outcome.result = reply["result"].clone();
        Self { reply, ..outcome }
    }

    pub fn of_call(reply: Value) -> Self {
        let mut outcome = Self::of_request(reply);
        let mut result = outcome.result.take();
        let text = joined_text(&result["content"]);
        if result["isError"] == true {
            outcome.status = Status::ToolError;
            outcome.diagnostics = text;
        } else if outcome.status == Status::Success {
            outcome.output = text;
            outcome.result = result["structuredContent"].take();
            let warnings = outcome.result.get("warnings");
            outcome.diagnostics = warnings.map(Value::to_string).unwrap_or_default();
        }
        outcome
    }

    pub fn of_read(reply: Value) -> Self {
        let mut outcome = Self::of_request(reply);
        outcome.output = joined_text(&outcome.result["contents"]);
        outcome.result = serde_json::from_str(&outcome.output).unwrap_or_default();
        outcome
    }

    /// The ids in a listing: of its records, or the first word of each line.
    pub fn listed_ids(&self) -> Vec<String> {
        let result = &self.result;
        if result.is_null() && self.reply.is_null() {
            let first_word = |line: &str| line.split(' ').next().unwrap_or_default().into();
            return self.output.lines().map(first_word).collect();
        }
        let list = result.get("strands").or(result.get("blocked"));
        let list = list.unwrap_or(result).as_array().expect("a listing");
        if result.get("strands").is_some() {
            assert!(result["count"] == list.len(), "count is not the list's size");
        }
        let id = |item: &Value| Some(item.get("issue").unwrap_or(item)["id"].as_str()?.into());
        list.iter().map(|item| id(item).expect("an id")).collect()
    }
}

fn joined_text(blocks: &Value) -> String {
    let blocks = blocks.as_array().into_iter().flatten();
    blocks.filter_map(|block| block["text"].as_str()).collect()
}

pub fn abridge(text: &str) -> String {
    match text.char_indices().nth(1200) {
        Some((cut, _)) => format!("{}… ({} bytes)", &text[..cut], text.len()),
        None => text.trim_end().into(),
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "\n  last status: {:?}", self.status)?;
        let reply = self.reply.as_object().filter(|_| self.output.is_empty());
        let output = reply.map_or(self.output.clone(), |_| self.reply.to_string());
        for (name, text) in [("output", &output), ("diagnostics", &self.diagnostics)] {
            if !text.is_empty() {
                write!(f, "\n  last {name}: {}", abridge(text))?;
            }
        }
        Ok(())
    }
}
