//! Replicas that exchange updates in any order end up the same, and at each step every index agrees with its records.

use std::collections::BTreeMap;

use braid_core::Strand;
use braid_tracker::store::{IndexHealth, Reader, StrandScope};
use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::replica::{NOW, Replica, Update, records_in};
use crate::generators::{Change, IDS, any_change, seeded_config};

const REPLICA_COUNT: usize = 3;

/// Something that one replica does.
#[derive(Clone, Debug)]
enum Step {
    Change {
        id: &'static str,
        change: Change,
        random: u64,
    },
    Delete {
        id: &'static str,
        random: u64,
    },
    /// The replica merges some of the updates made so far. They may come early, late or for a second time.
    Receive(Vec<Index>),
}

fn any_step() -> impl Strategy<Value = Step> {
    let change = (select(&IDS[..]), any_change(), any::<u64>());
    let delete = (select(&IDS[..]), any::<u64>());
    prop_oneof![
        9 => change.prop_map(|(id, change, random)| Step::Change { id, change, random }),
        1 => delete.prop_map(|(id, random)| Step::Delete { id, random }),
        5 => prop::collection::vec(any::<Index>(), 1..8).prop_map(Step::Receive),
    ]
}

/// Has a replica take a step. `log` has every update that any replica has made.
fn take_step(replica: &Replica, step: Step, log: &mut Vec<Update>) {
    match step {
        Step::Change { id, change, random } => log.push(replica.change(id, &change, random)),
        Step::Delete { id, random } => log.extend(replica.delete(id, random)),
        Step::Receive(_) if log.is_empty() => {}
        Step::Receive(picks) => replica.merge(picks.iter().map(|pick| pick.get(log))),
    }
}

/// Returns the replica's export, after checking that its listings and counts agree with that export.
fn checked_export(replica: &Replica) -> Vec<String> {
    replica.read(|reader| {
        let export = records_in(reader, StrandScope::AllById);
        check_index(reader, &export);
        export
    })
}

/// Checks the index's listings and counts. The expected ones are worked out from `export` as the spec describes,
/// without calling braid's own rules.
fn check_index(reader: &Reader<'_>, export: &[String]) {
    let mut strands: Vec<Strand> = export.iter().map(|json| serde_json::from_str(json).unwrap()).collect();
    // This is the order of the ready and blocked listings.
    strands.sort_by_key(|strand| (strand.priority, strand.created_at.instant(), strand.id.clone()));

    let mut ready = Vec::new();
    let mut blocked = Vec::new();
    let mut by_status = BTreeMap::new();
    for strand in &strands {
        *by_status.entry(strand.status.to_string()).or_default() += 1;
        if !is_awake(strand) {
            continue;
        }
        if has_blocker(strand, &strands) {
            blocked.push(strand.to_json());
        } else {
            ready.push(strand.to_json());
        }
    }

    assert_eq!(records_in(reader, StrandScope::Ready(NOW)), ready);
    assert_eq!(records_in(reader, StrandScope::Blocked(NOW)), blocked);
    let counts = reader.counts(NOW).unwrap();
    assert_eq!(counts.total, strands.len());
    assert_eq!(counts.ready, ready.len());
    assert_eq!(counts.by_status, by_status);
}

/// Whether the strand is open, in progress, or past the end of its deferral: READY-2 in `spec/rules.md`.
fn is_awake(strand: &Strand) -> bool {
    match &*strand.status {
        "open" | "in_progress" => true,
        "deferred" => strand.defer_until.as_ref().is_some_and(|until| until.instant() <= NOW),
        _ => false,
    }
}

/// Whether a blocking edge leads from the strand to one that exists and is not closed: READY-1 in `spec/rules.md`.
fn has_blocker(strand: &Strand, all_strands: &[Strand]) -> bool {
    strand.dependencies.values().any(|edge| {
        let is_blocking_type = matches!(&*edge.r#type, "blocks" | "conditional-blocks" | "waits-for");
        let target = all_strands.iter().find(|other| other.id == edge.depends_on_id);
        is_blocking_type && target.is_some_and(|target| &*target.status != "closed")
    })
}

proptest! {
    #![proptest_config(seeded_config(24))]

    #[test]
    fn replicas_converge(steps in prop::collection::vec((0..REPLICA_COUNT, any_step()), 20..60)) {
        let replicas: Vec<_> = (0..REPLICA_COUNT).map(|_| Replica::new()).collect();
        let mut log = Vec::new();
        for (replica_index, step) in steps {
            let replica = &replicas[replica_index];
            take_step(replica, step, &mut log);
            // This call is made only for its check of the index.
            checked_export(replica);
        }

        let newcomer = Replica::new();
        newcomer.merge(&log);
        for replica in &replicas {
            replica.merge(log.iter().rev());
            prop_assert_eq!(checked_export(replica), checked_export(&newcomer));
            // The log and the words were added to step by step, and must be what the documents give at the end.
            prop_assert_eq!(replica.store().check_index().unwrap(), IndexHealth::Correct);
        }
    }

    #[test]
    fn an_update_that_comes_early_waits_in_the_store(
        changes in prop::array::uniform6(any_change()),
        order_of_arrival in Just(Vec::from_iter(0..6_usize)).prop_shuffle(),
        randoms: [u64; 6],
    ) {
        let sender = Replica::new();
        let mut updates = Vec::new();
        for (change, random) in changes.iter().zip(randoms) {
            updates.push(sender.change("a", change, random));
        }

        let receiver = Replica::new();
        for index in order_of_arrival {
            receiver.merge([&updates[index]]);
        }
        prop_assert_eq!(checked_export(&receiver), checked_export(&sender));
    }
}
