//! Takes typed values out of one JSON object, and accounts for what is left.

use serde_json::{Map, Value};

use crate::error::{Error, Result, Within};
use crate::skein::Time;

/// The names of fields that held something, and have no place in a strand.
pub type Dropped = Vec<String>;

/// An object without its blank values: `null`, `""`, `[]` and `{}` all mean absent.
pub struct Fields(Map<String, Value>);

impl Fields {
    pub fn new(mut object: Map<String, Value>) -> Self {
        object.retain(|_, value| !is_blank(value));
        Self(object)
    }

    pub fn of(value: Value) -> Result<Self> {
        match value {
            Value::Object(object) => Ok(Self::new(object)),
            other => Err(expected("an object", &other)),
        }
    }

    pub fn peek(&self, key: &str) -> Option<&Value> {
        self.0.get(key)
    }

    pub fn take(&mut self, key: &str) -> Option<Value> {
        self.0.remove(key)
    }

    /// Reads the first of `keys` that is there. The others stay, to be counted as dropped.
    pub fn read<T>(&mut self, keys: &[&str], read: impl FnOnce(Value) -> Result<T>) -> Result<Option<T>> {
        let found = keys.iter().find_map(|key| Some((key, self.take(key)?)));
        found.map(|(key, value)| read(value).within(format_args!("`{key}`"))).transpose()
    }

    pub fn text(&mut self, keys: &[&str]) -> Result<Option<String>> {
        self.read(keys, text)
    }

    pub fn required(&mut self, key: &str) -> Result<String> {
        self.text(&[key])?.ok_or_else(|| Error::new(format!("`{key}` is missing or blank")))
    }

    pub fn author(&mut self, key: &str) -> Result<String> {
        Ok(self.text(&[key])?.unwrap_or_else(|| "unknown".to_owned()))
    }

    pub fn time(&mut self, key: &str) -> Result<Option<Time>> {
        self.read(&[key], |value| Time::imported(&text(value)?))
    }

    /// Reads each member of an array, or of an object with its key.
    pub fn members<T>(
        &mut self,
        key: &str,
        mut read: impl FnMut(Option<String>, Value) -> Result<T>,
    ) -> Result<Vec<T>> {
        let members = self.read(&[key], |value| match value {
            Value::Array(items) => {
                items.into_iter().filter(|item| !is_blank(item)).map(|item| read(None, item)).collect()
            }
            Value::Object(items) => items.into_iter().map(|(key, item)| read(Some(key), item)).collect(),
            other => Err(expected("an array", &other)),
        })?;
        Ok(members.unwrap_or_default())
    }

    pub fn drop_rest(self, prefix: &str, dropped: &mut Dropped) {
        dropped.extend(self.0.keys().map(|key| format!("{prefix}{key}")));
    }
}

pub fn text(value: Value) -> Result<String> {
    match value {
        Value::String(text) => Ok(text),
        other => Err(expected("text", &other)),
    }
}

pub fn expected(what: &str, found: &Value) -> Error {
    let found = match found {
        Value::String(_) => "text".to_owned(),
        Value::Array(_) => "an array".to_owned(),
        Value::Object(_) => "an object".to_owned(),
        scalar => scalar.to_string(),
    };
    Error::new(format!("expected {what}, found {found}"))
}

fn is_blank(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(items) => items.is_empty(),
        Value::Bool(_) | Value::Number(_) => false,
    }
}
