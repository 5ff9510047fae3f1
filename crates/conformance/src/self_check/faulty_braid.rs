//! How each fault is caused: by wrapping a [`SoundBraid`], and altering its arguments or its MCP messages.
//!
//! A *sound* braid is one with no faults. Each function that causes a fault returns if the fault does not apply to its
//! `arguments`.

use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{self, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::{fs, thread};

use serde_json::{Value, json};

/// The name of a symbolic link to the sound braid, in the faulty one's folder.
/// A variable could not name it, since scenarios clear the environment.
pub const SOUND_BRAID_LINK: &str = "sound-braid";

/// The most tools that one `share tools` may share (`SHARE-4`).
const TOOL_LIMIT: usize = 32;

/// Lists only the tools of the tier that was asked for, but runs a tool of any tier that is called by name.
///
/// It starts the sound server with every tier enabled, and filters `tools/list` by each tool's annotations.
pub fn run_unlisted_tools(braid: &SoundBraid, arguments: &[&str]) {
    let (hint, value_if_listed) = match arguments {
        ["mcp", "--read-only"] => ("readOnlyHint", true),
        ["mcp"] => ("destructiveHint", false),
        _ => return,
    };
    braid.proxy_if_server(&["mcp", "--enable-destructive"], keep_params, |_params, result| {
        if let Some(Value::Array(tools)) = result.get_mut("tools") {
            tools.retain(|tool| tool["annotations"][hint] == value_if_listed);
        }
    });
}

/// Shows the doc id in `braid://skein`.
pub fn show_doc_id(braid: &SoundBraid, arguments: &[&str]) {
    braid.proxy_if_server(arguments, keep_params, |params, result| {
        if params["uri"] == "braid://skein"
            && let Some(Value::String(text)) = result.pointer_mut("/contents/0/text")
        {
            let mut skein: Value = text.parse().unwrap();
            skein["doc_id"] = braid.run_for_json(&["secret"])["doc_id"].clone();
            *text = skein.to_string();
        }
    });
}

/// Gets past the limit on `share tools --all` by sharing the tools with two commands.
pub fn share_too_many_tools(braid: &SoundBraid, arguments: &[&str]) {
    let ["share", "tools", capability, "--all", options @ ..] = arguments else {
        return;
    };
    let share_tools = ["share", "tools", capability];
    let listing = braid.run_for_json(&share_tools);
    let names: Vec<_> = listing["tools"].as_array().unwrap().iter().filter_map(|tool| tool["name"].as_str()).collect();
    if names.len() <= TOOL_LIMIT {
        return;
    }

    let (first_names, other_names) = names.split_at(TOOL_LIMIT);
    braid.command(&[&share_tools, first_names, options].concat()).output().unwrap();
    braid.exec(&[&share_tools, other_names, options].concat());
}

/// Refuses a `braid_create` with a bad edge, but leaves the strand behind.
pub fn create_refused_strand(braid: &SoundBraid, arguments: &[&str]) {
    braid.proxy_if_server(arguments, keep_params, |params, result| {
        let creates_with_edges = params["name"] == "braid_create" && params["arguments"]["deps"].is_array();
        if creates_with_edges && result["isError"] == true {
            let title = params["arguments"]["title"].as_str().unwrap();
            braid.run_for_json(&["create", title]);
        }
    });
}

/// Makes `braid_import` import the tombstones that are marked only by a key such as `deleted_at`. It renames each key
/// that begins with `delete`, so the sound braid can recognise a tombstone only by its status.
pub fn import_tombstones(braid: &SoundBraid, arguments: &[&str]) {
    let hide_markers = |params: &mut Value| {
        if let Some(Value::String(jsonl)) = params.pointer_mut("/arguments/jsonl") {
            *jsonl = jsonl.replace("\"delete", "\"overlooked_delete");
        }
    };
    braid.proxy_if_server(arguments, hide_markers, |_params, _result| {});
}

/// Says `confirmed` for every change that a tool makes.
pub fn confirm_every_change(braid: &SoundBraid, arguments: &[&str]) {
    braid.proxy_if_server(arguments, keep_params, |_params, result| {
        if let Some(sync) = result.pointer_mut("/structuredContent/sync") {
            *sync = json!("confirmed");
            result["content"][0]["text"] = result["structuredContent"].to_string().into();
        }
    });
}

fn keep_params(_params: &mut Value) {}

/// The braid that a faulty one wraps.
pub struct SoundBraid {
    binary: PathBuf,
}

impl SoundBraid {
    /// Follows the [`SOUND_BRAID_LINK`] in the folder of `faulty_braid`.
    pub fn linked_beside(faulty_braid: &Path) -> Self {
        let link = faulty_braid.with_file_name(SOUND_BRAID_LINK);
        Self { binary: fs::read_link(link).expect("a link to the sound braid") }
    }

    /// Replaces this process with the sound braid.
    pub fn exec(&self, arguments: &[&str]) -> ! {
        let error = self.command(arguments).exec();
        panic!("cannot start {}: {error}", self.binary.display());
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(&self.binary);
        command.args(arguments);
        command
    }

    fn run_for_json(&self, arguments: &[&str]) -> Value {
        let output = self.command(arguments).arg("--json").output().unwrap();
        serde_json::from_slice(&output.stdout).unwrap()
    }

    /// If `arguments` start an MCP server, runs that server and forwards its messages in both directions. This process
    /// then exits when the server does. For any other command, this returns at once.
    ///
    /// `alter_params` may change the params of each request. `alter_result` may change each result, and is also given
    /// the params of its request.
    fn proxy_if_server(
        &self,
        arguments: &[&str],
        alter_params: fn(&mut Value),
        alter_result: impl Fn(&Value, &mut Value),
    ) {
        if arguments.first() != Some(&"mcp") {
            return;
        }
        let mut server = self.command(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let server_input = server.stdin.take().unwrap();
        let server_output = BufReader::new(server.stdout.take().unwrap());

        // The self-check's scenarios make one request at a time, so a result belongs to the latest request.
        let latest_params = Arc::new(Mutex::new(Value::Null));
        let params_to_update = Arc::clone(&latest_params);
        thread::spawn(move || {
            forward_messages(io::stdin().lock(), server_input, "params", |params| {
                alter_params(params);
                *params_to_update.lock().unwrap() = params.clone();
            });
        });
        forward_messages(server_output, io::stdout(), "result", |result| {
            alter_result(&latest_params.lock().unwrap(), result);
        });

        let status = server.wait().unwrap();
        process::exit(status.code().unwrap_or(1));
    }
}

/// Copies JSON-RPC messages until `source` ends. `alter` may change the value at `key` of each that has one.
fn forward_messages(source: impl BufRead, mut sink: impl Write, key: &str, alter: impl Fn(&mut Value)) {
    for line in source.lines().map_while(Result::ok) {
        let mut message: Value = line.parse().unwrap();
        if let Some(part) = message.get_mut(key) {
            alter(part);
        }
        // The reader may have exited, and then the message no longer matters.
        let _ = sink.write_all(format!("{message}\n").as_bytes());
    }
}
