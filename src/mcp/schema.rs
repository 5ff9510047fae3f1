//! Schemas derived from request and result types, cut down to what every host accepts.
//!
//! Real hosts drop a tool, or all of a server's tools, over `$ref`, `$schema`, type
//! arrays, `null`, formats, bounds and boolean schemas. None of those leaves here.

use rmcp::model::JsonObject;
use schemars::generate::SchemaSettings;
use schemars::transform::{RecursiveTransform, Transform};
use schemars::{Schema, SchemaGenerator};
use serde_json::{Value, json};

type Derive = fn(&mut SchemaGenerator) -> Schema;

const SHAPE: [&str; 6] = ["type", "properties", "required", "items", "enum", "additionalProperties"];

pub fn input(derive: Derive) -> JsonObject {
    let mut schema = portable(derive, SchemaSettings::draft2020_12().for_deserialize(), true);
    // The request type's own comment is for its maintainers; the tool has a description.
    schema.shift_remove("description");
    schema.entry("properties").or_insert(json!({}));
    schema
}

pub fn output(derive: Derive) -> JsonObject {
    portable(derive, SchemaSettings::draft2020_12().for_serialize(), false)
}

fn portable(derive: Derive, settings: SchemaSettings, described: bool) -> JsonObject {
    let mut schema = derive(&mut settings.with(|settings| settings.inline_subschemas = true).into_generator());
    let simplify = |schema: &mut Schema| {
        let Some(object) = schema.as_object_mut() else { return };
        object.retain(|key, value| match key.as_str() {
            "description" => described,
            key => SHAPE.contains(&key) && *value != true,
        });
        // Optional means left out of `required`, never nullable.
        if let Some(Value::Array(members)) = object.get_mut("enum") {
            members.retain(|member| !member.is_null());
        }
        if let Some(kind) = object.get("type").and_then(|kinds| kinds.as_array()?.iter().find(|kind| *kind != "null")) {
            object["type"] = kind.clone();
        }
    };
    RecursiveTransform(simplify).transform(&mut schema);
    std::mem::take(schema.ensure_object())
}
