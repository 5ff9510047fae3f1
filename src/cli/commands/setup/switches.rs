//! The settings with which a project switches off a part of braid's set-up. They are the user's choice, so braid names
//! them and never changes them.

use std::path::Path;

use serde_json::{Value, json};

use super::entry::SERVER;
use super::host::{CLAUDE_PERSONAL_FILE, Host, HostFiles};
use super::saved_file::saved_setting;

/// When a setting switches something off.
enum OffIf {
    /// It has this value.
    Is(Value),
    /// It is a list with this in it.
    Lists(String),
    /// It is a list of what is allowed, and this is not in it. An empty list allows everything.
    Omits(&'static str),
}

impl OffIf {
    fn holds_for(&self, value: &Value) -> bool {
        let list = value.as_array().map_or(&[][..], Vec::as_slice);
        match self {
            Self::Is(off) => value == off,
            Self::Lists(name) => list.contains(&json!(name)),
            Self::Omits(name) => !list.is_empty() && !list.contains(&json!(name)),
        }
    }
}

/// A part of the set-up that a setting can switch off.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Part {
    Server,
    Hook,
    Instructions,
}

/// A setting of the project's that has a part switched off.
pub(super) struct Switch {
    pub part: Part,
    file: &'static str,
    key: String,
}

impl Switch {
    pub fn describe(&self) -> String {
        let part = match self.part {
            Part::Server => "server",
            Part::Hook => "hook",
            Part::Instructions => "instructions",
        };
        format!("`{}` in {} switches off braid's {part}", self.key, self.file)
    }
}

/// Each setting in the project's files that switches off a part for this host.
pub(super) fn turned_off(host: Host, root: &Path) -> Vec<Switch> {
    let Ok(HostFiles { servers, servers_key, hooks }) = host.files(root) else { return Vec::new() };
    let mut found = Vec::new();
    let mut check = |part: Part, file: &'static str, path: &[&str], off_if: OffIf| {
        if saved_setting(root, file, path).is_some_and(|value| off_if.holds_for(&value)) {
            found.push(Switch { part, file, key: path.join(".") });
        }
    };
    let is_false = || OffIf::Is(json!(false));

    match host {
        Host::ClaudeCode => {
            // The personal file's value takes the place of the shared one, but their lists are joined.
            let has_own_value = saved_setting(root, CLAUDE_PERSONAL_FILE, &["disableAllHooks"]).is_some();
            let deciding_file = if has_own_value { CLAUDE_PERSONAL_FILE } else { hooks };
            check(Part::Hook, deciding_file, &["disableAllHooks"], OffIf::Is(json!(true)));
            for file in [hooks, CLAUDE_PERSONAL_FILE] {
                check(Part::Server, file, &["disabledMcpjsonServers"], OffIf::Lists(SERVER.to_owned()));
                check(Part::Server, file, &["permissions", "deny"], OffIf::Lists(format!("mcp__{SERVER}")));
            }
        }
        Host::Codex => {
            check(Part::Server, servers, &[servers_key, SERVER, "enabled"], is_false());
            check(Part::Hook, servers, &["features", "hooks"], is_false());
            check(Part::Hook, servers, &["features", "codex_hooks"], is_false());
            check(Part::Instructions, servers, &["project_doc_max_bytes"], OffIf::Is(json!(0)));
        }
        Host::Gemini => {
            check(Part::Server, servers, &["mcp", "excluded"], OffIf::Lists(SERVER.to_owned()));
            check(Part::Server, servers, &["mcp", "allowed"], OffIf::Omits(SERVER));
            check(Part::Hook, hooks, &["hooksConfig", "enabled"], is_false());
            check(Part::Hook, hooks, &["hooksConfig", "disabled"], OffIf::Lists(host.hook_command()));
        }
        Host::Opencode => {
            check(Part::Server, servers, &[servers_key, SERVER, "enabled"], is_false());
            for pattern in [format!("{SERVER}*"), format!("{SERVER}_*")] {
                check(Part::Server, servers, &["tools", &pattern], is_false());
            }
        }
        Host::Vscode => {
            check(Part::Hook, ".vscode/settings.json", &["chat.useHooks"], is_false());
            check(Part::Instructions, ".vscode/settings.json", &["chat.useAgentsMdFile"], is_false());
        }
        // Their switches are not in the project.
        Host::Cursor | Host::ClaudeDesktop => {}
    }
    found
}
