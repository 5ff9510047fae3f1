//! An upstream's tools. The name says what a tool does, and one with any other name returns its arguments.

use serde_json::{Value, json};

use super::{Reply, Shared};
use crate::{machine::pause, placeholders::noise};

pub fn definition(name: &str) -> Value {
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

/// A `Reply::Message` here holds only the result.
pub(super) async fn call(shared: &Shared, params: &Value, connection: usize, credential: &str) -> Reply {
    shared.state().calls.push(params.clone());
    let arguments = params.get("arguments").cloned().unwrap_or(json!({}));
    let text = |text: &str| json!([{"type": "text", "text": text}]);
    let data = match params["name"].as_str().unwrap_or_default() {
        "crash" => return Reply::Crash,
        "flood" => return Reply::Flood,
        "fail" => return Reply::Message(json!({"isError": true, "content": text(&format!("no luck {credential}"))})),
        "noise" => {
            let size = arguments["size"].as_u64().unwrap().try_into().unwrap();
            return Reply::Message(json!({"content": text(&noise(size))}));
        }
        "hang" => {
            while !shared.state().released {
                pause().await;
            }
            arguments
        }
        "count" => {
            let counted = &mut shared.state().connections[connection].counted;
            *counted += 1;
            json!({"count": counted})
        }
        "process" => shared.state().connections[connection].process.clone(),
        "leak" => json!({"text": format!("it is {credential}"), "length": credential.len()}),
        _ => arguments,
    };
    Reply::Message(json!({"content": text(&data.to_string()), "structuredContent": data}))
}
