//! Checks that the arguments which a tool accepts hold no blanks, and that normalizing them again changes nothing.
//!
//! The first byte of the input picks the tool, and the rest is the arguments as JSON.

#![no_main]

use braid::fuzzing::normalize_tool_arguments;
use serde_json::{Value, json};

libfuzzer_sys::fuzz_target!(|input: &[u8]| check_arguments(input));

/// Normalizes the arguments as the MCP server does before it runs a tool. Input that is refused is not checked.
fn check_arguments(input: &[u8]) {
    let Some((&first_byte, json)) = input.split_first() else {
        return;
    };
    let tool_index = usize::from(first_byte);
    let Ok(arguments) = serde_json::from_slice(json) else {
        return;
    };
    let Ok(Value::Object(normalized)) = normalize_tool_arguments(tool_index, arguments) else {
        return;
    };

    let blanks = [json!(null), json!(""), json!([])];
    for (name, value) in &normalized {
        assert!(!blanks.contains(value), "{name} is blank");
    }

    let normalized_again = normalize_tool_arguments(tool_index, normalized.clone()).unwrap();
    assert_eq!(normalized_again, Value::Object(normalized));
}
