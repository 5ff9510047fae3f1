//! A TOML file as a [`Document`].

use std::fmt;

use braid_base::error::Result;
use braid_base::text::toml_error;
use serde_json::Value;
use toml_edit::{Array, DocumentMut, InlineTable, Item, RawString, Table, TomlError};

use super::document::Document;

/// A table with a path this short, such as `mcp_servers.braid`, gets a header. One further down is written inline.
const MAX_HEADER_KEYS: usize = 2;
/// What comes before each element of an array that braid fills.
const ELEMENT_PREFIX: &str = "\n  ";

pub(super) struct TomlDocument(DocumentMut);

impl TomlDocument {
    pub(super) fn parse(text: &str) -> Result<Self> {
        let document = text.parse().map_err(|error: TomlError| toml_error(text, error.span(), error.message()))?;
        Ok(Self(document))
    }

    fn item_mut(&mut self, path: &[String]) -> Option<&mut Item> {
        let mut item = self.0.as_item_mut();
        for key in path {
            item = item.as_table_like_mut()?.get_mut(key)?;
        }
        Some(item)
    }
}

impl Document for TomlDocument {
    fn get(&self, path: &[String]) -> Option<Value> {
        let mut item = self.0.as_item();
        for key in path {
            item = item.as_table_like()?.get(key)?;
        }
        Some(to_json(&item.clone().into_value().ok()?))
    }

    fn insert(&mut self, object: &[String], key: &str, value: &Value) {
        let Some(parent) = self.item_mut(object) else { return };
        // An inline table can hold only inline tables.
        let allows_header = parent.is_table();

        let item = match to_toml(value) {
            toml_edit::Value::InlineTable(table) if allows_header && table.is_empty() => {
                // An implicit table gets a header only once it has values of its own.
                let mut table = Table::new();
                table.set_implicit(true);
                Item::Table(table)
            }
            toml_edit::Value::InlineTable(table) if allows_header && object.len() < MAX_HEADER_KEYS => {
                Item::Table(table.into_table())
            }
            value => Item::Value(value),
        };
        if let Some(parent) = parent.as_table_like_mut() {
            parent.insert(key, item);
        }
    }

    fn push(&mut self, array: &[String], value: &Value) {
        let Some(array) = self.item_mut(array).and_then(Item::as_array_mut) else { return };
        if array.is_empty() && text_of(Some(array.trailing())).is_empty() {
            array.set_trailing("\n");
            array.set_trailing_comma(true);
        }

        let trailing = text_of(Some(array.trailing()));
        if trailing.contains('\n') {
            // A comment after the last element stays beside that element.
            let prefix = format!("{}{ELEMENT_PREFIX}", trailing.trim_end());
            array.push_formatted(to_toml(value).decorated(prefix, ""));
            array.set_trailing("\n");
        } else {
            array.push(to_toml(value));
        }
    }

    /// The parser counts a comment as part of what follows it. So one that is above the member moves to the file's end.
    fn remove_member(&mut self, object: &[String], key: &str) {
        let Some(parent) = self.item_mut(object).and_then(Item::as_table_like_mut) else { return };
        let mut above = text_of(parent.key(key).and_then(|key| key.leaf_decor().prefix()));
        if let Some(Item::Table(table)) = parent.remove(key) {
            above += &text_of(table.decor().prefix());
        }

        if above.contains('#') {
            let trailing = text_of(Some(self.0.trailing()));
            self.0.set_trailing(above + &trailing);
        }
    }

    /// A comment before the element goes to what follows it.
    fn remove_element(&mut self, array: &[String], index: usize) {
        let Some(array) = self.item_mut(array).and_then(Item::as_array_mut) else { return };
        let Some(element) = array.get(index) else { return };
        let before = text_of(element.decor().prefix());
        array.remove(index);
        if !before.contains('#') {
            return;
        }

        let keep_comment = |next: String| format!("{}\n{}", before.trim_end(), next.trim_start_matches('\n'));
        match array.get_mut(index) {
            Some(next) => {
                let prefix = keep_comment(text_of(next.decor().prefix()));
                next.decor_mut().set_prefix(prefix);
            }
            None => array.set_trailing(keep_comment(text_of(Some(array.trailing())))),
        }
    }
}

impl fmt::Display for TomlDocument {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// The white space and comments that the parser kept in one place.
fn text_of(decoration: Option<&RawString>) -> String {
    decoration.and_then(RawString::as_str).unwrap_or_default().to_owned()
}

/// braid looks at no fractions or dates, so those are given as text.
fn to_json(value: &toml_edit::Value) -> Value {
    match value {
        toml_edit::Value::String(text) => text.value().as_str().into(),
        toml_edit::Value::Boolean(flag) => (*flag.value()).into(),
        toml_edit::Value::Integer(number) => (*number.value()).into(),
        toml_edit::Value::Array(array) => array.iter().map(to_json).collect(),
        toml_edit::Value::InlineTable(table) => table.iter().map(|(key, value)| (key, to_json(value))).collect(),
        other => other.to_string().into(),
    }
}

/// The reverse of [`to_json`], for what braid writes: strings, arrays and tables.
fn to_toml(value: &Value) -> toml_edit::Value {
    match value {
        Value::String(text) => text.into(),
        Value::Array(elements) => elements.iter().map(to_toml).collect::<Array>().into(),
        Value::Object(members) => {
            members.iter().map(|(key, value)| (key, to_toml(value))).collect::<InlineTable>().into()
        }
        other => other.to_string().into(),
    }
}
