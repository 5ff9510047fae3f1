//! What `docs/relay.md` tells an operator: starting, watching, stopping and restoring a relay.

use std::fs;
use std::path::Path;

use assert_cmd::assert::OutputAssertExt;
use rustix::process::Signal;
use serde_json::json;

use crate::support::{ANY_PORT, Database, Log, Project, Relay, Replica, assert_mentions, wait_until};

test_on_both_databases! {
    a_signal_stops_a_relay_cleanly,
    replicas_fill_a_relay_that_was_restored_from_a_backup,
}

#[test]
fn the_database_comes_from_the_flag_then_the_variable_then_the_data_folder() {
    let project = Project::empty();
    let relay_command = || {
        let mut command = project.braid(&["relay", "--listen", ANY_PORT]);
        command.env("BRAID_DATA_DIR", project.folder().join("data"));
        command
    };
    let files_made = || {
        let mut files = vec!["flag.db", "variable.db", "data/relay.db"];
        files.retain(|file| project.folder().join(file).exists());
        files
    };

    Relay::spawn(relay_command().env("BRAID_RELAY_DATABASE", "variable.db").args(["--database", "flag.db"]));
    assert_eq!(files_made(), ["flag.db"]);

    Relay::spawn(relay_command().env("BRAID_RELAY_DATABASE", "variable.db"));
    assert_eq!(files_made(), ["flag.db", "variable.db"]);

    Relay::spawn(&mut relay_command());
    assert_eq!(files_made(), ["flag.db", "variable.db", "data/relay.db"]);
}

#[test]
fn a_relay_that_cannot_start_says_why() {
    let database = Database::sqlite();
    let running_relay = Relay::start_on(&database, &[]);
    let other_database = Database::sqlite();
    let other_file = other_database.location();
    let startup_error = |listen: &str, location: &str| Relay::startup_error(&mut Relay::command(listen, location));

    // The SQLite file is in use.
    assert_mentions(&startup_error(ANY_PORT, &database.location()), &["another relay", "PostgreSQL"]);

    // The port is in use.
    assert_mentions(&startup_error(&running_relay.address, &other_file), &["cannot listen", &running_relay.address]);

    // The file is something else, and is left as it was.
    let text = "This file is not a database.\n".repeat(100);
    fs::write(&other_file, &text).unwrap();
    assert_mentions(&startup_error(ANY_PORT, &other_file), &[&other_file]);
    assert_eq!(fs::read_to_string(&other_file).unwrap(), text);

    // The server is not PostgreSQL. The running relay stands in for such a server.
    let error = startup_error(ANY_PORT, &format!("postgres://braid:hunter2@{}/braid", running_relay.address));
    assert_mentions(&error, &["database"]);
    assert!(!error.contains("hunter2"), "{error}");

    let log = Log::random();
    running_relay.connect_and_open(&log).append(&log, 1, b"unharmed");
}

#[derive(Debug, Default, PartialEq)]
struct Metrics {
    connections: u64,
    appends: u64,
    appended_bytes: u64,
    refusals: u64,
}

fn metrics_of(relay: &Relay) -> Metrics {
    Metrics {
        connections: relay.metric("connections"),
        appends: relay.metric("appends_total"),
        appended_bytes: relay.metric("appended_bytes_total"),
        refusals: relay.metric("refusals_total"),
    }
}

#[test]
fn the_metrics_count_clients_appends_and_refusals() {
    let relay = Relay::start();
    let health = relay.get("/healthz");
    assert_eq!(health.status(), 200);
    assert_eq!(health.body(), "ok\n");
    assert_eq!(metrics_of(&relay), Metrics::default());

    let log = Log::random();
    let mut client = relay.connect_and_open(&log);
    client.append(&log, 1, b"12345");
    client.try_append(&log, 1, b"a resend", json!({}));
    client.try_append(&log, 2, b"refused", json!({"head": 0}));
    assert_eq!(metrics_of(&relay), Metrics { connections: 1, appends: 1, appended_bytes: 5, refusals: 1 });

    let malformed_header = json!({});
    client.send(&malformed_header, b"");
    let expected = Metrics { connections: 0, appends: 1, appended_bytes: 5, refusals: 2 };
    wait_until("the client is gone", || metrics_of(&relay) == expected);

    assert_each_metric_is_documented(relay.get("/metrics").body());
}

/// Checks that each metric has its `HELP` and `TYPE` lines, and is named in the manual.
fn assert_each_metric_is_documented(metrics: &str) {
    for line in metrics.lines().filter(|line| !line.starts_with('#')) {
        if let Some((name, _value)) = line.split_once(' ') {
            assert_mentions(metrics, &[&format!("# HELP {name} "), &format!("# TYPE {name} ")]);
            assert_mentions(include_str!("../../../docs/relay.md"), &[&format!("`{name}`")]);
        }
    }
}

fn a_signal_stops_a_relay_cleanly(database: &Database) {
    let log = Log::random();
    for (seq, signal) in [(1, Signal::TERM), (2, Signal::INT)] {
        let mut relay = Relay::start_on(database, &[]);
        assert_eq!(relay.get("/healthz").status(), 200);
        let mut client = relay.connect_and_open(&log);
        assert_eq!(client.append(&log, seq, b"entry"), seq);
        // Read all the entries, so that the next message on the socket is the one that closes it.
        for _ in 0..seq {
            client.next_entry();
        }

        let status = relay.process.stop(signal);

        assert_eq!(status.code(), Some(0));
        assert_eq!(relay.process.stderr(), "");
        assert!(client.socket.read().unwrap().is_close());
        let write_ahead_log = format!("{}-wal", database.location());
        assert!(!Path::new(&write_ahead_log).exists(), "a copy of the SQLite file alone would miss writes");
    }
}

fn replicas_fill_a_relay_that_was_restored_from_a_backup(database: &Database) {
    let relay = Relay::start_on(database, &[]);
    let alice = Replica::init(&relay.url());
    alice.run_confirmed(&["create", "before the backup"]);
    database.back_up();
    alice.run_confirmed(&["create", "since the backup"]);
    drop(relay);

    database.restore();
    let relay = Relay::start_on(database, &[]);
    let bob = alice.add_replica(&relay.url());
    bob.run_confirmed(&["create", "since the restore"]);
    assert_eq!(bob.titles(), ["before the backup", "since the restore"]);

    // Even a query makes Alice send what the relay has lost.
    alice.braid(&["list"]).env("BRAID_SYNC_URL", relay.url()).assert().success();
    assert_eq!(bob.titles(), ["before the backup", "since the backup", "since the restore"]);
}
