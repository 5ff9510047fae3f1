//! The lint for a tool list that every host accepts (`SCHEMA-1` to `SCHEMA-3` in `spec/mcp.md`).

use regex::Regex;
use serde_json::Value;

const BANNED: [&str; 10] =
    ["$schema", "$ref", "$defs", "definitions", "oneOf", "anyOf", "allOf", "not", "const", "format"];
const BANNED_IN_INPUT: [&str; 5] = ["default", "minimum", "maximum", "minLength", "maxLength"];
const TYPES: [&str; 6] = ["object", "array", "string", "integer", "number", "boolean"];

/// Every rule that a tool's definition breaks.
pub fn problems(tool: &Value) -> Vec<String> {
    let name = tool["name"].as_str().unwrap_or_default();
    let description = tool["description"].as_str().unwrap_or_default();
    let mut lint = Lint::default();
    // The second form is for other people's tools (`AGENT-2` in `spec/sharing.md`).
    let plain_name = Regex::new(r"^[a-z][a-z0-9_]{0,39}$|^[A-Za-z][A-Za-z0-9_-]*__[A-Za-z0-9_-]+$").unwrap();
    lint.require(plain_name.is_match(name) && name.len() <= 64, name, "a plain, short name");
    let length = description.chars().count();
    lint.require((1..2000).contains(&length), name, "a short description");
    let size = tool["inputSchema"].to_string().len();
    lint.require(size < 4000, name, "an input schema under 4,000 bytes");

    for (key, is_input) in [("inputSchema", true), ("outputSchema", false)] {
        let (schema, at) = (&tool[key], format!("{name}.{key}"));
        if is_input || !schema.is_null() {
            lint.is_input = is_input;
            let is_object = schema["type"] == "object" && schema["properties"].is_object();
            lint.require(is_object, &at, "an object root with properties");
            lint.schema(schema, &at, true);
        }
    }
    lint.problems
}

#[derive(Default)]
struct Lint {
    is_input: bool,
    problems: Vec<String>,
}

impl Lint {
    fn require(&mut self, holds: bool, at: &str, what: &str) {
        if !holds {
            self.problems.push(format!("{at} needs {what}"));
        }
    }

    fn schema(&mut self, schema: &Value, at: &str, is_root: bool) {
        let kind = schema["type"].as_str().unwrap_or_default();
        self.require(TYPES.contains(&kind), at, "exactly one type");
        let also_banned = if self.is_input { &BANNED_IN_INPUT[..] } else { &[] };
        for keyword in BANNED.iter().chain(also_banned) {
            self.require(schema.get(keyword).is_none(), at, &format!("no {keyword}"));
        }
        if let Some(values) = schema["enum"].as_array() {
            let all_strings = kind == "string" && values.iter().all(Value::is_string);
            self.require(all_strings, at, "an enum of strings");
        }
        if kind == "array" {
            self.schema(&schema["items"], &format!("{at}[]"), false);
        }
        if let Some(values) = schema.get("additionalProperties").filter(|v| **v != false) {
            self.require(!self.is_input, at, "named properties, not a map");
            self.schema(values, &format!("{at}.*"), false);
        }

        let properties: Vec<_> = schema["properties"].as_object().into_iter().flatten().collect();
        if kind == "object" && self.is_input && !is_root {
            self.require(!properties.is_empty(), at, "its properties listed");
        }
        for (name, property) in properties {
            let at = format!("{at}.{name}");
            let described = property["description"].as_str().is_some_and(|d| !d.is_empty());
            self.require(described || !self.is_input, &at, "a description");
            self.schema(property, &at, false);
        }
    }
}
