//! Checks that a tool's definition is one that every host accepts (`SCHEMA-1` to `SCHEMA-3` in `spec/mcp.md`).

use serde_json::Value;

use super::pattern::matches_regex;

const BANNED_KEYWORDS: [&str; 10] =
    ["$schema", "$ref", "$defs", "definitions", "oneOf", "anyOf", "allOf", "not", "const", "format"];
const BANNED_INPUT_KEYWORDS: [&str; 5] = ["default", "minimum", "maximum", "minLength", "maxLength"];
const TYPES: [&str; 6] = ["object", "array", "string", "integer", "number", "boolean"];

const OWN_NAME_REGEX: &str = r"^[a-z][a-z0-9_]{0,39}$";
/// The name of a tool that someone else shares (`AGENT-2` in `spec/sharing.md`).
const SHARED_NAME_REGEX: &str = r"^[A-Za-z][A-Za-z0-9_-]*__[A-Za-z0-9_-]+$";
const LONGEST_NAME: usize = 64;
/// A description has fewer characters than this.
const DESCRIPTION_LIMIT: usize = 2000;
/// An input schema has fewer bytes than this.
const INPUT_SCHEMA_LIMIT: usize = 4000;

/// A message for each rule that a tool's definition breaks.
pub fn problems(tool: &Value) -> Vec<String> {
    let mut lint = Lint::default();

    let name = tool["name"].as_str().unwrap_or_default();
    let is_plain_name = matches_regex(name, OWN_NAME_REGEX) || matches_regex(name, SHARED_NAME_REGEX);
    lint.require(is_plain_name && name.len() <= LONGEST_NAME, name, "a plain, short name");

    let description_length = tool["description"].as_str().unwrap_or_default().chars().count();
    lint.require((1..DESCRIPTION_LIMIT).contains(&description_length), name, "a short description");

    let input_schema = &tool["inputSchema"];
    lint.require(input_schema.to_string().len() < INPUT_SCHEMA_LIMIT, name, "an input schema under 4,000 bytes");
    lint.check_root(input_schema, Role::Input, &format!("{name}.inputSchema"));

    let output_schema = &tool["outputSchema"];
    if !output_schema.is_null() {
        lint.check_root(output_schema, Role::Output, &format!("{name}.outputSchema"));
    }
    lint.problems
}

/// Which of a tool's two schemas is being checked. The rules for input are stricter.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Input,
    Output,
}

/// Collects problems. In each method, `place` names the part of the definition that is being checked.
#[derive(Default)]
struct Lint {
    problems: Vec<String>,
}

impl Lint {
    /// Records the problem "`place` needs `needed`", unless `holds` is true.
    fn require(&mut self, holds: bool, place: &str, needed: &str) {
        if !holds {
            self.problems.push(format!("{place} needs {needed}"));
        }
    }

    fn check_root(&mut self, schema: &Value, role: Role, place: &str) {
        let is_object = schema["type"] == "object" && schema["properties"].is_object();
        self.require(is_object, place, "an object root with properties");
        self.check_keywords(schema, role, place);
        self.check_children(schema, role, place);
    }

    /// Checks a schema below the root. In an input schema, a nested object must list at least one property.
    fn check_nested(&mut self, schema: &Value, role: Role, place: &str) {
        self.check_keywords(schema, role, place);
        if role == Role::Input && schema["type"] == "object" {
            let has_properties = schema["properties"].as_object().is_some_and(|properties| !properties.is_empty());
            self.require(has_properties, place, "its properties listed");
        }
        self.check_children(schema, role, place);
    }

    /// Checks one schema's own keywords: it has a single type, no banned keyword, and only strings in any `enum`.
    fn check_keywords(&mut self, schema: &Value, role: Role, place: &str) {
        let type_name = schema["type"].as_str().unwrap_or_default();
        self.require(TYPES.contains(&type_name), place, "exactly one type");

        let mut banned = BANNED_KEYWORDS.to_vec();
        if role == Role::Input {
            banned.extend(BANNED_INPUT_KEYWORDS);
        }
        for keyword in banned {
            self.require(schema.get(keyword).is_none(), place, &format!("no {keyword}"));
        }

        if let Some(values) = schema["enum"].as_array() {
            let are_all_strings = type_name == "string" && values.iter().all(Value::is_string);
            self.require(are_all_strings, place, "an enum of strings");
        }
    }

    /// Checks the schemas of an array's items, a map's values and an object's properties.
    fn check_children(&mut self, schema: &Value, role: Role, place: &str) {
        if schema["type"] == "array" {
            self.check_nested(&schema["items"], role, &format!("{place}[]"));
        }

        if let Some(value_schema) = schema.get("additionalProperties")
            && *value_schema != false
        {
            self.require(role == Role::Output, place, "named properties, not a map");
            self.check_nested(value_schema, role, &format!("{place}.*"));
        }

        let Some(properties) = schema["properties"].as_object() else {
            return;
        };
        for (name, property) in properties {
            let property_place = format!("{place}.{name}");
            if role == Role::Input {
                let description = property["description"].as_str().unwrap_or_default();
                self.require(!description.is_empty(), &property_place, "a description");
            }
            self.check_nested(property, role, &property_place);
        }
    }
}
