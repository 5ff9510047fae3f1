//! Reads a tool's arguments as hosts really send them, going by the tool's schema.

use jsonschema::Validator;
use jsonschema::error::ValidationErrorKind;
use rmcp::model::JsonObject;
use serde_json::Value;

use crate::error::{Error, Result};
use crate::skein::Priority;

/// Gemini CLI adds this to every call.
pub const TOLERATED: &str = "wait_for_previous";

pub struct Parameters {
    properties: JsonObject,
    validator: Validator,
}

impl Parameters {
    pub fn new(mut schema: JsonObject) -> Self {
        let properties = schema.get("properties").and_then(Value::as_object).cloned().unwrap_or_default();
        // Some hosts reject bounds, so the published schema leaves this one to its description.
        if let Some(limit) = schema.get_mut("properties").and_then(|all| all.get_mut("limit")) {
            limit["minimum"] = 1.into();
        }
        let validator = jsonschema::draft202012::new(&schema.into()).expect("derived schemas are valid");
        Self { properties, validator }
    }

    /// The arguments with blanks dropped and each value in its declared type.
    pub fn read(&self, arguments: JsonObject) -> Result<Value> {
        let mut read = JsonObject::new();
        for (name, value) in arguments.into_iter().filter(|(name, _)| name != TOLERATED) {
            let Some(declared) = self.properties.get(&name) else {
                let known = self.properties.keys().map(String::as_str).collect::<Vec<_>>().join(", ");
                let known = if known.is_empty() { "none" } else { &known };
                return Err(Error::new(format!("unknown argument `{name}`; the known ones are: {known}")));
            };
            let value = coerce(&name, value, declared);
            if !is_blank(&value) {
                read.insert(name, value);
            }
        }
        let read = Value::Object(read);
        match self.validator.validate(&read) {
            Ok(()) => Ok(read),
            Err(fault) => Err(self.explain(&fault)),
        }
    }

    fn explain(&self, fault: &jsonschema::ValidationError<'_>) -> Error {
        let (name, problem) = match fault.kind() {
            ValidationErrorKind::Required { property } => {
                (property.as_str().unwrap_or_default(), "is required, and must not be blank".to_owned())
            }
            ValidationErrorKind::Enum { options } => (argument_at(fault), format!("takes only {options}")),
            _ => (argument_at(fault), format!("is wrong: {}", fault.masked())),
        };
        let error = Error::new(format!("the argument `{name}` {problem}"));
        match self.properties.get(name).and_then(|declared| declared["description"].as_str()) {
            Some(description) => error.hint(format!("{name}: {description}")),
            None => error,
        }
    }
}

fn argument_at<'a>(fault: &'a jsonschema::ValidationError<'_>) -> &'a str {
    fault.instance_path().as_str().split('/').nth(1).unwrap_or_default()
}

fn is_blank(value: &Value) -> bool {
    value.is_null() || value == "" || value.as_array().is_some_and(Vec::is_empty)
}

/// A value that cannot be read as declared is left as it is, for the validator to refuse.
fn coerce(name: &str, value: Value, declared: &Value) -> Value {
    let kind = declared["type"].as_str().unwrap_or_default();
    let value = match (&value, kind) {
        (Value::String(text), "array") => match serde_json::from_str(text) {
            Ok(list @ (Value::Array(_) | Value::Null)) => list,
            _ => value,
        },
        (Value::String(text), "integer") if name == "priority" && text.starts_with(['P', 'p']) => {
            Priority::number(text).map_or(value, Value::from)
        }
        (Value::String(text), "integer" | "boolean") => serde_json::from_str(&text.to_lowercase()).unwrap_or(value),
        _ => value,
    };
    match (value, kind) {
        (value, _) if is_blank(&value) => value,
        (Value::Array(items), "array") => {
            items.into_iter().map(|item| coerce(name, item, &declared["items"])).collect()
        }
        (one, "array") => Value::Array(vec![coerce(name, one, &declared["items"])]),
        // JSON Schema counts 2.0 as an integer, and serde does not.
        (Value::Number(number), "integer") if number.as_f64().is_some_and(|float| float.fract() == 0.0) => {
            number.as_i64().or(number.as_f64().map(|float| float as i64)).into()
        }
        (value, _) => value,
    }
}
