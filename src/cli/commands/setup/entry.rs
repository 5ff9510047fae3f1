//! The server entry, which tells a host how to start `braid mcp`.

use std::env;
use std::path::Path;

use braid_base::error::Result;
use serde_json::{Value, json};

use super::edit::{Addition, Settings};
use super::host::{Host, HostFiles};
use super::plan::Plan;
use super::saved_file::saved_setting;

/// The entry's name, from which hosts also make the names of its tools.
pub(super) const SERVER: &str = "braid";
/// The flag that a host is to start `braid mcp` with.
const EXTENDED_FLAG: &str = "--extended";
/// With one of these flags, a server has tools besides the query and reversible ones.
const WIDENING_FLAGS: [&str; 2] = ["--enable-destructive", "--shared"];

/// The variables that decide which skein a server opens, as whom, and how it reaches the sync server. Some hosts give a
/// server only those that its entry names.
pub(super) const VARIABLES: [&str; 23] = [
    "BRAID_AGENT",
    "BRAID_AUTHOR",
    "BRAID_DATA_DIR",
    "BRAID_DOC_ID",
    "BRAID_FETCH_INTERVAL",
    "BRAID_RELAY_TOKEN",
    "BRAID_SYNC_TIMEOUT",
    "BRAID_SYNC_URL",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "XDG_STATE_HOME",
    "ALL_PROXY",
    "HTTPS_PROXY",
    "HTTP_PROXY",
    "NO_PROXY",
    "all_proxy",
    "https_proxy",
    "http_proxy",
    "no_proxy",
    "SSL_CERT_DIR",
    "SSL_CERT_FILE",
    // git finds the ssh agent by the first, and the desktop's keyring by the second.
    "SSH_AUTH_SOCK",
    "XDG_RUNTIME_DIR",
];

/// The text of a settings file that holds only the entry.
pub(super) fn printed(host: Host, root: &Path) -> Result<String> {
    as_settings_file(host, root, SERVER, new_entry(host, root)?)
}

/// The text of a settings file that holds only this entry, under this name.
pub(super) fn as_settings_file(host: Host, root: &Path, name: &str, entry: Value) -> Result<String> {
    if host == Host::Codex {
        let mut settings = Settings::parse(host.files(root)?.servers, "")?;
        settings.add(&Addition::member(&[host.servers_key(), name], entry))?;
        return Ok(settings.to_text());
    }
    Ok(format!("{:#}\n", json!({host.servers_key(): {name: entry}})))
}

/// Plans the entry. One that is there already gains only what it lacks, unless it is for a server that runs elsewhere.
pub(super) fn plan(plan: &mut Plan, host: Host, files: HostFiles) -> Result<()> {
    let entry = new_entry(host, &plan.root)?;
    plan.want(files.servers, Addition::member(&[files.servers_key, SERVER], entry.clone()));
    if is_remote(plan, files) {
        return Ok(());
    }

    for (key, value) in entry.as_object().into_iter().flatten() {
        plan.want(files.servers, Addition::member(&[files.servers_key, SERVER, key], value.clone()));
    }
    let arguments_key = if host == Host::Opencode { "command" } else { "args" };
    plan.want(files.servers, Addition::element(&[files.servers_key, SERVER, arguments_key], EXTENDED_FLAG));
    Ok(())
}

/// Whether the project has an entry for this host.
pub(super) fn exists(host: Host, root: &Path) -> bool {
    host.files(root).is_ok_and(|files| saved_setting(root, files.servers, &[files.servers_key, SERVER]).is_some())
}

/// Whether the project's entry is for a server that runs elsewhere. braid adds nothing to such an entry.
pub(super) fn is_remote(plan: &Plan, files: HostFiles) -> bool {
    let has_key = |key: &&str| plan.current(files.servers, &[files.servers_key, SERVER, key]).is_some();
    ["url", "httpUrl"].iter().any(has_key)
}

/// Whether the project's entry serves more than the query and reversible tools. Its whole text is searched, since the
/// flag may be inside a shell's command.
pub(super) fn is_widened(plan: &Plan, files: HostFiles) -> bool {
    let entry = plan.current(files.servers, &[files.servers_key, SERVER]).unwrap_or_default().to_string();
    WIDENING_FLAGS.iter().any(|flag| entry.contains(flag))
}

/// Whether a host that is started from this environment will find the command `braid`.
pub(super) fn is_on_search_path() -> bool {
    let folders = env::var_os("PATH").unwrap_or_default();
    env::split_paths(&folders).any(|folder| ["braid", "braid.exe"].iter().any(|name| folder.join(name).is_file()))
}

fn new_entry(host: Host, root: &Path) -> Result<Value> {
    // Claude Desktop does not start servers in the project.
    if host == Host::ClaudeDesktop {
        return for_arguments(host, &["mcp", EXTENDED_FLAG, "--project", &root.display().to_string()]);
    }
    for_arguments(host, &["mcp", EXTENDED_FLAG])
}

/// An entry that has the host run braid with these arguments.
pub(super) fn for_arguments(host: Host, arguments: &[&str]) -> Result<Value> {
    Ok(match host {
        Host::ClaudeCode | Host::Codex | Host::Cursor | Host::Gemini => json!({"command": "braid", "args": arguments}),
        Host::Opencode => {
            let command = [&["braid"], arguments].concat();
            json!({"type": "local", "command": command})
        }
        Host::Vscode => json!({"type": "stdio", "command": "braid", "args": arguments}),
        // Claude Desktop does not start servers from a shell, so it needs the full path of the program.
        Host::ClaudeDesktop => json!({"command": env::current_exe()?.display().to_string(), "args": arguments}),
    })
}
