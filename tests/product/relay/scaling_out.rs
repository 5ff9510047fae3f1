//! Two relays on one PostgreSQL database serve one skein, and no failure loses a confirmed write.

use std::process::Stdio;
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;

use rustix::process::Signal;
use serde_json::json;

use super::rig::{Cluster, Log, Port, Process, Relay, Replica, eventually};
use super::storage::assert_one_order;

/// Both start at once, so they race to make the tables.
fn two_relays(cluster: &Cluster, ports: &[Port; 2]) -> [Relay; 2] {
    thread::scope(|scope| {
        ports.each_ref().map(|port| scope.spawn(|| relay_at(port, cluster))).map(|relay| relay.join().unwrap())
    })
}

fn relay_at(port: &Port, cluster: &Cluster) -> Relay {
    Relay::spawn(&mut Relay::command(&port.address().to_string(), &cluster.url()))
}

fn setting() -> (Cluster, [Port; 2], [Relay; 2]) {
    let (cluster, ports) = (Cluster::new(), [Port::reserve(), Port::reserve()]);
    let relays = two_relays(&cluster, &ports);
    (cluster, ports, relays)
}

#[test]
#[ignore = "needs PostgreSQL"]
fn clients_of_two_relays_see_one_order() {
    let (_cluster, _ports, [one, two]) = setting();
    assert_eq!(one.connect().hello["relay"], two.connect().hello["relay"]);
    assert_one_order(&[&one, &two]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_relay_that_lost_its_database_says_so_and_recovers() {
    let ((mut cluster, _ports, [one, two]), log) = (setting(), Log::random());
    let mut client = one.open(&log);
    client.append(&log, 1, b"acknowledged");
    cluster.crash();
    client.is_ended_with("unavailable");
    assert_eq!(one.get("/healthz").0, 503);
    let mut client = two.connect();
    client.send(&client.opening(&log), b"");
    client.is_ended_with("unavailable");

    cluster.start();
    eventually("both are healthy", || [&one, &two].iter().all(|relay| relay.get("/healthz").0 == 200));
    let mut reader = two.open(&log);
    assert_eq!(reader.entry().body, b"acknowledged");
    assert_eq!(one.open(&log).append(&log, 2, b"later"), 2);
    assert_eq!(reader.entry().body, b"later");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_running_replica_hears_of_a_write_through_the_other_relay() {
    let (mut cluster, _ports, [one, two]) = setting();
    let alice = Replica::init(&one.url());
    alice.confirmed(&["create", "first"]);
    let bob = alice.join(&two.url());
    assert_eq!(bob.titles(), ["first"]);

    // A command would fetch the write for itself, so the listener's store is read instead.
    let mut hears = |listener: &Replica, relay: &Relay, writer: &Replica| {
        let store = rusqlite::Connection::open(listener.project.database()).unwrap();
        let count = || store.query_row("SELECT count(*) FROM records", (), |row| row.get::<_, i64>(0)).unwrap();
        let mut server = Process::spawn(listener.braid(&["mcp"]).stdin(Stdio::piped()));
        let params =
            json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}});
        server.type_line(json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params}));
        server.await_ready(|server| !server.stdout().is_empty() && relay.metric("connections") > 0);
        for restarts in [false, false, true] {
            if restarts {
                cluster.crash();
                cluster.start();
            }
            let before = count();
            writer.ok(&["create", "news"]);
            eventually("the writer has synced", || writer.braid(&["sync"]).output().unwrap().status.success());
            eventually("the listener has the write", || count() > before);
        }
    };
    hears(&bob, &two, &alice);
    hears(&alice, &one, &bob);
    assert_eq!(alice.ok(&["export"]), bob.ok(&["export"]));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn killing_either_relay_or_the_database_loses_no_confirmed_write() {
    let (mut cluster, ports, mut relays) = setting();
    let alice = Replica::init(&relays[0].url());
    alice.confirmed(&["create", "first"]);
    let bob = alice.join(&relays[1].url());
    bob.ok(&["sync"]);
    let keys = super::rig::Keys::of(&alice.doc_id());

    let (confirmed, done) = ([Mutex::new(Vec::new()), Mutex::new(Vec::new())], AtomicBool::new(false));
    let write = |replica: &Replica, at: usize| {
        for title in (0..).map(|n| format!("{at}-{n}")).take_while(|_| !done.load(Relaxed)) {
            match replica.braid(&["create", &title, "--require-sync"]).output().unwrap() {
                outcome if outcome.status.success() => confirmed[at].lock().unwrap().push(title),
                outcome => assert_eq!(outcome.status.code(), Some(4), "{outcome:?}"),
            }
        }
    };
    let goes_on = |at: usize| {
        let before = confirmed[at].lock().unwrap().len();
        eventually("more writes are confirmed", || confirmed[at].lock().unwrap().len() >= before + 2);
    };
    thread::scope(|scope| {
        let _stop = SetOnDrop(&done);
        scope.spawn(|| write(&alice, 0));
        scope.spawn(|| write(&bob, 1));
        for at in [0, 1] {
            goes_on(at);
            relays[at].process.stop(Signal::KILL);
            goes_on(1 - at);
            relays[at] = relay_at(&ports[at], &cluster);
            goes_on(at);
        }
        // Replicas would mend a log that lost its end, so the end is looked for by its chain.
        let last = relays[0].connect().read(&keys.log).pop().unwrap();
        cluster.crash();
        cluster.start();
        _ = [0, 1].map(goes_on);
        let opened = relays[1].connect().open_after(&keys.log, last["seq"].as_i64().unwrap(), &last["chain"]);
        opened.has(json!({"agrees": true}));
    });

    let carol = alice.join(&relays[1].url());
    let titles = carol.titles();
    for title in confirmed.into_iter().flat_map(|titles| titles.into_inner().unwrap()) {
        assert_eq!(titles.iter().filter(|held| **held == title).count(), 1, "{title}");
    }
    let exports = [&alice, &bob, &alice, &carol].map(|replica| replica.ok(&["export"]));
    assert!(exports[1..].iter().all(|export| *export == exports[1]));
}

/// Stops the writers even if the test fails.
struct SetOnDrop<'a>(&'a AtomicBool);

impl Drop for SetOnDrop<'_> {
    fn drop(&mut self) {
        self.0.store(true, Relaxed);
    }
}
