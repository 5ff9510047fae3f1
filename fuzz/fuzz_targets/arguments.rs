//! Arguments that a tool accepts hold no blanks, and reading them again changes nothing.
//! The first byte picks the tool, and the rest is JSON.

#![no_main]

use serde_json::Value;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((&tool, json)) = input.split_first() else { return };
    let Ok(arguments) = serde_json::from_slice(json) else { return };
    let Ok(Value::Object(read)) = braid::fuzzing::read_arguments(tool.into(), arguments) else { return };

    assert!(read.values().all(|value| !value.is_null() && value != "" && *value != Value::Array(vec![])));
    assert_eq!(braid::fuzzing::read_arguments(tool.into(), read.clone()).unwrap(), Value::Object(read));
});
