//! Two relays on one PostgreSQL database serve one skein, and no failure loses a confirmed write.

use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use parking_lot::Mutex;
use rustix::process::Signal;
use serde_json::json;

use super::concurrency::assert_all_clients_see_one_order;
use crate::support::{Log, Postgres, Process, Relay, Replica, ReservedPort, SkeinKeys, mcp, wait_until};

/// Two relays and the database that they share.
struct Deployment {
    relays: [Relay; 2],
    ports: [ReservedPort; 2],
    postgres: Postgres,
}

impl Deployment {
    fn start() -> Self {
        let postgres = Postgres::new();
        let url = postgres.url();
        let ports = [ReservedPort::new(), ReservedPort::new()];

        // Both start at once, so that they race to make the tables.
        let relays = thread::scope(|scope| {
            let first = scope.spawn(|| Relay::start_at(&ports[0], &url));
            let second = scope.spawn(|| Relay::start_at(&ports[1], &url));
            [first.join().unwrap(), second.join().unwrap()]
        });
        Self { relays, ports, postgres }
    }

    fn restart_relay(&mut self, index: usize) {
        self.relays[index] = Relay::start_at(&self.ports[index], &self.postgres.url());
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn clients_of_two_relays_see_one_order() {
    let deployment = Deployment::start();
    let [first, second] = &deployment.relays;

    assert_eq!(first.connect().hello["relay"], second.connect().hello["relay"]);
    assert_all_clients_see_one_order(&[first, second]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_relay_that_lost_its_database_says_so_and_recovers() {
    let mut deployment = Deployment::start();
    let [first, second] = &deployment.relays;
    let log = Log::random();
    let mut old_client = first.connect_and_open(&log);
    old_client.append(&log, 1, b"acknowledged");

    deployment.postgres.crash();
    old_client.assert_disconnected_with("unavailable");
    assert_eq!(first.get("/healthz").status(), 503);
    let mut new_client = second.connect();
    new_client.send(&new_client.open_request(&log), b"");
    new_client.assert_disconnected_with("unavailable");

    deployment.postgres.start();
    let is_healthy = |relay: &Relay| relay.get("/healthz").status() == 200;
    wait_until("both are healthy", || is_healthy(first) && is_healthy(second));
    let mut reader = second.connect_and_open(&log);
    assert_eq!(reader.next_entry().body, b"acknowledged");
    assert_eq!(first.connect_and_open(&log).append(&log, 2, b"later"), 2);
    assert_eq!(reader.next_entry().body, b"later");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_running_replica_receives_a_write_through_the_other_relay() {
    let mut deployment = Deployment::start();
    let [alices_relay, bobs_relay] = &deployment.relays;
    let alice = Replica::init(&alices_relay.url());
    alice.run_confirmed(&["create", "first"]);
    let bob = alice.add_replica(&bobs_relay.url());
    assert_eq!(bob.titles(), ["first"]);

    for (writer, listener, listeners_relay) in [(&alice, &bob, bobs_relay), (&bob, &alice, alices_relay)] {
        // A command would fetch the write for itself, so the listener's store is read directly.
        let listeners_store = listener.project.open_store();
        let _server = start_mcp_server(listener, listeners_relay);

        assert_a_write_arrives(writer, &listeners_store);
        assert_a_write_arrives(writer, &listeners_store);
        deployment.postgres.crash_and_restart();
        assert_a_write_arrives(writer, &listeners_store);
    }

    assert_eq!(alice.run(&["export"]), bob.run(&["export"]));
}

/// Starts `braid mcp` on a replica, and waits until it is connected to its relay.
fn start_mcp_server(replica: &Replica, relay: &Relay) -> Process {
    let mut server = Process::spawn(replica.braid(&["mcp"]).stdin(Stdio::piped()));
    server.write_line(mcp::request(1, "initialize", &mcp::initialize_params()));
    server.wait_until("it is connected", |server| !server.stdout().is_empty() && relay.metric("connections") > 0);
    server
}

/// Has `writer` create a strand, and waits until another replica's store has one more.
fn assert_a_write_arrives(writer: &Replica, store: &rusqlite::Connection) {
    let count_strands = || store.query_row("SELECT count(*) FROM records", (), |row| row.get::<_, i64>(0)).unwrap();
    let count_before = count_strands();

    writer.run(&["create", "news"]);

    wait_until("the writer has synced", || writer.braid(&["sync"]).output().unwrap().status.success());
    wait_until("the listener has the write", || count_strands() > count_before);
}

/// A replica that creates strands one after another, and remembers which of them the relay confirmed.
struct BusyWriter<'a> {
    name: &'static str,
    replica: &'a Replica,
    confirmed_titles: Mutex<Vec<String>>,
}

impl<'a> BusyWriter<'a> {
    fn new(name: &'static str, replica: &'a Replica) -> Self {
        Self { name, replica, confirmed_titles: Mutex::default() }
    }

    fn write_until(&self, should_stop: &AtomicBool) {
        const EXIT_NOT_CONFIRMED: i32 = 4;
        let mut number = 0;
        while !should_stop.load(Ordering::Relaxed) {
            let title = format!("{}-{number}", self.name);
            let output = self.replica.braid(&["create", &title, "--require-sync"]).output().unwrap();
            if output.status.success() {
                self.confirmed_titles.lock().push(title);
            } else {
                assert_eq!(output.status.code(), Some(EXIT_NOT_CONFIRMED), "{output:?}");
            }
            number += 1;
        }
    }

    /// Waits for two more confirmed writes, so that at least one of them began after this call.
    fn wait_for_progress(&self) {
        let count_before = self.confirmed_titles.lock().len();
        wait_until("more writes are confirmed", || self.confirmed_titles.lock().len() >= count_before + 2);
    }
}

/// Sets a flag when it is dropped, so that the writers stop even if the test fails.
struct SetOnDrop<'a>(&'a AtomicBool);

impl Drop for SetOnDrop<'_> {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn killing_either_relay_or_the_database_loses_no_confirmed_write() {
    let mut deployment = Deployment::start();
    let alice = Replica::init(&deployment.relays[0].url());
    alice.run_confirmed(&["create", "first"]);
    let bob = alice.add_replica(&deployment.relays[1].url());
    bob.run(&["sync"]);
    let log = SkeinKeys::derive(&alice.doc_id()).log;
    let writers = [BusyWriter::new("alice", &alice), BusyWriter::new("bob", &bob)];

    let should_stop = AtomicBool::new(false);
    thread::scope(|scope| {
        let _stop_writers = SetOnDrop(&should_stop);
        for writer in &writers {
            scope.spawn(|| writer.write_until(&should_stop));
        }
        kill_each_relay_in_turn(&mut deployment, &writers);
        crash_the_database(&mut deployment, &writers, &log);
    });

    let carol = alice.add_replica(&deployment.relays[1].url());
    let titles = carol.titles();
    for writer in writers {
        for confirmed in writer.confirmed_titles.into_inner() {
            let copies = titles.iter().filter(|title| **title == confirmed).count();
            assert_eq!(copies, 1, "{confirmed}");
        }
    }

    // Alice's first export sends what she has left, and Bob's sends his.
    alice.run(&["export"]);
    let export = bob.run(&["export"]);
    assert!(alice.run(&["export"]) == export);
    assert!(carol.run(&["export"]) == export);
}

/// Kills and restarts each relay in turn. Checks that the other relay's writer goes on meanwhile, and that the killed
/// relay's writer goes on after the restart.
/// `writers[n]` uses the relay with index `n`.
fn kill_each_relay_in_turn(deployment: &mut Deployment, writers: &[BusyWriter<'_>; 2]) {
    for (killed, survivor) in [(0, 1), (1, 0)] {
        writers[killed].wait_for_progress();
        deployment.relays[killed].process.stop(Signal::KILL);
        writers[survivor].wait_for_progress();
        deployment.restart_relay(killed);
        writers[killed].wait_for_progress();
    }
}

/// Checks that both writers go on after the database crashes, and that the log has lost nothing from its end.
fn crash_the_database(deployment: &mut Deployment, writers: &[BusyWriter<'_>; 2], log: &Log) {
    let last_entry = deployment.relays[0].read_log(log).pop().unwrap();

    deployment.postgres.crash_and_restart();

    for writer in writers {
        writer.wait_for_progress();
    }
    // Replicas would resend what the log had lost, so only the chain hash can show such a loss.
    let last_seq = last_entry["seq"].as_i64().unwrap();
    let opened = deployment.relays[1].connect().open_after(log, last_seq, &last_entry["chain"]);
    opened.assert_has(json!({"agrees": true}));
}
