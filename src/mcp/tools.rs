//! The catalog's operations as MCP tools. Each operation is one [`Tool`], named `braid_` and the operation's name.

use std::sync::{Arc, LazyLock, OnceLock};

use braid_base::error::{Result, UserError};
use braid_tracker::ops::Session;
use braid_tracker::ops::catalog::{OPERATIONS, Operation, OperationOutcome, Tier};
use rmcp::model::{self, JsonObject, ToolAnnotations};
use serde_json::Value;

use super::arguments::ArgumentSchema;
use super::gate::ToolGate;
use super::schema;

static TOOLS: LazyLock<Vec<Tool>> = LazyLock::new(|| OPERATIONS.iter().map(Tool::new).collect());

/// One operation on a skein, as an MCP client sees it.
pub(crate) struct Tool {
    name: String,
    operation: &'static Operation,
    /// Compiled at the first call, so that a server does not pay for the tools that are never called.
    argument_schema: OnceLock<ArgumentSchema>,
}

/// The definitions of the tools that the gate lets through, for `tools/list`.
pub(super) fn list(gate: ToolGate) -> Vec<model::Tool> {
    let served = TOOLS.iter().filter(|tool| gate.check_operation(&tool.name, tool.operation).is_ok());
    served.map(Tool::definition).collect()
}

/// Finds a tool whether or not it is served, so that a call to a gated tool is told why it is refused.
pub(crate) fn find(name: &str) -> Result<&'static Tool> {
    let tool = TOOLS.iter().find(|tool| tool.name == name);
    tool.ok_or_else(|| UserError::new(format!("unknown tool {name:?}")))
}

/// Normalizes `arguments` for the tool at `index`, modulo the number of tools.
#[cfg(feature = "fuzzing")]
pub fn normalize_tool_arguments(index: usize, arguments: JsonObject) -> Result<Value> {
    let tool = &TOOLS[index % TOOLS.len()];
    tool.normalize_arguments(arguments)
}

impl Tool {
    fn new(operation: &'static Operation) -> Self {
        Self { name: format!("braid_{}", operation.name), operation, argument_schema: OnceLock::new() }
    }

    /// What the tool can do to a skein.
    pub(super) fn tier(&self) -> Tier {
        self.operation.tier
    }

    /// Runs the operation, if the gate allows it and the arguments are valid.
    pub(super) fn call(
        &self,
        gate: ToolGate,
        session: &mut Session,
        arguments: JsonObject,
    ) -> Result<OperationOutcome> {
        gate.check_operation(&self.name, self.operation)?;
        let request = self.normalize_arguments(arguments)?;
        (self.operation.run)(session, request)
    }

    /// Turns arguments as a host sent them into the JSON of the operation's request.
    pub(crate) fn normalize_arguments(&self, arguments: JsonObject) -> Result<Value> {
        let compile = || ArgumentSchema::new(schema::input(self.operation.request_schema));
        self.argument_schema.get_or_init(compile).normalize(arguments)
    }

    fn definition(&self) -> model::Tool {
        let operation = self.operation;
        let input_schema = schema::input(operation.request_schema);
        let output_schema = schema::output(operation.result_schema);
        let annotations = ToolAnnotations::new()
            .read_only(operation.tier == Tier::Query)
            .destructive(operation.tier == Tier::Destructive)
            .idempotent(operation.is_idempotent)
            .open_world(false);

        model::Tool::new(self.name.clone(), operation.description, input_schema)
            .with_raw_output_schema(Arc::new(output_schema))
            .with_annotations(annotations)
    }
}
