//! An agent that creates, claims, comments on and closes strands, and whose process may be killed at any moment.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, ChildStdout, Stdio};

use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::support::{Replica, mcp};

/// The one error that a dying relay may cause: it turns a claim down, and is killed before the winning claim is read.
const EXCUSED_ERROR: &str = "another claim reached the relay first, and then";

/// The exit code of a `claim` that found no strand.
const EXIT_NOTHING_FOUND: i32 = 3;

/// Where an agent keeps its running process, so that another thread can kill it.
pub type ProcessSlot = Mutex<Option<Child>>;

/// What braid has told the agents that it did.
#[derive(Default)]
pub struct Acknowledged {
    /// Pieces of JSON, such as `"title":"…"`, that an export must hold.
    pub export_fragments: Vec<String>,
    pub closed_ids: Vec<String>,
    /// The ids of the strands on which the relay confirmed a claim.
    pub confirmed_claims: BTreeSet<String>,
}

/// How an agent uses braid.
#[derive(Clone, Copy)]
pub enum Interface {
    /// One `braid mcp`, which is started again after it is killed.
    Mcp,
    /// A new process for each call.
    CommandLine,
}

struct Pipes {
    stdin: ChildStdin,
    stdout: BufReader<ChildStdout>,
}

pub struct Agent<'a> {
    /// An environment variable for its processes.
    pub variable: Option<(&'static str, String)>,
    replica: &'a Replica,
    interface: Interface,
    process: &'a ProcessSlot,
    /// The pipes to its MCP server, while it has one.
    server: Option<Pipes>,
}

impl<'a> Agent<'a> {
    pub fn new(replica: &'a Replica, interface: Interface, process: &'a ProcessSlot) -> Self {
        Self { variable: None, replica, interface, process, server: None }
    }

    /// Creates a strand, and then claims any strand, comments on it and closes it. Records each step that succeeds.
    /// Returns `None` if it had to stop early.
    pub fn work_on_one_strand(&mut self, acknowledged: &Mutex<Acknowledged>) -> Option<()> {
        let unique_text = format!("mark-{:x}", rand::random::<u64>());
        self.call(&["create", &unique_text], json!({"title": unique_text}))?;
        acknowledged.lock().export_fragments.push(format!(r#""title":"{unique_text}""#));

        let claim = self.call(&["claim", "--lease", "none"], json!({"lease": "none"}))?;
        let id = claim["strand"]["id"].as_str()?;
        if claim["sync"] == "confirmed" {
            let is_first_claim = acknowledged.lock().confirmed_claims.insert(id.to_owned());
            assert!(is_first_claim, "{id} was claimed twice");
        }

        self.call(&["comment", id, &unique_text], json!({"id": id, "text": unique_text}))?;
        acknowledged.lock().export_fragments.push(format!(r#""text":"{unique_text}""#));

        self.call(&["close", id], json!({"ids": [id]}))?;
        acknowledged.lock().closed_ids.push(id.to_owned());
        Some(())
    }

    /// The id of its MCP server's process, which must be running.
    pub fn process_id(&self) -> u32 {
        self.process.lock().as_ref().unwrap().id()
    }

    /// If the agent has an MCP server, closes the server's pipes and waits for it to end.
    pub fn stop(mut self) {
        if let Some(pipes) = self.server.take() {
            drop(pipes);
            self.wait_for_process();
        }
    }

    /// Runs an operation, which is given both as a command line and as the arguments of the tool with that name.
    /// Returns its result, or `None` after a kill or the excused error.
    fn call(&mut self, args: &[&str], tool_arguments: Value) -> Option<Value> {
        match self.interface {
            Interface::CommandLine => self.run_command(args),
            Interface::Mcp => self.call_tool(&format!("braid_{}", args[0]), &tool_arguments),
        }
    }

    /// Runs `braid ARGS --json` as a new process. `None` if it printed no result.
    fn run_command(&self, args: &[&str]) -> Option<Value> {
        let Pipes { stdin, mut stdout } = self.spawn(&[args, &["--json"]].concat(), Stdio::piped());
        drop(stdin);

        let mut output = String::new();
        stdout.read_to_string(&mut output).unwrap();
        self.wait_for_process();
        serde_json::from_str(&output).ok()
    }

    /// Calls a tool on the agent's MCP server, which is started if there is none. `None` after a kill or the excused
    /// error.
    fn call_tool(&mut self, tool: &str, arguments: &Value) -> Option<Value> {
        let mut server = match self.server.take() {
            Some(server) => server,
            // Nobody would read a server's stderr while it ran, so a pipe could fill.
            None => self.spawn(&["mcp", "--extended"], Stdio::null()),
        };

        // If the server has been killed, the write fails and the read gives no whole reply.
        let _ = writeln!(server.stdin, "{}", mcp::tool_call(rand::random::<u32>(), tool, arguments));
        let mut line = String::new();
        server.stdout.read_line(&mut line).unwrap();
        let Ok(reply) = serde_json::from_str::<Value>(&line) else {
            self.wait_for_process();
            return None;
        };
        self.server = Some(server);

        let result = &reply["result"];
        if result["isError"] == true && line.contains(EXCUSED_ERROR) {
            return None;
        }
        let content = result.get("structuredContent").unwrap_or_else(|| panic!("{reply}"));
        Some(content.clone())
    }

    /// Starts `braid ARGS`, and leaves the process where it can be killed.
    fn spawn(&self, args: &[&str], stderr: Stdio) -> Pipes {
        let mut command = self.replica.braid(args);
        command.envs(self.variable.clone());
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(stderr).spawn().unwrap();
        let pipes = Pipes { stdin: child.stdin.take().unwrap(), stdout: BufReader::new(child.stdout.take().unwrap()) };
        *self.process.lock() = Some(child);
        pipes
    }

    /// Waits for its process to end, and checks that it did not fail unless it was killed or met the excused error.
    fn wait_for_process(&self) {
        let child = self.process.lock().take().unwrap();
        let output = child.wait_with_output().unwrap();

        let stderr = String::from_utf8_lossy(&output.stderr);
        match output.status.code() {
            // A process that was killed has no exit code.
            None | Some(0 | EXIT_NOTHING_FOUND) => {}
            Some(1) if stderr.contains(EXCUSED_ERROR) => {}
            _ => panic!("{}: {stderr}", output.status),
        }
    }
}
