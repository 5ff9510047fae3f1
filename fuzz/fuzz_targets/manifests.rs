//! Checks two things about any input schema of a shared tool. It can be read back from a signed *manifest*, which is
//! the name, description and schema that the owner publishes. And its *portable* form, which `braid mcp --shared` gives
//! to hosts, uses only what every host accepts.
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

/// Checks one input. It is skipped unless it holds a JSON schema and a JSON object.
fn check(input: &str) {
    let (first_line, rest) = input.split_once('\n').unwrap_or((input, "{}"));
    let Ok(schema) = serde_json::from_str::<Value>(first_line) else {
        return;
    };
    let Ok(changes_and_arguments) = serde_json::from_str::<Map<String, Value>>(rest) else {
        return;
    };

    // Signs a manifest that has this schema, and checks that the changes break its signature.
    check_manifest_signature(&schema, &changes_and_arguments);

    let Some(portable) = PortableSchema::from_schema(&schema) else {
        return;
    };
    assert_portable(&Value::Object(portable.to_json()));

    // A host writes arguments for the portable schema. Turning them into arguments for the original must add none.
    let arguments = changes_and_arguments;
    let restored = portable.restore_arguments(arguments.clone());
    assert!(restored.keys().all(|name| arguments.contains_key(name)), "an argument was made up");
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
