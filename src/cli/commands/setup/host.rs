//! The hosts that braid knows, and where each keeps its settings.

use std::fmt;
use std::path::Path;

use braid_base::error::{Result, UserError};
use braid_system::files;
use clap::ValueEnum;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::edit::Settings;

/// Claude Code's settings for one user in one project. They outrank those that the team shares.
pub(super) const CLAUDE_PERSONAL_FILE: &str = ".claude/settings.local.json";

#[derive(Clone, Copy, PartialEq, ValueEnum, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Host {
    ClaudeCode,
    ClaudeDesktop,
    Codex,
    Cursor,
    Gemini,
    Opencode,
    Vscode,
}

/// The files that a host reads in a project, relative to the project's root.
#[derive(Clone, Copy)]
pub(super) struct HostFiles {
    /// The file that lists its MCP servers.
    pub servers: &'static str,
    /// The key under which they are listed.
    pub servers_key: &'static str,
    /// The file that has its hooks.
    pub hooks: &'static str,
}

impl Host {
    /// Its name on the command line, and in the names of its agents.
    pub fn name(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude-code",
            Self::ClaudeDesktop => "claude-desktop",
            Self::Codex => "codex",
            Self::Cursor => "cursor",
            Self::Gemini => "gemini",
            Self::Opencode => "opencode",
            Self::Vscode => "vscode",
        }
    }

    /// This host's files in the project at `root`. It fails for a host whose settings are not in the project.
    pub(super) fn files(self, root: &Path) -> Result<HostFiles> {
        let (servers, hooks) = match self {
            Self::ClaudeCode => (".mcp.json", ".claude/settings.json"),
            Self::Codex => (".codex/config.toml", ".codex/hooks.json"),
            Self::Cursor => (".cursor/mcp.json", ".cursor/hooks.json"),
            Self::Gemini => (".gemini/settings.json", ".gemini/settings.json"),
            Self::Opencode if root.join("opencode.jsonc").exists() && !root.join("opencode.json").exists() => {
                ("opencode.jsonc", ".opencode/plugins/braid.js")
            }
            Self::Opencode => ("opencode.json", ".opencode/plugins/braid.js"),
            Self::Vscode => (".vscode/mcp.json", ".github/hooks/braid.json"),
            Self::ClaudeDesktop => {
                return Err(UserError::new("Claude Desktop's settings are per user, so braid only prints them")
                    .hint("leave out --write, and add them under Settings, Developer, Edit Config"));
            }
        };
        Ok(HostFiles { servers, servers_key: self.servers_key(), hooks })
    }

    /// The key under which this host's settings list its MCP servers.
    pub(super) fn servers_key(self) -> &'static str {
        match self {
            Self::ClaudeCode | Self::ClaudeDesktop | Self::Cursor | Self::Gemini => "mcpServers",
            Self::Codex => "mcp_servers",
            Self::Opencode => "mcp",
            Self::Vscode => "servers",
        }
    }

    /// Says where the settings that braid prints belong.
    pub(super) fn where_settings_go(self, root: &Path) -> String {
        match self.files(root) {
            Ok(files) => format!("this goes in {}, where --write puts it", root.join(files.servers).display()),
            Err(_) => "this goes in claude_desktop_config.json: Settings, Developer, Edit Config".to_owned(),
        }
    }

    /// The text in an entry's `env` that this host replaces with a variable's value. `None` if it needs none.
    pub(super) fn reference_to_variable(self, name: &str) -> Option<String> {
        match self {
            Self::Cursor => Some(format!("${{env:{name}}}")),
            Self::Gemini => Some(format!("${name}")),
            _ => None,
        }
    }

    /// The command that this host's hook runs.
    pub(super) fn hook_command(self) -> String {
        format!("braid prime --hook {self}")
    }

    /// Whether the project has braid's hook for this host. That is what it means for a host to be *set up*.
    ///
    /// Only the command's arguments are looked for, since the user may have given it another path or timeout.
    pub fn is_set_up(self, root: &Path) -> bool {
        let Ok(HostFiles { hooks, .. }) = self.files(root) else { return false };
        let Ok(text) = files::read_text(&root.join(hooks)) else { return false };

        // A hook that is commented out does not count. A plugin, or a file that is broken, is searched as text.
        let values = Settings::parse(hooks, &text).ok().and_then(|settings| settings.get(&[]));
        let searched = values.as_ref().map_or(text, Value::to_string);
        searched.contains(&format!("prime --hook {self}"))
    }
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
