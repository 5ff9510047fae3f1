//! The MCP hosts that braid knows: where each keeps its settings, and what it needs in them.

use std::env;
use std::path::Path;

use braid_base::error::Result;
use clap::ValueEnum;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::merge::{EXTENDED_FLAG, add_to_json, add_to_toml};

#[derive(Clone, Copy, ValueEnum, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Host {
    ClaudeCode,
    ClaudeDesktop,
    Codex,
    Cursor,
    Gemini,
    Vscode,
}

impl Host {
    /// The path of this host's settings file, relative to the project's root. `None` if its settings are per user.
    pub(super) fn settings_file(self) -> Option<&'static str> {
        match self {
            Self::ClaudeCode => Some(".mcp.json"),
            Self::ClaudeDesktop => None,
            Self::Codex => Some(".codex/config.toml"),
            Self::Cursor => Some(".cursor/mcp.json"),
            Self::Gemini => Some(".gemini/settings.json"),
            Self::Vscode => Some(".vscode/mcp.json"),
        }
    }

    /// Takes the text of this host's settings file, which may be empty, and returns it with braid added as a server.
    pub(super) fn add_braid(self, settings: &str, project_root: &Path) -> Result<String> {
        match self {
            Self::ClaudeCode | Self::Cursor | Self::Gemini => {
                add_to_json(settings, "mcpServers", &json!({"command": "braid", "args": ["mcp", EXTENDED_FLAG]}))
            }
            Self::Vscode => {
                let entry = json!({"type": "stdio", "command": "braid", "args": ["mcp", EXTENDED_FLAG]});
                add_to_json(settings, "servers", &entry)
            }
            Self::ClaudeDesktop => {
                // Claude Desktop does not start servers from a shell in the project. So it needs the full path of the
                // program, and that of the project.
                let program = env::current_exe()?.display().to_string();
                let project = project_root.display().to_string();
                let entry = json!({"command": program, "args": ["mcp", EXTENDED_FLAG, "--project", project]});
                add_to_json(settings, "mcpServers", &entry)
            }
            Self::Codex => add_to_toml(settings),
        }
    }
}
