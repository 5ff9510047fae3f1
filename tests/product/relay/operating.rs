//! What `docs/relay.md` tells an operator: starting, watching, stopping and restoring a relay.

use std::fs;
use std::path::Path;

use rustix::process::Signal;
use serde_json::json;

use super::rig::{Database, Log, Relay, Replica, eventually};
use crate::support::{Project, assert_mentions};

on_both_databases! {
    a_signal_stops_a_relay_cleanly,
    replicas_fill_a_relay_that_was_restored_from_a_backup,
}

#[test]
fn the_database_is_the_flag_then_the_variable_then_in_the_data_folder() {
    let project = Project::empty();
    let relay = || project.braid(&["relay", "--listen", "127.0.0.1:0"]);
    let made = || ["flag.db", "variable.db", "data/relay.db"].map(|file| project.folder().join(file).exists());
    let data = ("BRAID_DATA_DIR", project.folder().join("data"));
    let variables = [data.clone(), ("BRAID_RELAY_DATABASE", "variable.db".into())];

    Relay::spawn(relay().envs(variables.clone()).args(["--database", "flag.db"]));
    assert_eq!(made(), [true, false, false]);
    Relay::spawn(relay().envs(variables));
    assert_eq!(made(), [true, true, false]);
    Relay::spawn(relay().envs([data]));
    assert_eq!(made(), [true, true, true]);
}

#[test]
fn a_relay_that_cannot_start_says_why() {
    let (database, other) = (Database::sqlite(), Database::sqlite());
    let (relay, log) = (Relay::start(&database.location(), &[]), Log::random());
    let refusal = |listen, database: &str| Relay::refusal(&mut Relay::command(listen, database));

    assert_mentions(&refusal("127.0.0.1:0", &database.location()), &["another relay", "PostgreSQL"]);
    assert_mentions(&refusal(&relay.address, &other.location()), &["cannot listen", &relay.address]);
    let text = "This file is not a database.\n".repeat(100);
    fs::write(other.location(), &text).unwrap();
    assert_mentions(&refusal("127.0.0.1:0", &other.location()), &[&other.location()]);
    assert_eq!(fs::read_to_string(other.location()).unwrap(), text);

    // The relay stands in for a server that is not PostgreSQL.
    let error = refusal("127.0.0.1:0", &format!("postgres://braid:hunter2@{}/braid", relay.address));
    assert!(error.contains("database") && !error.contains("hunter2"), "{error}");
    relay.open(&log).append(&log, 1, b"unharmed");
}

#[test]
fn the_metrics_count_clients_appends_and_refusals() {
    let database = Database::sqlite();
    let (relay, log) = (Relay::start(&database.location(), &[]), Log::random());
    let metrics =
        || ["connections", "appends_total", "appended_bytes_total", "refusals_total"].map(|m| relay.metric(m));
    assert_eq!((relay.get("/healthz"), metrics()), ((200, "ok\n".into()), [0; 4]));

    let mut client = relay.open(&log);
    client.append(&log, 1, b"12345");
    client.try_append(&log, 1, b"a resend", json!({}));
    client.try_append(&log, 2, b"refused", json!({"head": 0}));
    assert_eq!(metrics(), [1, 1, 5, 1]);
    client.send(&json!({}), b"");
    eventually("the client is gone", || metrics() == [0, 1, 5, 2]);

    let (_, text) = relay.get("/metrics");
    for (name, _) in text.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once(' ')) {
        assert_mentions(&text, &[&format!("# HELP {name} "), &format!("# TYPE {name} ")]);
        assert_mentions(include_str!("../../../docs/relay.md"), &[&format!("`{name}`")]);
    }
}

fn a_signal_stops_a_relay_cleanly(database: &Database) {
    let log = Log::random();
    for (seq, signal) in [(1, Signal::TERM), (2, Signal::INT)] {
        let mut relay = Relay::start(&database.location(), &[]);
        assert_eq!(relay.get("/healthz").0, 200);
        let mut client = relay.open(&log);
        assert_eq!(client.append(&log, seq, b"entry"), seq);
        (0..seq).for_each(|_| _ = client.entry());

        assert_eq!((relay.process.stop(signal).code(), relay.process.stderr()), (Some(0), String::new()));
        assert!(client.socket.read().unwrap().is_close());
        assert!(!Path::new(&format!("{}-wal", database.location())).exists(), "the file alone is not the database");
    }
}

fn replicas_fill_a_relay_that_was_restored_from_a_backup(database: &Database) {
    let relay = Relay::start(&database.location(), &[]);
    let alice = Replica::init(&relay.url());
    alice.confirmed(&["create", "before the backup"]);
    database.back_up();
    alice.confirmed(&["create", "since the backup"]);
    drop(relay);

    database.restore();
    let relay = Relay::start(&database.location(), &[]);
    let bob = alice.join(&relay.url());
    bob.confirmed(&["create", "since the restore"]);
    assert_eq!(bob.titles(), ["before the backup", "since the restore"]);
    assert!(alice.braid(&["list"]).env("BRAID_SYNC_URL", relay.url()).output().unwrap().status.success());
    assert_eq!(bob.titles(), ["before the backup", "since the backup", "since the restore"]);
}
