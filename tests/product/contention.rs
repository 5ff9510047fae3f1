//! Agents that compete for strands: each strand is handed out once, and only when its blockers are closed.

use std::collections::BTreeSet;
use std::process::Output;
use std::thread;
use std::time::Instant;

use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::support::{BRAID, Relay, Replica, TIMEOUT, assert_mentions};

/// How many agents work at once. They all have the same author name.
const AGENTS: usize = 16;
const STRANDS: usize = 500;

/// The exit code of a `claim` or `wait` that found no strand.
const EXIT_NOTHING_FOUND: i32 = 3;

#[test]
fn one_store_hands_out_each_strand_once() {
    let replica = Replica::with_variables(&[]);
    replica.run(&["init"]);
    import_queue(&replica);

    drain_queue(&[replica], "offline");
}

#[test]
fn four_replicas_hand_out_each_strand_once() {
    let relay = Relay::start();
    let mut replicas = vec![Replica::init(&relay.url())];
    import_queue(&replicas[0]);
    while replicas.len() < 4 {
        replicas.push(replicas[0].add_replica(&relay.url()));
    }

    drain_queue(&replicas, "confirmed");
}

#[test]
#[ignore = "needs faketime"]
fn a_replica_with_a_fast_clock_cannot_take_a_live_lease() {
    let relay = Relay::start();
    let alice = Replica::init(&relay.url());
    alice.run_confirmed(&["create", "Rake"]);
    let bob = alice.add_replica(&relay.url());
    alice.run_confirmed(&["claim", "--lease", "30m"]);

    let claim = run_an_hour_fast(&bob, "claim");
    let doctor = run_an_hour_fast(&bob, "doctor");

    assert_eq!(claim.status.code(), Some(EXIT_NOTHING_FOUND));
    assert_mentions(str::from_utf8(&doctor.stdout).unwrap(), &["PROBLEM  clock", "ahead of the relay's"]);
}

/// Runs `braid SUBCOMMAND` with a wall clock that is an hour ahead.
fn run_an_hour_fast(replica: &Replica, subcommand: &str) -> Output {
    let mut command = replica.project.program("faketime");
    command.args(["--exclude-monotonic", "-f", "+1h", BRAID, subcommand]);
    command.output().unwrap()
}

/// The numbers of the strands that block this one. About four strands in five wait for two earlier ones.
fn blockers_of(number: usize) -> Vec<usize> {
    if number < 20 || number.is_multiple_of(5) {
        return Vec::new();
    }
    // One blocker is recent, and the other is about a third of the way from the start.
    vec![number - 19, number / 3]
}

/// The record of the strand `sNUMBER`.
fn record_of(number: usize) -> Value {
    let mut edges = Vec::new();
    for blocker in blockers_of(number) {
        edges.push(json!({"depends_on_id": format!("s{blocker}"), "type": "blocks"}));
    }
    // Later strands are more urgent, so a claim that overlooked a blocker would soon take one too early.
    let priority = 4 - number * 5 / STRANDS;
    json!({"id": format!("s{number}"), "title": "Work", "priority": priority, "dependencies": edges})
}

/// Imports all the strands, and checks that the expected number of them are blocked.
fn import_queue(replica: &Replica) {
    replica.project.write_jsonl("queue.jsonl", (0..STRANDS).map(record_of));
    replica.run(&["import", "queue.jsonl"]);

    let expected_blocked = (0..STRANDS).filter(|&number| !blockers_of(number).is_empty()).count();
    assert_eq!(replica.run_json(&["blocked"]).as_array().unwrap().len(), expected_blocked);
}

/// What the agents have done so far, by strand number.
struct Progress {
    claimed: BTreeSet<usize>,
    /// A strand is added just before its `close` runs, since another agent may see the close before that command ends.
    closing: BTreeSet<usize>,
    last_claim_at: Instant,
}

impl Progress {
    /// Records a claim, and checks that it was allowed.
    fn record_claim(&mut self, number: usize) {
        for blocker in blockers_of(number) {
            assert!(self.closing.contains(&blocker), "s{number} was still blocked");
        }
        let is_first_claim = self.claimed.insert(number);
        assert!(is_first_claim, "s{number} was claimed twice");
        self.last_claim_at = Instant::now();
    }
}

/// Has agents, spread over `replicas`, claim and close every strand. Each claim and close must report `expected_sync`.
fn drain_queue(replicas: &[Replica], expected_sync: &str) {
    let progress =
        Mutex::new(Progress { claimed: BTreeSet::new(), closing: BTreeSet::new(), last_claim_at: Instant::now() });
    thread::scope(|scope| {
        for replica in replicas.iter().cycle().take(AGENTS) {
            scope.spawn(|| run_agent(replica, &progress, expected_sync));
        }
    });

    let export = replicas[0].run(&["export"]);
    assert_eq!(export.matches(r#""status":"closed""#).count(), STRANDS);
    for replica in replicas {
        assert!(replica.run(&["export"]) == export, "the replicas differ");
    }
}

/// Claims and closes strands until every one has been claimed by some agent.
fn run_agent(replica: &Replica, progress: &Mutex<Progress>, expected_sync: &str) {
    while progress.lock().claimed.len() < STRANDS {
        let claim = run_json_or_find_nothing(replica, &["claim"]);
        let Some(id) = claim["strand"]["id"].as_str() else {
            assert!(progress.lock().last_claim_at.elapsed() < TIMEOUT, "the queue is stuck");
            run_json_or_find_nothing(replica, &["wait", "--timeout", "1"]);
            continue;
        };
        let number: usize = id.strip_prefix('s').unwrap().parse().unwrap();
        progress.lock().record_claim(number);
        assert_eq!(claim["sync"], expected_sync, "{claim}");

        // This stands for the work, during which the strand's dependents must not be handed out.
        assert_eq!(replica.run_json(&["show", id])["status"], "in_progress");

        progress.lock().closing.insert(number);
        let close = replica.run_json(&["close", id]);
        assert_eq!(close["sync"], expected_sync, "{id}");
        assert_eq!(close.get("warnings"), None, "{id}");
    }
}

/// Runs `braid ARGS --json`, which must succeed or find no strand, and parses its stdout.
fn run_json_or_find_nothing(replica: &Replica, args: &[&str]) -> Value {
    let output = replica.braid(args).arg("--json").output().unwrap();
    assert!(matches!(output.status.code(), Some(0 | EXIT_NOTHING_FOUND)), "{args:?}: {output:?}");
    serde_json::from_slice(&output.stdout).unwrap()
}
