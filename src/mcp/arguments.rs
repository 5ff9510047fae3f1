//! [`ArgumentSchema`], which reads a tool's arguments as hosts really send them.
//!
//! Hosts send numbers and lists as text, and blanks for the arguments that they mean to leave out. Those are put
//! right first, and then the arguments are validated against the schema that the tool publishes.

use std::mem;

use braid_base::error::{Result, UserError};
use braid_core::Priority;
use jsonschema::error::ValidationErrorKind;
use jsonschema::{ValidationError, Validator};
use rmcp::model::JsonObject;
use serde_json::Value;

/// An argument that Gemini CLI adds to every call. It is ignored, where any other unknown one is refused.
pub(super) const IGNORED_ARGUMENT: &str = "wait_for_previous";

/// A tool's input schema, compiled.
pub(super) struct ArgumentSchema {
    /// The schema of each argument, by its name.
    properties: JsonObject,
    validator: Validator,
}

impl ArgumentSchema {
    /// Compiles a schema that was derived from a request type.
    pub(super) fn new(mut schema: JsonObject) -> Self {
        let properties = schema.get("properties").and_then(Value::as_object).cloned().unwrap_or_default();

        // `limit` must be at least 1. Some hosts reject a schema with `minimum`, so the published schema says that only
        // in words, and the bound is added here for validation.
        if let Some(limit) = schema.get_mut("properties").and_then(|properties| properties.get_mut("limit")) {
            limit["minimum"] = Value::from(1);
        }
        let validator = jsonschema::draft202012::new(&Value::Object(schema)).expect("derived schemas are valid");

        Self { properties, validator }
    }

    /// Returns the arguments with blanks dropped and each value in its declared type. Fails if they are not valid.
    pub(super) fn normalize(&self, arguments: JsonObject) -> Result<Value> {
        let normalized = Value::Object(normalize_object(arguments, &self.properties, "")?);
        if let Err(violation) = self.validator.validate(&normalized) {
            return Err(self.explain(&violation));
        }
        Ok(normalized)
    }

    /// An error that names the argument at fault, with its description as the hint.
    fn explain(&self, violation: &ValidationError<'_>) -> UserError {
        // The path is a JSON Pointer, such as `/strands/2/title`. Its leading slash gives an empty first segment.
        let mut path: Vec<&str> = violation.instance_path().as_str().split('/').skip(1).collect();
        let problem = match violation.kind() {
            ValidationErrorKind::Required { property } => {
                // The validator's path ends at the object that lacks the argument.
                if let Some(missing_name) = property.as_str() {
                    path.push(missing_name);
                }
                "is required, and must not be blank".to_owned()
            }
            ValidationErrorKind::Enum { options } => format!("takes only {options}"),
            _ => format!("is wrong: {}", violation.masked()),
        };

        let name = argument_name(&path);
        let error = UserError::new(format!("the argument `{name}` {problem}"));
        match self.description_of(&path) {
            Some(description) => error.hint(format!("{name}: {description}")),
            None => error,
        }
    }

    /// The schema's description of the argument at `path`. The path is read as [`argument_name`] reads it.
    fn description_of(&self, path: &[&str]) -> Option<&str> {
        let schema = match *path {
            [list, _index, member, ..] => &self.properties.get(list)?["items"]["properties"][member],
            [argument, ..] => self.properties.get(argument)?,
            [] => return None,
        };
        schema["description"].as_str()
    }
}

/// The name that an error message uses for the argument at `path`, such as `title` or `strands[2].title`.
///
/// An item of a list of plain values is called by the list's name, such as `labels`.
fn argument_name(path: &[&str]) -> String {
    match *path {
        [list, index, member, ..] => format!("{list}[{index}].{member}"),
        [argument, ..] => argument.to_owned(),
        [] => String::new(),
    }
}

/// Coerces each member of an object, and drops those that are blank. Fails at a member that is not in `properties`.
///
/// `path_prefix` says where the object is among the arguments, for that error's message.
fn normalize_object(given: JsonObject, properties: &JsonObject, path_prefix: &str) -> Result<JsonObject> {
    let mut normalized = JsonObject::new();
    for (name, value) in given {
        if name == IGNORED_ARGUMENT {
            continue;
        }
        let Some(schema) = properties.get(&name) else {
            return Err(unknown_argument(&format!("{path_prefix}{name}"), properties));
        };

        let mut value = coerce(&name, value, schema);
        if let Value::Array(items) = &mut value
            && let Some(item_properties) = schema["items"]["properties"].as_object()
        {
            normalize_objects_in_list(&name, items, item_properties)?;
        }

        if !is_blank(&value) {
            normalized.insert(name, value);
        }
    }
    Ok(normalized)
}

/// Applies [`normalize_object`] to each item that is an object. Other items are left for the validator to refuse.
fn normalize_objects_in_list(list_name: &str, items: &mut [Value], properties: &JsonObject) -> Result<()> {
    for (index, item) in items.iter_mut().enumerate() {
        if let Value::Object(object) = item {
            let path_prefix = format!("{list_name}[{index}].");
            *object = normalize_object(mem::take(object), properties, &path_prefix)?;
        }
    }
    Ok(())
}

fn unknown_argument(name: &str, properties: &JsonObject) -> UserError {
    let known_names: Vec<&str> = properties.keys().map(String::as_str).collect();
    let known = if known_names.is_empty() { "none".to_owned() } else { known_names.join(", ") };
    UserError::new(format!("unknown argument `{name}`; the known ones are: {known}"))
}

/// Whether a value is null, an empty string or an empty list.
fn is_blank(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        _ => false,
    }
}

/// Converts the value of the argument `name` to the type that its schema declares. A value that cannot be converted is
/// returned as it is, for the validator to refuse.
fn coerce(name: &str, mut value: Value, schema: &Value) -> Value {
    let declared_type = schema["type"].as_str().unwrap_or_default();

    if let Value::String(text) = &value
        && let Some(parsed) = parse_as(declared_type, name, text)
    {
        value = parsed;
    }
    if is_blank(&value) {
        return value;
    }

    match declared_type {
        "array" => coerce_to_list(name, value, &schema["items"]),
        "integer" => coerce_to_integer(value),
        _ => value,
    }
}

/// Parses text that a host sent in place of a value of another type. `None` if it should stay as text.
fn parse_as(declared_type: &str, name: &str, text: &str) -> Option<Value> {
    match declared_type {
        "array" => {
            let parsed: Value = serde_json::from_str(text).ok()?;
            if parsed.is_array() || parsed.is_null() { Some(parsed) } else { None }
        }
        "object" => serde_json::from_str(text).ok(),
        // A priority may be written as it is shown, such as `P1`.
        "integer" if name == "priority" && text.starts_with(['P', 'p']) => {
            Priority::parse_number(text).ok().map(Value::from)
        }
        "integer" | "boolean" => serde_json::from_str(&text.to_lowercase()).ok(),
        _ => None,
    }
}

/// Coerces each item of a list. Any other value becomes a list of one.
fn coerce_to_list(name: &str, value: Value, item_schema: &Value) -> Value {
    let items = match value {
        Value::Array(items) => items,
        single_item => vec![single_item],
    };
    items.into_iter().map(|item| coerce(name, item, item_schema)).collect()
}

/// Turns `2.0` into `2`. JSON Schema counts both as integers, and serde does not.
fn coerce_to_integer(value: Value) -> Value {
    if value.is_i64() {
        return value;
    }
    match value.as_f64() {
        Some(float) if float.fract() == 0.0 => Value::from(float as i64),
        _ => value,
    }
}
