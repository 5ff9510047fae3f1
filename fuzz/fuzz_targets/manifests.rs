//! The first line is an input schema, which must survive signing and come out of `mcp --shared` portable.
//! The second is an object: changes that must break the manifest's signature, and arguments for the tool.

#![no_main]

use serde_json::Value;

fn assert_portable(schema: &Value) {
    let keys = ["type", "description", "enum", "items", "properties", "required"];
    assert!(schema.as_object().unwrap().keys().all(|key| keys.contains(&key.as_str())), "{schema}");
    assert!(schema["enum"].as_array().is_none_or(|choices| choices.iter().all(Value::is_string)));
    match schema["type"].as_str().unwrap() {
        "array" => assert_portable(&schema["items"]),
        "object" => schema["properties"].as_object().unwrap().values().for_each(assert_portable),
        kind => assert!(["string", "integer", "number", "boolean"].contains(&kind)),
    }
}

libfuzzer_sys::fuzz_target!(|input: &str| {
    let (schema, object) = input.split_once('\n').unwrap_or((input, "{}"));
    let (Ok(schema), Ok(object)) = (serde_json::from_str(schema), serde_json::from_str(object)) else { return };
    braid_share::fuzzing::manifest(&schema, &object);
    if let Some(tool) = braid::fuzzing::Foreign::of(&schema) {
        assert_portable(&tool.schema().into());
        assert!(tool.read(object.clone()).keys().all(|name| object.contains_key(name)));
    }
});
