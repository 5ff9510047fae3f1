//! [`Settings`] makes [`Addition`]s to a file, and undoes them. The rules are the same for JSON and TOML.

use braid_base::error::{Result, UserError};
use serde_json::{Value, json};

use super::addition::{Addition, owned};
use super::document::Document;
use super::json::JsonDocument;
use super::toml::TomlDocument;

/// The parsed text of a settings file.
pub struct Settings(Box<dyn Document>);

impl Settings {
    /// Parses `text` in the format that the file's name implies.
    pub fn parse(file_name: &str, text: &str) -> Result<Self> {
        if file_name.ends_with(".toml") {
            return Ok(Self(Box::new(TomlDocument::parse(text)?)));
        }
        Ok(Self(Box::new(JsonDocument::parse(text)?)))
    }

    pub fn to_text(&self) -> String {
        self.0.to_string()
    }

    /// The value that these keys lead to.
    pub fn get(&self, path: &[&str]) -> Option<Value> {
        self.0.get(&owned(path))
    }

    /// Whether making this addition would change nothing.
    pub fn has(&self, addition: &Addition) -> bool {
        match addition {
            Addition::Member { path, .. } => self.0.get(path).is_some(),
            Addition::Element { path, value } => self.index_of(path, value).is_some(),
        }
    }

    /// Makes an addition, and returns what that took: nothing if it was there, and otherwise an addition for each
    /// object or array that was missing on the way, and then the addition itself.
    pub fn add(&mut self, addition: &Addition) -> Result<Vec<Addition>> {
        let mut made = Vec::new();
        match addition {
            Addition::Member { path, value } => self.add_member(path, value, &mut made)?,
            Addition::Element { path, value } => {
                self.add_member(path, &json!([]), &mut made)?;
                if !self.0.get(path).is_some_and(|array| array.is_array()) {
                    return Err(UserError::new(format!("`{}` is not an array", path.join("."))));
                }
                if !self.has(addition) {
                    self.0.push(path, value);
                    made.push(addition.clone());
                }
            }
        }
        Ok(made)
    }

    fn add_member(&mut self, path: &[String], value: &Value, made: &mut Vec<Addition>) -> Result<()> {
        let Some((key, parent)) = path.split_last() else { return Ok(()) };
        if self.0.get(path).is_some() {
            return Ok(());
        }

        self.add_member(parent, &json!({}), made)?;
        if !self.0.get(parent).is_some_and(|object| object.is_object()) {
            return Err(UserError::new(format!("`{}` is not an object", parent.join("."))));
        }
        self.0.insert(parent, key, value);
        made.push(Addition::Member { path: path.to_vec(), value: value.clone() });
        Ok(())
    }

    /// Undoes an addition. A value that the user has since changed or added to stays.
    pub fn undo(&mut self, addition: &Addition) {
        match addition {
            Addition::Member { path, value } => {
                if let Some((key, parent)) = path.split_last()
                    && self.0.get(path).as_ref() == Some(value)
                {
                    self.0.remove_member(parent, key);
                }
            }
            Addition::Element { path, value } => {
                if let Some(index) = self.index_of(path, value) {
                    self.0.remove_element(path, index);
                }
            }
        }
    }

    /// Whether the object or array that has this addition has nothing else.
    pub fn is_alone(&self, addition: &Addition) -> bool {
        let container = match addition {
            Addition::Member { path, .. } => &path[..path.len().saturating_sub(1)],
            Addition::Element { path, .. } => path,
        };
        match self.0.get(container) {
            Some(Value::Object(members)) => members.len() == 1,
            Some(Value::Array(elements)) => elements.len() == 1,
            _ => false,
        }
    }

    /// Where the array at `path` last has this value.
    fn index_of(&self, path: &[String], value: &Value) -> Option<usize> {
        self.0.get(path)?.as_array()?.iter().rposition(|element| element == value)
    }
}
