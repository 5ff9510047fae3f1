//! The runner as a faulty braid. Started under the name of a fault, it wraps this build and breaks one behaviour.

use std::{
    io::{self, BufRead, BufReader, Write},
    os::unix::process::CommandExt,
    process::{self, Command, Stdio},
    sync::{Arc, Mutex},
    thread,
};

use serde_json::{Value, json};

/// Takes braid's arguments. A fault that has nothing to do with them returns, and the real braid runs.
pub type Fault = fn(&[&str]);

pub fn run(fault: Fault, arguments: &[&str]) -> ! {
    fault(arguments);
    panic!("{}", braid(arguments).exec());
}

/// Lists the tools of its tier, but runs any that is called by name.
pub fn ungated(arguments: &[&str]) {
    let (hint, listed) = match arguments {
        ["mcp", "--read-only"] => ("readOnlyHint", true),
        ["mcp"] => ("destructiveHint", false),
        _ => return,
    };
    intercept(&["mcp", "--enable-destructive"], untouched, |_, result| {
        if let Some(Value::Array(tools)) = result.get_mut("tools") {
            tools.retain(|tool| tool["annotations"][hint] == listed);
        }
    });
}

/// Shows the doc id in `braid://skein`.
pub fn leaking(arguments: &[&str]) {
    intercept(arguments, untouched, |request, result| {
        if request["uri"] == "braid://skein"
            && let Some(Value::String(text)) = result.pointer_mut("/contents/0/text")
        {
            let mut skein: Value = text.parse().unwrap();
            skein["doc_id"] = ask(&["secret"])["doc_id"].take();
            *text = skein.to_string();
        }
    });
}

/// Gets past the limit on `share tools --all` by sharing the tools in two goes.
pub fn unlimited(arguments: &[&str]) {
    let ["share", "tools", capability, "--all", settings @ ..] = arguments else { return };
    let listed = ask(&["share", "tools", capability]);
    let tools: Vec<_> = listed["tools"].as_array().unwrap().iter().filter_map(|tool| tool["name"].as_str()).collect();
    let share = |tools: &[&str]| braid(&[&["share", "tools", capability], tools, settings].concat());
    if let Some((early, rest @ [_, ..])) = tools.split_at_checked(32) {
        share(early).output().unwrap();
        panic!("{}", share(rest).exec());
    }
}

/// Refuses a `braid_create` with a bad edge, but leaves the strand behind.
pub fn half_creating(arguments: &[&str]) {
    intercept(arguments, untouched, |request, result| {
        if request["name"] == "braid_create" && request["arguments"]["deps"].is_array() && result["isError"] == true {
            ask(&["create", request["arguments"]["title"].as_str().unwrap()]);
        }
    });
}

/// Knows a tombstone by its status only, so `braid_import` takes in the other kinds.
pub fn resurrecting(arguments: &[&str]) {
    let unmark = |request: &mut Value| {
        if let Some(Value::String(jsonl)) = request.pointer_mut("/arguments/jsonl") {
            *jsonl = jsonl.replace("\"delete", "\"overlooked_delete");
        }
    };
    intercept(arguments, unmark, |_, _| {});
}

/// Says `confirmed` for every change that a tool makes.
pub fn boasting(arguments: &[&str]) {
    intercept(arguments, untouched, |_, result| {
        if let Some(sync) = result.pointer_mut("/structuredContent/sync") {
            *sync = json!("confirmed");
            result["content"][0]["text"] = result["structuredContent"].to_string().into();
        }
    });
}

fn braid(arguments: &[&str]) -> Command {
    let mut command = Command::new(crate::machine::THIS_BUILD.get().unwrap());
    command.args(arguments);
    command
}

fn ask(arguments: &[&str]) -> Value {
    serde_json::from_slice(&braid(arguments).arg("--json").output().unwrap().stdout).unwrap()
}

fn untouched(_: &mut Value) {}

/// If the arguments start a server, stands in front of it, and alters the `params` of each request and its `result`.
fn intercept(arguments: &[&str], alter_request: fn(&mut Value), alter_result: impl Fn(&Value, &mut Value)) {
    if arguments.first() != Some(&"mcp") {
        return;
    }
    let mut server = braid(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    // The scenarios that meet a wrapper make one request at a time.
    let latest = Arc::new(Mutex::new(Value::Null));
    let (input, request) = (server.stdin.take().unwrap(), Arc::clone(&latest));
    thread::spawn(move || {
        carry(io::stdin().lock(), input, "params", |params| {
            alter_request(params);
            *request.lock().unwrap() = params.clone();
        });
    });
    let output = BufReader::new(server.stdout.take().unwrap());
    carry(output, io::stdout(), "result", |result| alter_result(&latest.lock().unwrap(), result));
    process::exit(server.wait().unwrap().code().unwrap_or(1));
}

fn carry(from: impl BufRead, mut to: impl Write, part: &str, alter: impl Fn(&mut Value)) {
    for line in from.lines().map_while(Result::ok) {
        let mut message: Value = line.parse().unwrap();
        message.get_mut(part).into_iter().for_each(&alter);
        drop(to.write_all(format!("{message}\n").as_bytes()));
    }
}
