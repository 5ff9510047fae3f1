//! Sixteen agents with one name drain a queue: each strand is handed out once, and only when its blockers are closed.

use std::collections::BTreeSet;
use std::thread;
use std::time::Instant;

use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::relay::rig::{Database, PATIENCE, Relay, Replica};

const CONTENDERS: usize = 16;
const STRANDS: usize = 500;

/// Four strands in five wait for two earlier ones.
fn blockers(n: usize) -> Vec<usize> {
    if n < 20 || n.is_multiple_of(5) { Vec::new() } else { vec![n - 19, n / 3] }
}

/// Later strands come first in the queue, so a claim that overlooked a blocker would soon take one too early.
fn strand(n: usize) -> Value {
    let edge = |to| json!({"depends_on_id": format!("s{to}"), "type": "blocks"});
    let edges: Vec<_> = blockers(n).into_iter().map(edge).collect();
    json!({"id": format!("s{n}"), "title": "Work", "priority": 4 - n * 5 / STRANDS, "dependencies": edges})
}

fn fill(replica: &Replica) {
    replica.project.write_jsonl("queue.jsonl", (0..STRANDS).map(strand));
    replica.ok(&["import", "queue.jsonl"]);
    let blocked = (0..STRANDS).filter(|&n| !blockers(n).is_empty()).count();
    assert_eq!(replica.json(&["blocked"]).as_array().unwrap().len(), blocked);
}

/// The JSON of a command that may find nothing, and exit 3.
fn attempt(replica: &Replica, args: &[&str]) -> Value {
    let output = replica.braid(args).arg("--json").output().unwrap();
    assert!(matches!(output.status.code(), Some(0 | 3)), "{args:?}: {output:?}");
    serde_json::from_slice(&output.stdout).unwrap()
}

/// Every claim and close must report `sync`.
fn drain(replicas: &[Replica], sync: &str) {
    let (claimed, closing) = (Mutex::new(BTreeSet::new()), Mutex::new(BTreeSet::new()));
    let last_claim = Mutex::new(Instant::now());
    let contend = |replica: &Replica| {
        while claimed.lock().len() < STRANDS {
            let claim = attempt(replica, &["claim"]);
            let Some(id) = claim["strand"]["id"].as_str() else {
                assert!(last_claim.lock().elapsed() < PATIENCE, "the queue is stuck");
                attempt(replica, &["wait", "--timeout", "1"]);
                continue;
            };
            let n: usize = id[1..].parse().unwrap();
            assert!(blockers(n).iter().all(|blocker| closing.lock().contains(blocker)), "{id} was still blocked");
            assert!(claimed.lock().insert(n), "{id} was claimed twice");
            assert_eq!(claim["sync"], sync, "{claim}");
            *last_claim.lock() = Instant::now();

            // This stands for the work, during which the strand's dependents must not be handed out.
            assert_eq!(replica.json(&["show", id])["status"], "in_progress");
            closing.lock().insert(n);
            let closed = replica.json(&["close", id]);
            assert_eq!((&closed["sync"], closed.get("warnings")), (&json!(sync), None), "{id}");
        }
    };
    thread::scope(|scope| {
        for replica in replicas.iter().cycle().take(CONTENDERS) {
            scope.spawn(|| contend(replica));
        }
    });

    let export = replicas[0].ok(&["export"]);
    assert_eq!(export.matches(r#""status":"closed""#).count(), STRANDS);
    assert!(replicas.iter().all(|replica| replica.ok(&["export"]) == export), "the replicas differ");
}

#[test]
fn one_store_hands_out_each_strand_once() {
    let replica = Replica::with(&[]);
    replica.ok(&["init"]);
    fill(&replica);
    drain(&[replica], "offline");
}

#[test]
fn four_replicas_hand_out_each_strand_once() {
    let database = Database::sqlite();
    let relay = Relay::start(&database.location(), &[]);
    let first = Replica::init(&relay.url());
    fill(&first);
    let [second, third, fourth] = [(); 3].map(|()| first.join(&relay.url()));
    drain(&[first, second, third, fourth], "confirmed");
}
