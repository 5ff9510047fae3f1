//! Works out which [`Agent`] is asking, with no set-up: from its host, its machine and its worktree.
//!
//! One agent reaches braid through its shell, its hooks and its MCP server, and all three must give the same name. The
//! shell may be in a sandbox, so nothing here writes a file or depends on a process id. Nothing runs git, either.

mod host;
mod place;

use std::path::Path;

use braid_base::error::Result;
use braid_core::Agent;
use braid_core::doc_id::redact_lookalikes;

use super::setting::Setting;

/// The variable that names the agent, in place of the default name.
pub(super) const AGENT_VARIABLE: &str = "BRAID_AGENT";

/// The most characters that a name takes from a machine's, a folder's or a client's name.
const MAX_PART_LENGTH: usize = 20;

/// How a request reached braid, which decides what can be known of its host.
#[derive(Clone, Default, PartialEq)]
pub enum AgentOrigin {
    /// A command. Its host, if it has one, is known by the variables that hosts set.
    #[default]
    Shell,
    /// A hook of the host with this name.
    Hook(&'static str),
    /// An MCP client that started this process, with the name in its client info if it gave one.
    StdioClient(Option<String>),
    /// An MCP client over HTTP. The server's variables say nothing of its host.
    HttpClient(Option<String>),
    /// A person at the web client, whoever started the server.
    Web,
}

/// The name of the host whose agent ran this command, if one did.
pub fn host_of_shell() -> Option<&'static str> {
    Some(host::of_environment()?.host)
}

/// The default name of the agent that works in `folder`.
pub(super) fn default_agent(origin: &AgentOrigin, folder: &Path) -> Result<Setting<Agent>> {
    let place = place::name_of(folder, short_name);
    let from_place_and = |agent, clue: &str| Setting::new(agent, &format!("the machine, the worktree and {clue}"));

    let client = match origin {
        AgentOrigin::Hook(host) => return Ok(from_place_and(Agent::of_host(host, &place)?, "the hook")),
        AgentOrigin::StdioClient(client) | AgentOrigin::HttpClient(client) => client.as_deref(),
        AgentOrigin::Shell | AgentOrigin::Web => None,
    };
    if let Some(host) = client.and_then(host::of_client) {
        return Ok(from_place_and(Agent::of_host(host, &place)?, "the MCP client"));
    }

    // A script in a host's shell may start a server of its own. It is that host's agent, as its commands are.
    let has_hosts_environment = matches!(origin, AgentOrigin::Shell | AgentOrigin::StdioClient(_));
    if has_hosts_environment && let Some(mark) = host::of_environment() {
        return Ok(from_place_and(Agent::of_host(mark.host, &place)?, mark.variable));
    }

    Ok(match client {
        Some(client) => from_place_and(Agent::of_unknown_client(&short_name(client), &place)?, "the MCP client"),
        None => Setting::new(place.try_into()?, "the machine and the worktree"),
    })
}

/// Text from outside as a part of a name: short, in lower case, and with one hyphen for each run of other characters
/// than letters and digits.
fn short_name(text: &str) -> String {
    // A doc id must go before the text is cut, or it could no longer be recognised. The search takes time to set up, so
    // short text is spared it.
    let text = if text.len() > MAX_PART_LENGTH { redact_lookalikes(text).to_lowercase() } else { text.to_lowercase() };

    let words: Vec<_> = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let name: String = words.join("-").chars().take(MAX_PART_LENGTH).collect();
    if name.is_empty() { "unnamed".to_owned() } else { name.trim_end_matches('-').to_owned() }
}
