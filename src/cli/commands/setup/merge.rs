//! Adds braid to the text of a host's settings, and keeps all that is there.
//!
//! If the settings have an entry for braid already, it gains only what it lacks. An entry with a `url` is for a server
//! that runs elsewhere, and is left as it is.

use braid_base::error::{Context, Result, UserError};
use braid_base::text::{parse_exact_json, toml_error};
use serde::Serialize;
use serde_json::ser::{PrettyFormatter, Serializer};
use serde_json::{Map, Value, json};
use toml_edit::{Array, DocumentMut, InlineTable, Item, Table, TableLike, TomlError};

/// The flag that a host is to start `braid mcp` with.
pub(super) const EXTENDED_FLAG: &str = "--extended";
const DEFAULT_INDENT: &str = "  ";

/// Adds `wanted_entry` as the server `braid`, in the object under `servers_key`.
pub(super) fn add_to_json(text: &str, servers_key: &str, wanted_entry: &Value) -> Result<String> {
    let mut settings = if text.trim().is_empty() {
        json!({})
    } else {
        parse_exact_json(text).context("it is not plain JSON, so merging could lose part of it")?
    };

    let Some(entry) = json_entry_for_braid(&mut settings, servers_key) else {
        return Err(UserError::new(format!("it is not an object with an object under `{servers_key}`")));
    };
    if !entry.contains_key("url") {
        complete_json_entry(entry, wanted_entry)?;
    }

    to_indented_json(&settings, indent_of(text))
}

/// Finds braid's entry, or adds an empty one. `None` if something on the way to it is not an object.
fn json_entry_for_braid<'a>(settings: &'a mut Value, servers_key: &str) -> Option<&'a mut Map<String, Value>> {
    let servers = settings.as_object_mut()?.entry(servers_key).or_insert(json!({}));
    let entry = servers.as_object_mut()?.entry("braid").or_insert(json!({}));
    entry.as_object_mut()
}

/// Adds to `entry` each member of `wanted_entry` that it lacks, and makes sure that its `args` has `--extended`.
fn complete_json_entry(entry: &mut Map<String, Value>, wanted_entry: &Value) -> Result<()> {
    if let Some(wanted_members) = wanted_entry.as_object() {
        for (name, value) in wanted_members {
            entry.entry(name).or_insert(value.clone());
        }
    }

    let args = entry.get_mut("args").and_then(Value::as_array_mut).ok_or_else(args_not_an_array)?;
    if !args.contains(&json!(EXTENDED_FLAG)) {
        args.push(json!(EXTENDED_FLAG));
    }
    Ok(())
}

/// The indent of the first indented line, so that the file keeps its style. [`DEFAULT_INDENT`] if there is none.
fn indent_of(text: &str) -> &str {
    for line in text.lines() {
        let indent_length = line.len() - line.trim_start().len();
        if indent_length > 0 {
            return &line[..indent_length];
        }
    }
    DEFAULT_INDENT
}

fn to_indented_json(value: &Value, indent: &str) -> Result<String> {
    let mut bytes = Vec::new();
    let mut serializer = Serializer::with_formatter(&mut bytes, PrettyFormatter::with_indent(indent.as_bytes()));
    value.serialize(&mut serializer)?;

    Ok(format!("{}\n", String::from_utf8_lossy(&bytes)))
}

/// Adds the table `mcp_servers.braid`.
pub(super) fn add_to_toml(text: &str) -> Result<String> {
    let mut document: DocumentMut =
        text.parse().map_err(|error: TomlError| toml_error(text, error.span(), error.message()))?;

    let Some(entry) = toml_entry_for_braid(&mut document) else {
        return Err(UserError::new("`mcp_servers.braid` is not a table"));
    };
    if !entry.contains_key("url") {
        complete_toml_entry(entry)?;
    }

    Ok(document.to_string())
}

/// Finds braid's entry, or adds an empty one. `None` if something on the way to it is not a table.
fn toml_entry_for_braid(document: &mut DocumentMut) -> Option<&mut dyn TableLike> {
    // An implicit table is not given a `[mcp_servers]` line of its own.
    let mut no_servers = Table::new();
    no_servers.set_implicit(true);
    let servers = document.entry("mcp_servers").or_insert(Item::Table(no_servers));

    // An inline table can hold only inline tables.
    let empty_entry = if servers.is_inline_table() { toml_edit::value(InlineTable::new()) } else { toml_edit::table() };
    let entry = servers.as_table_like_mut()?.entry("braid").or_insert(empty_entry);
    entry.as_table_like_mut()
}

/// Gives `entry` a `command` and `args` if it lacks them, and makes sure that its `args` has `--extended`.
fn complete_toml_entry(entry: &mut dyn TableLike) -> Result<()> {
    entry.entry("command").or_insert(toml_edit::value("braid"));

    let args = entry.entry("args").or_insert(toml_edit::value(Array::from_iter(["mcp"])));
    let args = args.as_array_mut().ok_or_else(args_not_an_array)?;
    let has_flag = args.iter().any(|arg| arg.as_str() == Some(EXTENDED_FLAG));
    if !has_flag {
        args.push(EXTENDED_FLAG);
    }
    Ok(())
}

fn args_not_an_array() -> UserError {
    UserError::new("braid's `args` is not an array")
}
