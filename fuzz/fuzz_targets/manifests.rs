//! Any input schema survives signing, and comes out of `braid mcp --shared` in a form that every host accepts.
//!
//! The input's first line is the schema. The rest is a JSON object, which is used twice: as changes that must break the
//! manifest's signature, and as arguments for the tool.

#![no_main]

use braid::fuzzing::PortableSchema;
use braid_share::fuzzing::check_manifest_signature;
use serde_json::{Map, Value};

const PORTABLE_KEYWORDS: [&str; 6] = ["type", "description", "enum", "items", "properties", "required"];
const SCALAR_TYPES: [&str; 4] = ["string", "integer", "number", "boolean"];

libfuzzer_sys::fuzz_target!(|input: &str| check(input));

fn check(input: &str) {
    let (first_line, rest) = input.split_once('\n').unwrap_or((input, "{}"));
    let Ok(schema) = serde_json::from_str::<Value>(first_line) else {
        return;
    };
    let Ok(object) = serde_json::from_str::<Map<String, Value>>(rest) else {
        return;
    };

    check_manifest_signature(&schema, &object);

    let Some(portable) = PortableSchema::from_schema(&schema) else {
        return;
    };
    assert_portable(&Value::Object(portable.to_json()));

    let restored = portable.restore_arguments(object.clone());
    assert!(restored.keys().all(|name| object.contains_key(name)), "an argument was made up");
}

/// Checks that a schema, and every schema inside it, uses only what all hosts understand.
fn assert_portable(schema: &Value) {
    for keyword in schema.as_object().unwrap().keys() {
        assert!(PORTABLE_KEYWORDS.contains(&keyword.as_str()), "{schema}");
    }
    if let Some(choices) = schema["enum"].as_array() {
        assert!(choices.iter().all(Value::is_string), "{schema}");
    }

    match schema["type"].as_str().unwrap() {
        "array" => assert_portable(&schema["items"]),
        "object" => {
            for property in schema["properties"].as_object().unwrap().values() {
                assert_portable(property);
            }
        }
        scalar => assert!(SCALAR_TYPES.contains(&scalar), "{schema}"),
    }
}
