//! `braid setup`: the settings that give a host braid's tools, printed or merged into its file.

use std::path::Path;

use braid_base::error::{Context, Result, UserError};
use braid_base::text;
use braid_system::files;
use braid_tracker::config;
use clap::{Args, ValueEnum};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::ser::PrettyFormatter;
use serde_json::{Value, json};
use toml_edit::{DocumentMut, Item, Table};

use super::output::{Output, diagnose};
use super::render::line;

const FLAG: &str = "--extended";

#[derive(Args)]
pub struct Setup {
    /// The MCP host
    host: Host,
    /// Merge them into the project's settings file, keeping what is there
    #[arg(long)]
    write: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Host {
    ClaudeCode,
    ClaudeDesktop,
    Codex,
    Cursor,
    Gemini,
    Vscode,
}

#[derive(Serialize, JsonSchema)]
pub struct HostSettings {
    host: Host,
    /// Absent for a host whose file is not in the project.
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<String>,
    /// braid's own part, as the file would have it.
    settings: String,
    written: bool,
}

impl Setup {
    pub fn run(self, project: &Path, out: &mut Output) -> Result<()> {
        let root = config::project_root(project);
        let file = match self.host {
            Host::ClaudeCode => Some(".mcp.json"),
            Host::ClaudeDesktop => None,
            Host::Codex => Some(".codex/config.toml"),
            Host::Cursor => Some(".cursor/mcp.json"),
            Host::Gemini => Some(".gemini/settings.json"),
            Host::Vscode => Some(".vscode/mcp.json"),
        };
        let (file, settings) = (file.map(|file| root.join(file)), self.merged("", root)?);
        match (&file, self.write) {
            (Some(file), true) => {
                self.merge_into(file, root).context(format_args!("{} was left alone", file.display()))?
            }
            (Some(file), false) => diagnose("note", &format!("this goes in {}, where --write puts it", file.display())),
            (None, false) => {
                diagnose("note", "this goes in claude_desktop_config.json: Settings, Developer, Edit Config")
            }
            (None, true) => {
                return Err(UserError::new("Claude Desktop's settings are per user, so braid only prints them")
                    .hint("leave out --write, and add them under Settings, Developer, Edit Config"));
            }
        }
        let result = HostSettings {
            host: self.host,
            file: file.map(|file| file.display().to_string()),
            settings,
            written: self.write,
        };
        out.result(&result, || match result.file.as_ref().filter(|_| self.write) {
            Some(file) => line(format_args!("wrote {file}")),
            None => result.settings.trim_end().to_owned(),
        })
    }

    fn merge_into(&self, file: &Path, root: &Path) -> Result<()> {
        let present = if file.exists() { files::read_text(file)? } else { String::new() };
        let by_hand =
            |error: UserError| error.hint("run `braid setup` without --write, and add what it prints yourself");
        let mut merged = self.merged(&present, root).map_err(by_hand)?.replace("\r\n", "\n");
        if present.contains("\r\n") {
            merged = merged.replace('\n', "\r\n");
        }
        file.parent().map_or(Ok(()), std::fs::create_dir_all)?;
        Ok(files::replace_file(file, &merged)?)
    }

    fn merged(&self, present: &str, root: &Path) -> Result<String> {
        let (key, entry) = match self.host {
            Host::Codex => return merged_toml(present),
            Host::Vscode => ("servers", json!({"type": "stdio", "command": "braid", "args": ["mcp", FLAG]})),
            Host::ClaudeDesktop => {
                let (program, project) = (std::env::current_exe()?.display().to_string(), root.display().to_string());
                ("mcpServers", json!({"command": program, "args": ["mcp", FLAG, "--project", project]}))
            }
            _ => ("mcpServers", json!({"command": "braid", "args": ["mcp", FLAG]})),
        };
        merged_json(present, key, entry)
    }
}

fn merged_json(present: &str, key: &str, entry: Value) -> Result<String> {
    let mut settings = if present.trim().is_empty() {
        json!({})
    } else {
        text::parse_exact_json(present).context("it is not plain JSON, which alone can be merged with nothing lost")?
    };
    let servers = settings.as_object_mut().and_then(|all| all.entry(key).or_insert(json!({})).as_object_mut());
    let own = servers.and_then(|servers| servers.entry("braid").or_insert(json!({})).as_object_mut());
    let own = own.ok_or_else(|| UserError::new(format!("it is not an object with an object under `{key}`")))?;
    if !own.contains_key("url") {
        for (name, value) in entry.as_object().into_iter().flatten() {
            own.entry(name).or_insert(value.clone());
        }
        let args = own["args"].as_array_mut().ok_or_else(|| UserError::new("braid's `args` is not an array"))?;
        args.extend((!args.contains(&json!(FLAG))).then_some(json!(FLAG)));
    }
    let indent =
        present.lines().map(|line| &line[..line.len() - line.trim_start().len()]).find(|indent| !indent.is_empty());
    let (formatter, mut bytes) = (PrettyFormatter::with_indent(indent.unwrap_or("  ").as_bytes()), Vec::new());
    settings.serialize(&mut serde_json::Serializer::with_formatter(&mut bytes, formatter))?;
    Ok(String::from_utf8_lossy(&bytes).into_owned() + "\n")
}

fn merged_toml(present: &str) -> Result<String> {
    let mut document: DocumentMut = present
        .parse()
        .map_err(|error: toml_edit::TomlError| text::toml_error(present, error.span(), error.message()))?;
    let mut unnamed = Table::new();
    unnamed.set_implicit(true);
    let servers = document.entry("mcp_servers").or_insert(Item::Table(unnamed));
    let empty =
        if servers.is_inline_table() { toml_edit::value(toml_edit::InlineTable::new()) } else { toml_edit::table() };
    let own =
        servers.as_table_like_mut().and_then(|servers| servers.entry("braid").or_insert(empty).as_table_like_mut());
    let own = own.ok_or_else(|| UserError::new("`mcp_servers.braid` is not a table"))?;
    if !own.contains_key("url") {
        own.entry("command").or_insert(toml_edit::value("braid"));
        let args = own.entry("args").or_insert(toml_edit::value(toml_edit::Array::from_iter(["mcp"])));
        let args = args.as_array_mut().ok_or_else(|| UserError::new("braid's `args` is not an array"))?;
        if args.iter().all(|arg| arg.as_str() != Some(FLAG)) {
            args.push(FLAG);
        }
    }
    Ok(document.to_string())
}
