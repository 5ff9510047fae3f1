//! An upstream's tools. A tool's name says what it does, as the table in `spec/steps.md` shows.

use serde_json::{Value, json};

use super::state::{Caller, SharedState};
use crate::system::wait::pause;
use crate::text::noise;

/// How a call of a tool ends.
pub enum ToolOutcome {
    /// The `result` of `tools/call`.
    Result(Value),
    Crash,
    Flood,
}

/// The definition that a tool has until a step changes it.
pub fn tool_definition(name: &str) -> Value {
    let properties = json!({
        "text": {"type": "string", "description": "Any text"},
        "size": {"type": "integer", "description": "A number of bytes"},
    });
    json!({
        "name": name,
        "description": format!("The {name} tool"),
        "inputSchema": {"type": "object", "properties": properties, "additionalProperties": false},
        "annotations": {"readOnlyHint": true, "openWorldHint": false},
    })
}

/// Records a call, and runs its tool. A tool whose name has no meaning here returns its arguments.
pub async fn call(params: &Value, caller: &Caller, state: &SharedState) -> ToolOutcome {
    state.lock().calls.push(params.clone());
    let arguments = params.get("arguments").cloned().unwrap_or(json!({}));
    let credential = &caller.credential;

    let result = match params["name"].as_str().unwrap_or_default() {
        "crash" => return ToolOutcome::Crash,
        "flood" => return ToolOutcome::Flood,
        // `fail` and `leak` give away the credential on purpose, to test that the node does not pass it on.
        "fail" => json!({"isError": true, "content": text_content(&format!("no luck {credential}"))}),
        "leak" => structured_result(json!({"text": format!("it is {credential}"), "length": credential.len()})),
        "noise" => {
            let size = arguments["size"].as_u64().unwrap().try_into().unwrap();
            json!({"content": text_content(&noise(size))})
        }
        "hang" => {
            while !state.lock().has_stopped_hanging {
                pause().await;
            }
            structured_result(arguments)
        }
        "count" => {
            let connection = &mut state.lock().connections[caller.connection];
            connection.count_calls += 1;
            structured_result(json!({"count": connection.count_calls}))
        }
        "process" => structured_result(state.lock().connections[caller.connection].process.clone()),
        _ => structured_result(arguments),
    };
    ToolOutcome::Result(result)
}

fn text_content(text: &str) -> Value {
    json!([{"type": "text", "text": text}])
}

fn structured_result(data: Value) -> Value {
    json!({"content": text_content(&data.to_string()), "structuredContent": data})
}
