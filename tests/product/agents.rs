//! An agent's name, where that takes real parent processes, a sandbox or a raw MCP session.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::{BRAID, Project, mcp, stdout_of};

/// The agent that a command which ends in `braid config --json` prints.
fn agent_of(command: &mut Command) -> String {
    let config: Value = serde_json::from_str(&stdout_of(command)).unwrap();
    config["agent"]["value"].as_str().unwrap().to_owned()
}

#[test]
#[cfg(target_os = "linux")]
fn a_host_that_was_started_from_anothers_shell_is_the_agent() {
    let project = Project::with_skein();
    // The outer `sh` stands for the inner host, and the other for its shell. `exit` keeps each alive as a parent.
    let script = r#"env "$1=1" sh -c '"$0" config --json; exit' "$0"; exit"#;

    for (outer, inner, host) in [("CLAUDECODE", "GEMINI_CLI", "gemini@"), ("GEMINI_CLI", "CLAUDECODE", "claude-code@")]
    {
        let agent = agent_of(project.program("sh").env(outer, "1").args(["-c", script, BRAID, inner]));

        assert!(agent.starts_with(host), "{agent}");
    }
}

#[test]
#[ignore = "makes namespaces, which needs root"]
fn a_sandbox_that_hides_other_processes_does_not_change_the_agent() {
    let project = Project::with_skein();
    let outside = agent_of(project.braid(&["config", "--json"]).env("CODEX_THREAD_ID", "1"));

    let mut sandbox = project.program("unshare");
    sandbox.args(["--pid", "--fork", "--mount-proc", "--uts", "--net", BRAID, "config", "--json"]);
    let inside = agent_of(sandbox.env("CODEX_THREAD_ID", "1").env("CLAUDECODE", "1"));

    assert_eq!(inside, outside);
}

#[test]
fn the_client_that_initialize_names_outranks_inherited_variables() {
    let project = Project::with_strands([json!({"id": "a", "title": "A"})]);
    let mut command = project.braid(&["mcp", "--extended"]);
    command.env("CLAUDECODE", "1");
    let mut server = mcp::Server::spawn(command);
    let mut greeting = mcp::initialize_params();
    greeting["clientInfo"]["name"] = json!("gemini-cli-mcp-client");

    server.send(&mcp::request(0, "initialize", &greeting));
    server.receive();
    server.send(&mcp::request(1, "tools/call", &json!({"name": "braid_claim"})));
    server.receive();
    server.stop();

    let in_shell = agent_of(project.braid(&["config", "--json"]).env("GEMINI_CLI", "1"));
    assert_eq!(project.run_json(&["history", "a"])["claim"]["agent"], in_shell);
}

#[test]
fn each_request_to_one_server_is_its_own_clients() {
    let project = Project::with_strands([json!({"id": "a", "title": "A"})]);
    let mut server = mcp::Server::spawn(project.braid(&["mcp", "--extended"]));
    let mut call_as = |client: &str, tool: &str| {
        let mut request = mcp::tool_call(1, tool, &json!({}));
        request["params"]["_meta"]["io.modelcontextprotocol/clientInfo"] = json!({"name": client, "version": "1"});
        server.send(&request);
        server.receive()["result"]["structuredContent"].to_string()
    };

    call_as("one", "braid_claim");

    assert!(call_as("two", "braid_prime").contains(r"Your claims\n- none"));
    assert!(call_as("one", "braid_prime").contains(r"Your claims\n- a"));
    server.stop();
}
