//! [`PortableSchema`]: the input schema of another person's tool, reduced to what every host accepts.
//!
//! What has no portable form (a union, a map, anything recursive) is asked for as JSON text, and parsed again when the
//! tool is called. The owner's node checks the real schema, so a bound that is lost here is still enforced.

use rmcp::model::JsonObject;
use serde_json::Value;

use super::shape::{Field, object_schema, restore_object};
use super::simplifier::{Detail, Simplifier, is_portable_name};
use crate::mcp::arguments::IGNORED_ARGUMENT;

/// A schema of this size or more is made again with less detail.
const MAX_SCHEMA_BYTES: usize = 4000;

/// These are tried in order, until the schema is small enough. The last is used even if it is not.
const DETAIL_LEVELS: [Detail; 4] = [
    Detail { max_depth: 4, max_description_length: 600 },
    Detail { max_depth: 3, max_description_length: 200 },
    Detail { max_depth: 2, max_description_length: 80 },
    Detail { max_depth: 1, max_description_length: 30 },
];

/// The arguments of another person's tool, in a form that can be published.
pub struct PortableSchema {
    arguments: Vec<Field>,
}

impl PortableSchema {
    /// Simplifies a tool's input schema, keeping as much detail as fits in `MAX_SCHEMA_BYTES`.
    ///
    /// An optional argument whose name hosts reject is left out. If a required one has such a name, the tool could not
    /// be called, and the result is `None`.
    pub fn from_schema(schema: &Value) -> Option<Self> {
        let mut arguments = Vec::new();
        for detail in DETAIL_LEVELS {
            arguments = Simplifier::simplify_arguments(schema, detail);
            if arguments.iter().any(|argument| argument.is_required && !is_portable_name(&argument.name)) {
                return None;
            }
            arguments.retain(|argument| is_portable_name(&argument.name));

            let size = Value::Object(object_schema(&arguments)).to_string().len();
            if size < MAX_SCHEMA_BYTES {
                break;
            }
        }
        Some(Self { arguments })
    }

    /// The JSON Schema to publish.
    pub fn to_json(&self) -> JsonObject {
        object_schema(&self.arguments)
    }

    /// Turns arguments that a host wrote for this simplified schema into arguments for the tool's original schema.
    ///
    /// Values that were sent as JSON text are parsed, and blanks that stand for a missing argument are dropped.
    pub fn restore_arguments(&self, mut arguments: JsonObject) -> JsonObject {
        // Gemini CLI adds this argument to every call. It is passed on only if the tool has an argument of that name.
        let tool_declares_it = self.arguments.iter().any(|argument| argument.name == IGNORED_ARGUMENT);
        if !tool_declares_it {
            arguments.shift_remove(IGNORED_ARGUMENT);
        }
        restore_object(&self.arguments, arguments)
    }
}
