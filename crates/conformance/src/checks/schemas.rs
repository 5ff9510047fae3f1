//! Holds each record to the strand schema, and each tool's result to its output schema.

use jsonschema::Validator;
use serde_json::{Map, Value};

use crate::context::RunContext;

/// The most keys that a summary of a strand has. A whole record has more.
const MOST_KEYS_OF_SUMMARY: usize = 4;

/// Checks `result` against the output schema in a tool's definition, if it has one.
pub fn assert_fits_output_schema(tool: &Value, result: &Value) {
    if let Some(schema) = tool.get("outputSchema") {
        let validator = jsonschema::validator_for(schema).expect("a valid output schema");
        assert_valid(result, &validator, "its tool's output schema");
    }
}

/// What a result may put beside a record's own keys. The strand schema has none of these.
const ADDED_KEYS: [&str; 7] = ["sync", "warnings", "claim", "snippet", "children", "dependents", "updated"];

/// Checks each strand record that is found in `value`, at any depth.
pub fn assert_records_valid(value: &Value) {
    match value {
        Value::Array(items) => items.iter().for_each(assert_records_valid),
        Value::Object(object) if looks_like_record(object) => {
            let mut record = object.clone();
            record.retain(|key, _| !ADDED_KEYS.contains(&key.as_str()));
            assert_record_valid(&record.into());
        }
        // The export tool returns its records as lines of text, under `jsonl`.
        Value::Object(object) => match object.get("jsonl") {
            Some(Value::String(jsonl)) => assert_export_valid(jsonl),
            _ => object.values().for_each(assert_records_valid),
        },
        _ => {}
    }
}

/// Whether `object` is a whole strand record. Three kinds of object have a title: records, short summaries of strands,
/// and the nodes of a dependency tree.
fn looks_like_record(object: &Map<String, Value>) -> bool {
    let has_title = object.get("title").is_some_and(Value::is_string);
    let is_summary = object.len() <= MOST_KEYS_OF_SUMMARY;
    let is_tree_node = object.contains_key("cycle");
    has_title && !is_summary && !is_tree_node
}

/// Checks that each line of an export is a record.
pub fn assert_export_valid(jsonl: &str) {
    parse_export(jsonl);
}

/// The records of an export, each of which must be valid.
pub fn parse_export(jsonl: &str) -> Vec<Value> {
    let mut records = Vec::new();
    for line in jsonl.lines() {
        let record = serde_json::from_str(line).unwrap_or_else(|error| panic!("{error}: {line}"));
        assert_record_valid(&record);
        records.push(record);
    }
    records
}

fn assert_record_valid(record: &Value) {
    assert_valid(record, &RunContext::get().strand_schema, "the strand schema");
}

fn assert_valid(value: &Value, schema: &Validator, schema_name: &str) {
    if let Err(error) = schema.validate(value) {
        let place = error.instance_path();
        panic!("a value breaks {schema_name} at \"{place}\": {error}\n{value}");
    }
}
