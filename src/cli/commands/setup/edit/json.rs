//! A JSON file, which may have comments and trailing commas, as a [`Document`].

use std::collections::HashSet;
use std::fmt;

use braid_base::error::{Result, UserError};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::Value;

use super::document::Document;

/// What the hosts accept beyond plain JSON. A file with any other liberty is one that its host cannot read either.
const DIALECT: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

pub(super) struct JsonDocument(CstRootNode);

impl JsonDocument {
    /// Parses a file that holds an object. One that holds no value counts as an empty object.
    pub(super) fn parse(text: &str) -> Result<Self> {
        let root = CstRootNode::parse(text, &DIALECT)
            .map_err(|error| UserError::new(format!("line {}: {}", error.line_display(), error.kind())))?;
        let top = root.object_value_or_create().ok_or_else(|| UserError::new("it does not hold a JSON object"))?;
        check_keys_are_unique(&top.into())?;
        Ok(Self(root))
    }

    fn node(&self, path: &[String]) -> Option<CstNode> {
        let mut node = self.0.value()?;
        for key in path {
            node = node.as_object()?.get(key)?.value()?;
        }
        Some(node)
    }

    fn object(&self, path: &[String]) -> Option<CstObject> {
        self.node(path)?.as_object()
    }

    fn array(&self, path: &[String]) -> Option<CstArray> {
        self.node(path)?.as_array()
    }
}

impl Document for JsonDocument {
    fn get(&self, path: &[String]) -> Option<Value> {
        self.node(path)?.to_serde_value()
    }

    fn insert(&mut self, object: &[String], key: &str, value: &Value) {
        if let Some(object) = self.object(object) {
            spread_arrays(&object.append(key, to_input(value)).into());
        }
    }

    fn push(&mut self, array: &[String], value: &Value) {
        let Some(array) = self.array(array) else { return };
        let was_empty = array.elements().is_empty();
        array.append(to_input(value));
        if was_empty {
            array.ensure_multiline();
        }
    }

    /// A member that the user has since written a comment in stays, since the comment would go with it.
    fn remove_member(&mut self, object: &[String], key: &str) {
        if let Some(member) = self.object(object).and_then(|object| object.get(key))
            && !has_comment(&member.clone().into())
        {
            member.remove();
        }
    }

    fn remove_element(&mut self, array: &[String], index: usize) {
        if let Some(element) = self.array(array).and_then(|array| array.elements().into_iter().nth(index)) {
            element.remove();
        }
    }
}

impl fmt::Display for JsonDocument {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Refuses a repeated key. Hosts disagree on which of the two counts, so braid cannot know which to add to.
fn check_keys_are_unique(node: &CstNode) -> Result<()> {
    let mut keys = HashSet::new();
    for child in node.children_exclude_trivia_and_tokens() {
        if let Some(key) = child.as_object_prop().and_then(|member| member.decoded_name())
            && let Some(repeated) = keys.replace(key)
        {
            return Err(UserError::new(format!("an object has the key {repeated:?} twice")));
        }
        check_keys_are_unique(&child)?;
    }
    Ok(())
}

fn has_comment(node: &CstNode) -> bool {
    node.is_comment() || node.children().iter().any(has_comment)
}

/// Gives each element of each array in `node` a line of its own, as in the settings that braid prints.
fn spread_arrays(node: &CstNode) {
    if let Some(array) = node.as_array()
        && !array.elements().is_empty()
    {
        array.ensure_multiline();
    }
    for child in node.children() {
        spread_arrays(&child);
    }
}

fn to_input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(elements) => CstInputValue::Array(elements.iter().map(to_input).collect()),
        Value::Object(members) => {
            CstInputValue::Object(members.iter().map(|(key, value)| (key.clone(), to_input(value))).collect())
        }
    }
}
