//! The catalog's operations as MCP tools, and the gate in front of them.

use std::sync::{Arc, LazyLock, OnceLock};

use braid_base::error::{Result, UserError};
use braid_tracker::ops::Session;
use braid_tracker::ops::catalog::{OPERATIONS, Operation, OperationOutcome, Tier};
use rmcp::model::{self, CallToolResult, ContentBlock, JsonObject, ToolAnnotations};
use serde_json::Value;

use super::arguments::Parameters;
use super::schema;

/// A result above this has no copy as text: the two together could pass a host's 10 MiB.
const LARGEST_COPY: usize = 4_500_000;

/// Which of the catalog's operations a server has.
#[derive(Clone, Copy)]
pub struct ToolGate {
    pub tier: Tier,
    pub serves_extended: bool,
}

pub struct Tool {
    name: String,
    operation: &'static Operation,
    parameters: OnceLock<Parameters>,
}

static TOOLS: LazyLock<Vec<Tool>> = LazyLock::new(|| {
    let tool = |operation: &'static Operation| Tool {
        name: format!("braid_{}", operation.name),
        operation,
        parameters: OnceLock::new(),
    };
    OPERATIONS.iter().map(tool).collect()
});

pub fn list(served: ToolGate) -> Vec<model::Tool> {
    TOOLS.iter().filter(|tool| tool.gate(served).is_ok()).map(Tool::describe).collect()
}

/// Finds a tool of any tier: one that is gated off should say why, not seem unknown.
pub fn find(name: &str) -> Result<&'static Tool> {
    TOOLS.iter().find(|tool| tool.name == name).ok_or_else(|| UserError::new(format!("unknown tool {name:?}")))
}

/// What the tool at `index`, modulo their number, makes of `arguments`.
#[cfg(feature = "fuzzing")]
pub fn normalize_tool_arguments(index: usize, arguments: JsonObject) -> Result<Value> {
    TOOLS[index % TOOLS.len()].normalize_arguments(arguments)
}

impl Tool {
    pub fn call(&self, served: ToolGate, session: &mut Session, arguments: JsonObject) -> Result<OperationOutcome> {
        self.gate(served)?;
        (self.operation.run)(session, self.normalize_arguments(arguments)?)
    }

    pub fn tier(&self) -> Tier {
        self.operation.tier
    }

    pub fn normalize_arguments(&self, arguments: JsonObject) -> Result<Value> {
        self.parameters.get_or_init(|| Parameters::new(schema::input(self.operation.request_schema))).read(arguments)
    }

    /// The one test of both listing and calling.
    fn gate(&self, served: ToolGate) -> Result<()> {
        let why = match (self.operation.tier, served.tier) {
            (needed, tier) if needed <= tier && (served.serves_extended || !self.operation.is_extended) => {
                return Ok(());
            }
            (needed, tier) if needed <= tier => "without --extended",
            (Tier::Destructive, Tier::Query) => "with --read-only, and this tool needs --enable-destructive",
            (Tier::Destructive, _) => "without --enable-destructive",
            _ => "with --read-only",
        };
        Err(gated(&self.name, why))
    }

    fn describe(&self) -> model::Tool {
        let Operation {
            description,
            tier,
            is_idempotent: idempotent,
            request_schema: request,
            result_schema: result,
            ..
        } = *self.operation;
        let annotations = ToolAnnotations::new()
            .read_only(tier == Tier::Query)
            .destructive(tier == Tier::Destructive)
            .idempotent(idempotent)
            .open_world(false);
        model::Tool::new(self.name.clone(), description, schema::input(request))
            .with_raw_output_schema(Arc::new(schema::output(result)))
            .with_annotations(annotations)
    }
}

pub fn gated(name: &str, why: &str) -> UserError {
    UserError::new(format!("{name} is not available: the server was started {why}"))
        .hint("only the operator can change that, in the host's settings")
}

/// Some hosts show the model only the structure, and some only the text.
pub fn success(result: Value) -> CallToolResult {
    let mut text = result.to_string();
    if text.len() > LARGEST_COPY {
        text = "The result is too large to repeat as text: read structuredContent, or ask for less.".to_owned();
    }
    let mut reply = CallToolResult::success(vec![ContentBlock::text(text)]);
    reply.structured_content = Some(result);
    reply
}

pub fn instructions(served: ToolGate) -> String {
    let start = match served.serves_extended {
        true => "Start with braid_prime, and call it again whenever you lose track.",
        false => "Start with braid_ready for work that can begin now.",
    };
    let reading = "Read a strand in full with braid_show. Any unique part of an id works as the id. Listings are brief \
        and paged: pass next_cursor as cursor for more.";
    let taking = match served.serves_extended {
        true => {
            "Take work only with braid_claim, which gives each strand to one agent: with no id it picks the next, and if \
            none is free braid_wait returns when one is. A claim lapses after a day unless you renew it; braid_release \
            gives it back. If a warning says that your claim was lost, stop work on that strand. braid_plan files many \
            strands at once, braid_why explains what holds one up, and braid_history and braid_restore bring back text \
            that was overwritten."
        }
        false => "Take a strand with braid_update (status in_progress, assignee).",
    };
    let writing = "Record findings with append_notes or braid_comment, and finish with braid_close and a reason. File \
        other work that you find with braid_create and deps [\"discovered-from:ID\"]. An edge points from the strand that \
        waits to the one it waits for. Every change that succeeds is saved; its `sync` says whether a sync server has \
        it too, and `offline` or `unconfirmed` is no reason to repeat it.";
    let rest =
        if served.tier == Tier::Query { "This server is read-only.".to_owned() } else { format!("{taking} {writing}") };
    format!("braid tracks this project's issues, called strands. {start} {reading} {rest}")
}
