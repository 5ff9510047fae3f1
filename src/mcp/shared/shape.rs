//! [`Shape`] and [`Field`]: the few kinds of value that every host lets a tool ask for.
//!
//! A shape can be written as JSON Schema, and can restore a value that a host sent for that schema.

use rmcp::model::JsonObject;
use serde_json::{Value, json};

/// The type of one value.
pub(super) enum Shape {
    /// Any string.
    Text,
    /// One of these strings.
    Choice(Vec<Value>),
    /// A whole number.
    Integer,
    /// Any number.
    Number,
    /// True or false.
    Boolean,
    /// A list, whose items all have one shape.
    Array(Box<Shape>),
    /// An object whose members are known.
    Object(Vec<Field>),
    /// A value that has none of those shapes. The host is asked for a string with JSON in it.
    JsonText,
}

/// One member of an object.
pub(super) struct Field {
    /// Its key in the object.
    pub name: String,
    /// What the model is told of it, with any constraints that the shape cannot express.
    pub description: String,
    /// The type of its value.
    pub shape: Shape,
    /// Whether the object must have it.
    pub is_required: bool,
    /// Whether the original schema allows null, which may then mean something other than "left out".
    pub is_nullable: bool,
}

impl Shape {
    fn to_schema(&self) -> Value {
        match self {
            Self::Text | Self::JsonText => json!({ "type": "string" }),
            Self::Choice(choices) => json!({ "type": "string", "enum": choices }),
            Self::Integer => json!({ "type": "integer" }),
            Self::Number => json!({ "type": "number" }),
            Self::Boolean => json!({ "type": "boolean" }),
            Self::Array(item_shape) => json!({ "type": "array", "items": item_shape.to_schema() }),
            Self::Object(fields) => Value::Object(object_schema(fields)),
        }
    }

    /// Turns a value that a host sent for this shape into the value that the tool expects.
    ///
    /// Wherever the shape is not plain text, a string that holds JSON is parsed, at any depth. That is how
    /// [`Shape::JsonText`] is meant to be sent, and hosts also send values of other types as strings.
    fn restore(&self, mut value: Value) -> Value {
        let expects_text = matches!(self, Self::Text | Self::Choice(_));
        if !expects_text
            && let Value::String(text) = &value
            && let Ok(parsed) = serde_json::from_str(text)
        {
            value = parsed;
        }

        match (self, value) {
            (Self::Array(item_shape), Value::Array(items)) => {
                items.into_iter().map(|item| item_shape.restore(item)).collect()
            }
            (Self::Object(fields), Value::Object(members)) => Value::Object(restore_object(fields, members)),
            (_, value) => value,
        }
    }
}

impl Field {
    /// Whether the host sent `value` only as a way to leave this optional field out.
    ///
    /// That is so for null, unless the field is nullable, and for an empty string, unless the field is free text.
    fn is_left_out(&self, value: &Value) -> bool {
        if self.is_required {
            return false;
        }
        match value {
            Value::Null => !self.is_nullable,
            Value::String(text) => text.is_empty() && !matches!(self.shape, Shape::Text),
            _ => false,
        }
    }
}

/// The JSON Schema of an object with these fields.
pub(super) fn object_schema(fields: &[Field]) -> JsonObject {
    let mut properties = JsonObject::new();
    let mut required = Vec::new();
    for field in fields {
        let mut property = field.shape.to_schema();
        property["description"] = json!(field.description);
        properties.insert(field.name.clone(), property);
        if field.is_required {
            required.push(field.name.as_str());
        }
    }

    let mut schema = JsonObject::new();
    schema.insert("type".to_owned(), json!("object"));
    schema.insert("properties".to_owned(), Value::Object(properties));
    if !required.is_empty() {
        schema.insert("required".to_owned(), json!(required));
    }
    schema
}

/// Restores each member of an object, and drops the blanks. A member that is not among `fields` is kept as it is.
pub(super) fn restore_object(fields: &[Field], members: JsonObject) -> JsonObject {
    let mut restored = JsonObject::new();
    for (name, value) in members {
        let value = match fields.iter().find(|field| field.name == name) {
            Some(field) if field.is_left_out(&value) => continue,
            Some(field) => field.shape.restore(value),
            None => value,
        };
        restored.insert(name, value);
    }
    restored
}
