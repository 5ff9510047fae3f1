//! Commands back off from a relay that has been silent for a long time, and notice when it answers again.

use std::fs::File;
use std::thread;
use std::time::{Duration, SystemTime};

use serde_json::json;

use super::frame_proxy::{FrameProxy, Verdict};
use crate::support::mcp::Server;
use crate::support::{Relay, Replica, assert_mentions};

/// A replica whose commands met timeouts until a minute ago, and for ten minutes before that. Its relay is well again,
/// and has a strand titled `news`.
fn replica_after_silence(relay: &Relay) -> Replica {
    let replica = Replica::init(&relay.url());
    replica.add_replica(&relay.url()).run_confirmed(&["create", "news"]);
    mark_silence(&replica, Duration::from_mins(1));
    replica
}

fn mark_silence(replica: &Replica, ended_ago: Duration) {
    for (name, age) in [("silent-since", ended_ago + Duration::from_mins(10)), ("timed-out", ended_ago)] {
        let file = File::create(replica.project.store_folder().join(name)).unwrap();
        file.set_modified(SystemTime::now() - age).unwrap();
    }
}

#[test]
fn a_read_backs_off_and_says_so_until_a_write_finds_the_relay() {
    let relay = Relay::start();
    let replica = replica_after_silence(&relay);
    assert_mentions(&replica.warnings_of(&["list"]), &["offline", "has not answered lately", "braid sync"]);

    replica.run_confirmed(&["create", "mine"]);

    assert_eq!(replica.warnings_of(&["list"]), "");
    assert_eq!(replica.titles(), ["mine", "news"]);
}

#[test]
fn a_write_that_requires_sync_waits_in_full_while_others_back_off() {
    let relay = Relay::start();
    let proxy = FrameProxy::start(relay.url());
    let replica = Replica::init(&proxy.url);
    mark_silence(&replica, Duration::from_secs(6));
    // Each frame takes longer than a command that is backing off would wait.
    proxy.set_rule(|_| {
        thread::sleep(Duration::from_millis(200));
        Verdict::Pass
    });

    replica.run_confirmed(&["create", "mine"]);
}

#[test]
fn a_read_tries_again_after_five_minutes() {
    let relay = Relay::start();
    let replica = replica_after_silence(&relay);

    mark_silence(&replica, Duration::from_mins(5));

    assert_eq!(replica.titles(), ["news"]);
    assert!(!replica.project.store_folder().join("timed-out").exists());
}

#[test]
fn a_read_does_not_back_off_while_a_server_is_connected() {
    let relay = Relay::start();
    let replica = replica_after_silence(&relay);
    let mut server = Server::spawn(replica.braid(&["mcp"]));
    assert_mentions(&server.call_tool("braid_create", json!({"title": "mine"})), &["confirmed"]);

    assert_eq!(replica.warnings_of(&["list"]), "");
}
