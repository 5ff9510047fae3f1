//! The pieces of text that several of the commands for sharing print. Most of what they show came from other people.

use braid_base::text::{json_for_approval, shortened};
use braid_share::ops::capabilities::Missing;
use braid_share::ops::servers::Tools;
use serde_json::Value;

use crate::cli::text;

/// How much of a long text fits in a cell of a table.
const MAX_CELL_BYTES: usize = 70;

/// As much of a text's first line as fits in a cell of a table.
pub fn first_line(long_text: &str) -> String {
    let first_line = long_text.trim().lines().next().unwrap_or_default();
    shortened(first_line, MAX_CELL_BYTES)
}

/// A `needs` field for each thing that a capability lacks, with the command that supplies it.
pub fn needs_fields(missing: &[Missing]) -> impl Iterator<Item = (&'static str, String)> {
    missing.iter().map(|need| ("needs", format!("{}: run `{}`", need.what, need.fix)))
}

/// A table of a server's tools, which says of each whether it is shared.
pub fn tools_text(discovered: &Tools) -> String {
    let mut rows = Vec::new();
    for tool in &discovered.tools {
        let mut state = match &tool.capability {
            Some(id) => format!("shared as {id}"),
            None => "-".to_owned(),
        };
        if tool.changed {
            state += " [changed]";
        }
        rows.push([tool.name.clone(), state, first_line(&tool.description)]);
    }
    text::table(rows)
}

/// The content of an MCP tool's result or, if it has none, its structured content.
pub fn tool_result_text(result: &Value) -> String {
    if let Some(items) = result["content"].as_array()
        && !items.is_empty()
    {
        let texts: Vec<String> = items.iter().map(content_item_text).collect();
        return texts.join("\n");
    }

    match result.get("structuredContent") {
        Some(structured) => json_for_approval(structured),
        None => String::new(),
    }
}

/// An item that is not text, such as an image, is shown as JSON.
fn content_item_text(item: &Value) -> String {
    match item["text"].as_str() {
        Some(prose) => text::prose(prose),
        None => json_for_approval(item),
    }
}
