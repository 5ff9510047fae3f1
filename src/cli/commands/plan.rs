//! `braid plan` creates the strands that a JSON file describes, and prints each one's key and id.

use std::path::PathBuf;

use braid_base::error::{Context, Result};
use braid_base::text::json_name;
use braid_core::limits;
use braid_tracker::ops::plan::{Plan, Planned};
use clap::Args;
use serde_json::{Map, Value};

use crate::cli::context::CommandContext;
use crate::cli::{input, text};
use crate::mcp::tools;

#[derive(Args)]
#[allow(rustdoc::broken_intra_doc_links, reason = "the brackets in the help are JSON")]
pub struct PlanArgs {
    /// JSON of the form {"strands": [{"key": …, "title": …, "blocked_by": [KEY]}]}, or - for stdin
    file: PathBuf,
}

pub fn run(context: &mut CommandContext, args: PlanArgs) -> Result<()> {
    let json = input::read_text(&args.file, limits::LINE)?;
    let plan = Plan::from_json(&json, normalize_as_tool_does).context(input::name_of(&args.file))?;

    let saved = context.mutate(plan)?;
    context.out.print(&saved, || planned_text(&saved.result))
}

/// Coerces and validates a plan exactly as the MCP tool `braid_plan` does its arguments.
///
/// So a file and a tool call accept the same plans, and give the same message for a mistake.
fn normalize_as_tool_does(arguments: Map<String, Value>) -> Result<Value> {
    tools::find("braid_plan")?.normalize_arguments(arguments)
}

/// A line for each new strand: the key that the plan gave it, and then its id.
fn planned_text(planned: &Planned) -> String {
    text::lines(planned.ids.iter().map(|(key, id)| format!("{key}  {}", json_name(id))))
}
