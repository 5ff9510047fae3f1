//! The index states some of the core's rules again in SQL, for speed. On random skeins, the two must agree.

use std::collections::{BTreeMap, BTreeSet};

use braid_base::error::Result;
use braid_core::rules::claimable::ClaimRule;
use braid_core::rules::deadlock;
use braid_core::rules::edges::can_be_in_cycle;
use braid_core::rules::readiness::Readiness;
use braid_core::rules::relations::{Relations, WorkStates};
use braid_core::{ChangeStamp, ClaimKind, ClaimSlot, Lease, Status, Strand, StrandId};
use braid_tracker::store::{Reader, StrandScope, Writer};
use proptest::prelude::*;
use proptest::sample::select;

use super::model::Model;
use super::replica::{NOW, Replica, records_in};
use crate::generators::{Change, plain_strand, seeded_config, time_at};

/// Enough strands for a family of three generations, with blockers outside it.
const IDS: [&str; 7] = ["a", "b", "c", "d", "e", "f", "g"];

/// The author who asks what is claimable.
const AUTHOR: &str = "bob";

/// One write to a strand. The same strand is often written again, so the running counts go both up and down.
#[derive(Clone, Debug)]
enum Write {
    /// Applies these changes, to a new strand if there is none.
    Edit {
        changes: Vec<Change>,
        issue_type: &'static str,
    },
    /// Claims the strand, if there is one, until this many seconds after 1970 began.
    Claim {
        until: i64,
    },
    Delete,
}

/// The second before the time at which the rules are asked, that second itself, and the one after.
const SECONDS_AROUND_NOW: [i64; 3] = [99, 100, 101];

/// A change of the fields that the rules look at.
fn any_relevant_change() -> impl Strategy<Value = Change> {
    let status = select(&["open", "in_progress", "blocked", "deferred", "closed", "closed", "odd"][..]);
    let edge_type = select(&["blocks", "conditional-blocks", "waits-for", "related"][..]);
    prop_oneof![
        4 => status.prop_map(Change::Status),
        1 => select(&SECONDS_AROUND_NOW[..]).prop_map(Change::Defer),
        1 => "(bob|cy)?".prop_map(Change::Assign),
        3 => (select(&IDS[..]), edge_type).prop_map(|(target, edge_type)| Change::ToggleEdge(target, edge_type)),
        3 => select(&IDS[..]).prop_map(|parent| Change::ToggleEdge(parent, "parent-child")),
    ]
}

/// An edit, a claim whose lease ends about now, or a delete.
fn any_write() -> impl Strategy<Value = Write> {
    // The rules treat two types specially: an epic has a progress count, and a deferred molecule, which is a type from
    // beads, does not hold back its children.
    let issue_type = select(&["task", "epic", "molecule"][..]);
    let edit = (prop::collection::vec(any_relevant_change(), 0..4), issue_type);
    prop_oneof![
        10 => edit.prop_map(|(changes, issue_type)| Write::Edit { changes, issue_type }),
        2 => select(&SECONDS_AROUND_NOW[..]).prop_map(|until| Write::Claim { until }),
        1 => Just(Write::Delete),
    ]
}

/// Makes one write. `serial` is different for each write, and is used as the change's random number and claim token.
fn apply(writer: &mut Writer<'_>, id: &str, write: &Write, serial: u64) -> Result<()> {
    let stamp = ChangeStamp { author: "ann", agent: None, time: &time_at(7), random: serial };
    match (write, writer.strand(id)?) {
        (Write::Edit { changes, issue_type }, before) => {
            let mut strand = before.unwrap_or_else(|| plain_strand(id));
            strand.issue_type = issue_type.parse().unwrap();
            for change in changes {
                strand = change.applied_to(strand);
            }
            writer.put(&strand, &strand.to_json(), &stamp)?;
        }
        (Write::Claim { until }, Some(_)) => {
            let lease =
                Lease { holder: "cy".into(), agent: None, until: Some(time_at(*until)), how: ClaimKind::Claimed };
            writer.add_claim_record(id, &format!("token-{serial}"), &lease, ClaimSlot::Provisional, &stamp)?;
        }
        (Write::Delete, Some(_)) => {
            writer.delete(id, &stamp)?;
        }
        (_, None) => {}
    }
    Ok(())
}

/// The strands that a scan of this scope finds, sorted by id. It also checks that counting them gives as many.
fn ids_in(reader: &Reader<'_>, scope: impl Fn() -> StrandScope) -> Vec<StrandId> {
    let mut ids = Vec::new();
    for json in records_in(reader, scope()) {
        let strand: Strand = serde_json::from_str(&json).unwrap();
        ids.push(strand.id);
    }
    assert_eq!(reader.count_strands(&scope().into()).unwrap(), ids.len());
    ids.sort();
    ids
}

fn check_readiness(reader: &Reader<'_>, model: &Model) {
    assert_eq!(ids_in(reader, || StrandScope::Ready(NOW)), model.ids_that_are(Readiness::Ready));
    assert_eq!(ids_in(reader, || StrandScope::Blocked(NOW)), model.ids_that_are(Readiness::Blocked));
}

/// Checks each strand's blockers, and the index's count of strands for each status, blocked and unblocked.
fn check_blockers_and_totals(reader: &Reader<'_>, model: &Model) {
    let mut expected_totals = BTreeMap::new();
    for (id, strand) in &model.strands {
        let blockers = model.blockers(strand);
        assert_eq!(reader.blockers(id).unwrap(), blockers);
        *expected_totals.entry((strand.status.to_string(), !blockers.is_empty())).or_default() += 1;
    }

    let mut totals = BTreeMap::new();
    for total in reader.status_totals().unwrap() {
        totals.insert((total.status.to_string(), total.is_blocked), total.count);
    }
    assert_eq!(totals, expected_totals);
}

/// Checks `Reader::freed_by` for each unclosed strand: it must give the strands that closing this one would make ready.
fn check_what_closing_frees(reader: &Reader<'_>, model: &Model) {
    let ready_now = model.ids_that_are(Readiness::Ready);
    for (id, strand) in &model.strands {
        if strand.is_closed() {
            continue;
        }
        let mut after_closing = model.clone();
        after_closing.strands.insert(id.clone(), Strand { status: Status::CLOSED, ..strand.clone() });

        let mut freed = after_closing.ids_that_are(Readiness::Ready);
        freed.retain(|other| !ready_now.contains(other));
        assert_eq!(reader.freed_by(id, NOW).unwrap(), freed);
    }
}

/// Checks each strand's open children, and each open epic's count of them.
fn check_open_children(reader: &Reader<'_>, model: &Model) {
    for id in model.strands.keys() {
        let Ok(children) = model.open_children(id);
        assert_eq!(reader.open_children(id).unwrap(), children);
        assert_eq!(reader.first_open_children(id, model.strands.len()).unwrap(), children);
    }
    for epic in reader.progress_of_open_epics().unwrap() {
        let Ok(children) = model.open_children(&epic.id);
        assert_eq!((epic.all_children - epic.closed_children) as usize, children.len());
    }
}

/// Checks what stops `AUTHOR` from claiming each strand, and the listing of the claimable ones.
///
/// A `ClaimRule` caches what it learns about ancestors. The listing uses one rule for all strands, while the expected
/// answers each come from a new rule, so this also checks that cache.
fn check_claimability(reader: &Reader<'_>, model: &Model) {
    let mut claimable = Vec::new();
    for (id, strand) in &model.strands {
        let Ok(obstacles) = ClaimRule::new(model.clone(), AUTHOR, NOW).obstacles(strand);
        assert_eq!(reader.claim_rule(AUTHOR, NOW).obstacles(strand).unwrap(), obstacles);
        if obstacles.is_empty() {
            claimable.push(id.clone());
        }
    }
    assert_eq!(ids_in(reader, || StrandScope::Claimable(NOW, AUTHOR.to_owned())), claimable);
}

/// Checks that `Reader::ordering_edges` gives exactly the edges that could be part of a cycle.
fn check_cycle_edges(reader: &Reader<'_>, model: &Model) {
    let mut expected = BTreeSet::new();
    for (id, strand) in &model.strands {
        for edge in strand.dependencies.values() {
            if can_be_in_cycle(&edge.r#type) && model.strands.contains_key(&edge.depends_on_id) {
                expected.insert((id.clone(), edge.depends_on_id.clone()));
            }
        }
    }

    let mut edges = BTreeSet::new();
    for (source, target) in reader.ordering_edges().unwrap() {
        edges.insert((reader.id_of_number(source).unwrap(), reader.id_of_number(target).unwrap()));
    }
    assert_eq!(edges, expected);
}

/// Checks the store's two searches for deadlocks, which are strands that wait for each other. One starts from a given
/// strand, and the other covers the whole skein. Each takes a shortcut, which must not make it miss a deadlock.
fn check_deadlocks(reader: &Reader<'_>, model: &Model) {
    let mut deadlocked = BTreeSet::new();
    for id in model.strands.keys() {
        let Ok(deadlock) = deadlock::through_strand(model, id);
        assert_eq!(reader.deadlock_through(id).unwrap(), deadlock);
        deadlocked.extend(deadlock.unwrap_or_default());
    }

    let deadlocks = reader.deadlocks().unwrap();
    assert_eq!(deadlocks.is_empty(), deadlocked.is_empty());
    for deadlock in deadlocks {
        assert!(deadlock.iter().any(|id| deadlocked.contains(id)), "{deadlock:?} is no deadlock");
    }
}

proptest! {
    #![proptest_config(seeded_config(128))]

    #[test]
    fn the_index_agrees_with_the_rules(writes in prop::collection::vec((select(&IDS[..]), any_write()), 6..24)) {
        let replica = Replica::new();
        let written = replica.store().write(|writer| {
            for ((id, write), serial) in writes.iter().zip(1..) {
                apply(writer, id, write, serial)?;
            }
            Ok(())
        });
        written.unwrap();

        replica.read(|reader| {
            let model = Model::of(reader);
            check_readiness(reader, &model);
            check_blockers_and_totals(reader, &model);
            check_what_closing_frees(reader, &model);
            check_open_children(reader, &model);
            check_claimability(reader, &model);
            check_cycle_edges(reader, &model);
            check_deadlocks(reader, &model);
        });
    }
}
