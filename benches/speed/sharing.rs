//! A shared call in `auto` mode, from a running `braid mcp --shared`, through a loopback relay and another node.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use serde_json::json;

use crate::measure::{median, stdout_of};
use crate::relay::{Relay, TIMED_CALLS, time_confirmed_create};
use crate::report::Report;
use crate::server::Server;
use crate::skein::{Skein, words};

/// Sharing may add as much time to a call as this many confirmed writes take.
const MAX_OVERHEAD_RATIO: f64 = 8.0;

/// Measures how much longer a tool takes when it is shared than when it is called directly. That overhead is compared
/// with a confirmed write, which takes one trip to the relay.
pub fn measure_call(report: &mut Report) {
    let relay = Relay::start();
    let owner = Skein::empty(&relay.url);
    let caller = Skein::empty(&relay.url);
    make_contacts(&owner, &caller, &relay.url);
    share_a_quick_tool(&owner);
    let mut owners_node = start_node(&owner);
    let mut callers_server = Server::start(caller.braid(&words("mcp --shared")));
    let mut owners_server = Server::start(owner.braid(&words("mcp")));

    let mut shared_call_times = Vec::new();
    let mut direct_call_times = Vec::new();
    let mut write_times = Vec::new();
    for _ in 0..TIMED_CALLS {
        shared_call_times.push(callers_server.request("tools/call", json!({"name": "owner__braid_dep_cycles"})));
        assert!(callers_server.last_message.contains(r#""cycles":[]"#), "{}", callers_server.last_message);
        direct_call_times.push(owners_server.call("dep_cycles", json!({})));
        write_times.push(time_confirmed_create(&mut owners_server));
    }

    let overhead = median(shared_call_times) - median(direct_call_times);
    let write_time = median(write_times);
    report.ratio(
        "a shared call, less the tool's time",
        owner.size,
        overhead,
        "braid_create, confirmed",
        write_time,
        MAX_OVERHEAD_RATIO,
    );

    callers_server.stop();
    owners_server.stop();
    owners_node.kill().unwrap();
    owners_node.wait().unwrap();
}

/// Gives each of the two a node, and the other as a contact.
fn make_contacts(owner: &Skein, caller: &Skein, relay_url: &str) {
    owner.run(&format!("node init --name owner --relay {relay_url}"));
    caller.run(&format!("node init --name caller --relay {relay_url}"));
    owner.run(&format!("contact add caller {}", caller.run("node card")));
    caller.run(&format!("contact add owner {}", owner.run("node card")));
}

/// Shares `braid_dep_cycles` from the owner's own `braid mcp`, to run with no approval.
fn share_a_quick_tool(owner: &Skein) {
    let mut add_capability = owner.braid(&words("capability add own --"));
    add_capability.args([env!("CARGO_BIN_EXE_braid"), "mcp"]);
    let id = stdout_of(add_capability);

    owner.run(&format!("mcp discover {id}"));
    owner.run(&format!("mcp pin {id} braid_dep_cycles"));
    owner.run(&format!("share tools {id} braid_dep_cycles --access contacts --mode auto --limit 9999/day"));
}

/// Starts `braid node run`, and waits for the line that says that it is running.
fn start_node(owner: &Skein) -> Child {
    let mut node = owner.braid(&words("node run")).stdout(Stdio::piped()).spawn().unwrap();
    let mut first_line = String::new();
    BufReader::new(node.stdout.as_mut().unwrap()).read_line(&mut first_line).unwrap();
    node
}
