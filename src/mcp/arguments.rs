//! Reads a tool's arguments as hosts really send them, going by the tool's schema.

use braid_base::error::{Result, UserError};
use braid_core::Priority;
use jsonschema::Validator;
use jsonschema::error::ValidationErrorKind;
use rmcp::model::JsonObject;
use serde_json::Value;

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
        let read = Value::Object(members(arguments, &self.properties, "")?);
        match self.validator.validate(&read) {
            Ok(()) => Ok(read),
            Err(fault) => Err(self.explain(&fault)),
        }
    }

    fn explain(&self, fault: &jsonschema::ValidationError<'_>) -> UserError {
        let mut path: Vec<_> = fault.instance_path().as_str().split('/').skip(1).collect();
        let problem = match fault.kind() {
            ValidationErrorKind::Required { property } => {
                path.extend(property.as_str());
                "is required, and must not be blank".to_owned()
            }
            ValidationErrorKind::Enum { options } => format!("takes only {options}"),
            _ => format!("is wrong: {}", fault.masked()),
        };
        // The item of a list is named only on the way to one of its members.
        let (name, declared) = match path[..] {
            [list, at, name, ..] => (
                format!("{list}[{at}].{name}"),
                self.properties.get(list).map(|list| &list["items"]["properties"][name]),
            ),
            [name, ..] => (name.to_owned(), self.properties.get(name)),
            [] => (String::new(), None),
        };
        let error = UserError::new(format!("the argument `{name}` {problem}"));
        match declared.and_then(|declared| declared["description"].as_str()) {
            Some(description) => error.hint(format!("{name}: {description}")),
            None => error,
        }
    }
}

fn members(given: JsonObject, properties: &JsonObject, path: &str) -> Result<JsonObject> {
    let mut read = JsonObject::new();
    for (name, value) in given.into_iter().filter(|(name, _)| name != TOLERATED) {
        let Some(declared) = properties.get(&name) else {
            let known = properties.keys().map(String::as_str).collect::<Vec<_>>().join(", ");
            let known = if known.is_empty() { "none" } else { &known };
            return Err(UserError::new(format!("unknown argument `{path}{name}`; the known ones are: {known}")));
        };
        let mut value = coerce(&name, value, declared);
        let items = value.as_array_mut().zip(declared["items"]["properties"].as_object());
        for (at, item, properties) in items
            .into_iter()
            .flat_map(|(items, all)| items.iter_mut().enumerate().map(move |(at, item)| (at, item, all)))
        {
            if let Value::Object(given) = item {
                *given = members(std::mem::take(given), properties, &format!("{name}[{at}]."))?;
            }
        }
        if !is_blank(&value) {
            read.insert(name, value);
        }
    }
    Ok(read)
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
        (Value::String(text), "object") => serde_json::from_str(text).unwrap_or(value),
        (Value::String(text), "integer") if name == "priority" && text.starts_with(['P', 'p']) => {
            Priority::parse_number(text).map_or(value, Value::from)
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
