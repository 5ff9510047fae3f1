//! Derives tools' schemas from request and result types, in the subset of JSON Schema that every host accepts.
//!
//! Real hosts drop a tool, or all of a server's tools, if a schema has `$ref`, `$schema`, an array of types, `null`,
//! a format, a bound, or a boolean in place of a schema. So none of those is published.

use std::mem;

use rmcp::model::JsonObject;
use schemars::generate::SchemaSettings;
use schemars::transform::{RecursiveTransform, Transform};
use schemars::{Schema, SchemaGenerator};
use serde_json::{Value, json};

/// A type's `JsonSchema::json_schema`.
type DeriveSchema = fn(&mut SchemaGenerator) -> Schema;

const PORTABLE_KEYWORDS: [&str; 7] =
    ["type", "description", "properties", "required", "items", "enum", "additionalProperties"];

/// The schema of a tool's arguments, with a description of each.
pub(super) fn input(derive: DeriveSchema) -> JsonObject {
    let mut schema = derive_portable(derive, SchemaSettings::draft2020_12().for_deserialize());

    let mut object = mem::take(schema.ensure_object());
    // The comment on the request type itself is for its maintainers. The tool has a description of its own.
    object.shift_remove("description");
    object.entry("properties").or_insert(json!({}));
    object
}

/// The schema of a tool's result, with no descriptions.
pub(super) fn output(derive: DeriveSchema) -> JsonObject {
    let mut schema = derive_portable(derive, SchemaSettings::draft2020_12().for_serialize());
    RecursiveTransform(remove_description).transform(&mut schema);
    mem::take(schema.ensure_object())
}

/// Derives a type's schema with every `$ref` inlined, and applies [`make_portable`] at every level of it.
fn derive_portable(derive: DeriveSchema, mut settings: SchemaSettings) -> Schema {
    settings.inline_subschemas = true;
    let mut schema = derive(&mut settings.into_generator());
    RecursiveTransform(make_portable).transform(&mut schema);
    schema
}

/// Removes the keywords and the nulls that some host rejects. It changes only the top level of `schema`, so the caller
/// applies it recursively.
fn make_portable(schema: &mut Schema) {
    let Some(object) = schema.as_object_mut() else {
        return;
    };

    object.retain(|keyword, value| {
        // As a schema, `true` allows anything, so leaving its keyword out means the same.
        let is_boolean_schema = *value == Value::Bool(true);
        PORTABLE_KEYWORDS.contains(&keyword.as_str()) && !is_boolean_schema
    });

    // An optional value is one that is left out of `required`. It is never declared as nullable.
    if let Some(Value::Array(choices)) = object.get_mut("enum") {
        choices.retain(|choice| !choice.is_null());
    }
    if let Some(Value::Array(types)) = object.get("type")
        && let Some(non_null_type) = types.iter().find(|name| *name != "null")
    {
        object["type"] = non_null_type.clone();
    }
}

fn remove_description(schema: &mut Schema) {
    if let Some(object) = schema.as_object_mut() {
        object.shift_remove("description");
    }
}
