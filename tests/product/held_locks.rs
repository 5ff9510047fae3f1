//! A process that keeps the store's write lock, as a suspended one does, holds up no read.

use rusqlite::Connection;
use serde_json::json;

use crate::support::{Project, Relay, Replica, assert_mentions, mcp};

/// Takes the store's write lock, and keeps it until the connection is dropped.
pub fn take_write_lock(project: &Project) -> Connection {
    let connection = project.open_store();
    connection.execute_batch("BEGIN IMMEDIATE").unwrap();
    connection
}

#[test]
fn a_query_goes_ahead_of_a_tool_that_waits_for_the_store() {
    let project = Project::with_strands([json!({"id": "a", "title": "A"})]);
    let lock = take_write_lock(&project);
    let mut server = mcp::Server::spawn(project.braid(&["mcp", "--extended"]));

    // Each request has its tool's name as its id.
    for tool in ["braid_claim", "braid_list"] {
        server.send(&mcp::request(tool, "tools/call", &json!({"name": tool, "_meta": mcp::request_meta()})));
    }

    assert_eq!(server.receive()["id"], "braid_list");
    drop(lock);
    assert_eq!(server.receive()["result"]["structuredContent"]["strand"]["id"], "a");
    server.stop();
}

#[test]
fn a_query_that_cannot_catch_up_answers_from_the_store_and_says_so() {
    let relay = Relay::start();
    let alice = Replica::init(&relay.url());
    alice.run_confirmed(&["create", "Early"]);
    let bob = alice.add_replica(&relay.url());
    alice.run_confirmed(&["create", "Late"]);

    let lock = take_write_lock(&bob.project);
    assert_mentions(&bob.warnings_of(&["list"]), &["another process is holding the store"]);
    assert_eq!(bob.titles(), ["Early"]);

    drop(lock);
    assert_eq!(bob.titles(), ["Early", "Late"]);
}
