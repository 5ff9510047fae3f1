//! Recognises the hosts that run agents, by their MCP client's name or by the variables that they set.

use braid_system::{environment, platform};

/// What one host is known by.
struct Host {
    /// Its name in an agent's name, which is also its name for `braid setup`.
    name: &'static str,
    /// How the names in its MCP client info start, in lower case.
    clients: &'static [&'static str],
    /// It sets at least one of these for the commands that its agent runs, and none in a person's terminal.
    variables: &'static [&'static str],
}

/// If the variables of several hosts are set, and the parent processes cannot be seen, the first here is taken.
///
/// Codex leads because its sandbox hides those processes. The editors are last because other hosts run inside them.
const HOSTS: [Host; 6] = [
    Host {
        name: "codex",
        clients: &["codex"],
        variables: &["CODEX_THREAD_ID", "CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED"],
    },
    Host { name: "gemini", clients: &["gemini-cli"], variables: &["GEMINI_CLI"] },
    Host { name: "opencode", clients: &["opencode"], variables: &["OPENCODE"] },
    Host { name: "claude-code", clients: &["claude-code"], variables: &["CLAUDECODE"] },
    Host { name: "cursor", clients: &["cursor"], variables: &["CURSOR_AGENT"] },
    Host { name: "vscode", clients: &["visual studio code"], variables: &["COPILOT_AGENT"] },
];

/// A variable that is set, and the host that sets it.
#[derive(Clone, Copy)]
pub(super) struct HostMark {
    pub host: &'static str,
    pub variable: &'static str,
}

/// The host whose MCP client has this name.
pub(super) fn of_client(client: &str) -> Option<&'static str> {
    let client = client.to_lowercase();
    let host = HOSTS.iter().find(|host| host.clients.iter().any(|start| client.starts_with(start)))?;
    Some(host.name)
}

/// The host that this process runs under. If one host was started from another's shell, it is the inner one.
pub(super) fn of_environment() -> Option<HostMark> {
    let mut marks = Vec::new();
    for host in &HOSTS {
        if let Some(variable) = host.variables.iter().find(|name| environment::variable(name).is_some()) {
            marks.push(HostMark { host: host.name, variable });
        }
    }

    if marks.len() > 1
        && let Some(mark) = set_last(&marks)
    {
        return Some(mark);
    }
    marks.first().copied()
}

/// The mark that was set last. Variables are inherited, so it is the first that some parent process started without.
///
/// `None` if that process cannot be seen.
fn set_last(marks: &[HostMark]) -> Option<HostMark> {
    for names in platform::variable_names_of_ancestors() {
        for mark in marks {
            if !names.iter().any(|name| name == mark.variable) {
                return Some(*mark);
            }
        }
    }
    None
}
