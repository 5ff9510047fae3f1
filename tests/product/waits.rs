//! A process that keeps the store's write lock, as a suspended one does, holds up no read.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::relay::rig::{Database, Relay, Replica};
use crate::support::{Project, assert_mentions};

fn lock(project: &Project) -> rusqlite::Connection {
    let holder = rusqlite::Connection::open(project.database()).unwrap();
    holder.execute_batch("BEGIN IMMEDIATE").unwrap();
    holder
}

#[test]
fn a_query_goes_ahead_of_a_tool_that_waits_for_the_store() {
    let project = Project::with([json!({"id": "a", "title": "A"})]);
    let holder = lock(&project);
    let mut command = project.braid(&["mcp", "--extended"]);
    let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut requests = server.stdin.take().unwrap();
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}
    });
    for tool in ["braid_claim", "braid_list"] {
        let params = json!({"name": tool, "_meta": meta});
        writeln!(requests, "{}", json!({"jsonrpc": "2.0", "id": tool, "method": "tools/call", "params": params}))
            .unwrap();
    }
    let mut replies = BufReader::new(server.stdout.take().unwrap()).lines();
    let mut next = || serde_json::from_str::<Value>(&replies.next().unwrap().unwrap()).unwrap();

    assert_eq!(next()["id"], "braid_list");
    drop(holder);
    assert_eq!(next()["result"]["structuredContent"]["strand"]["id"], "a");
    drop(requests);
    server.wait().unwrap();
}

#[test]
fn a_query_that_cannot_catch_up_answers_from_the_store_and_says_so() {
    let database = Database::sqlite();
    let relay = Relay::start(&database.location(), &[]);
    let alice = Replica::init(&relay.url());
    alice.confirmed(&["create", "Early"]);
    let bob = alice.join(&relay.url());
    alice.confirmed(&["create", "Late"]);

    let holder = lock(&bob.project);
    assert_mentions(&bob.warnings(&["list"]), &["another process is holding the store"]);
    assert_eq!(bob.titles(), ["Early"]);
    drop(holder);
    assert_eq!(bob.titles(), ["Early", "Late"]);
}

#[test]
#[ignore = "needs faketime"]
fn a_fast_clock_takes_no_live_lease() {
    let database = Database::sqlite();
    let relay = Relay::start(&database.location(), &[]);
    let alice = Replica::init(&relay.url());
    alice.confirmed(&["create", "Rake"]);
    let bob = alice.join(&relay.url());
    alice.confirmed(&["claim", "--lease", "30m"]);

    let an_hour_fast = |args: &[&str]| {
        let mut command = bob.project.program("faketime");
        command.args(["--exclude-monotonic", "-f", "+1h", crate::support::BRAID]).args(args);
        command.env("BRAID_SYNC_TIMEOUT", "60").output().unwrap()
    };
    assert_eq!(an_hour_fast(&["claim"]).status.code(), Some(3));
    let report = String::from_utf8(an_hour_fast(&["doctor"]).stdout).unwrap();
    assert_mentions(&report, &["PROBLEM  clock", "ahead of the relay's"]);
}
