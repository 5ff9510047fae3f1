//! Real stores that exchange updates in any order end up the same, and each
//! one's index always says what a plain recount of its records says.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use braid_core::{ChangeStamp, Header, Instant, Strand};
use braid_tracker::store::{Reader, Store, StrandScope};
use proptest::prelude::*;
use proptest::sample::Index;
use tempfile::TempDir;

use crate::generators::{Change, IDS, any_change, plain_strand, seeded_config, time_at};

const REPLICAS: usize = 3;
const NOW: Instant = Instant::from_secs(100);

type Update = (&'static str, Vec<u8>);

/// It opens its store anew for each step, as a command does.
struct Replica(TempDir);

impl Replica {
    fn new() -> Self {
        let replica = Self(TempDir::new().unwrap());
        let header = Header { name: "test".into(), id_prefix: "br".parse().unwrap(), created_at: time_at(0) };
        Store::create(&replica.0.path().join("store"), Some(&header)).unwrap();
        replica
    }

    fn store(&self) -> Store {
        Store::open(&self.0.path().join("store")).unwrap()
    }

    /// Changes a strand, bringing it into being if need be; with no change, deletes it.
    fn write(&self, id: &'static str, change: Option<&Change>, random: u64) -> Option<Update> {
        let stamp = ChangeStamp { author: "ann", time: &time_at(7), random };
        let update = self.store().write(|store| match (store.strand(id)?, change) {
            (None, None) => Ok(None),
            (Some(_), None) => store.delete(id, &stamp).map(Some),
            (before, Some(change)) => {
                let strand = change.applied_to(before.unwrap_or_else(|| plain_strand(id)));
                store.put(&strand, &strand.to_json(), &stamp).map(Some)
            }
        });
        Some((id, update.unwrap()?))
    }

    fn merge<'a>(&self, updates: impl IntoIterator<Item = &'a Update>) {
        let items = updates.into_iter().map(|(id, update)| Ok((id.to_string(), update.clone())));
        self.store().write(|store| store.merge_batch(items)).unwrap().unwrap();
    }

    /// The export, once the index has been checked against it.
    fn export(&self) -> Vec<String> {
        let checked = self.store().read(|store| {
            let export = scan(store, StrandScope::AllById);
            check_index(store, &export);
            Ok(export)
        });
        checked.unwrap()
    }
}

fn scan(store: &Reader<'_>, scope: StrandScope) -> Vec<String> {
    let mut records = Vec::new();
    let keep = |_: &[u8], json: &str| {
        records.push(json.to_owned());
        Ok(ControlFlow::Continue(()))
    };
    store.scan_records(&scope.into(), &[], keep).unwrap();
    records
}

/// Works readiness out from the spec's words, with none of the product's code.
fn check_index(store: &Reader<'_>, export: &[String]) {
    let mut strands: Vec<Strand> = export.iter().map(|json| serde_json::from_str(json).unwrap()).collect();
    strands.sort_by_key(|strand| (strand.priority, strand.created_at.instant(), strand.id.clone()));
    let is_awake = |strand: &&Strand| match &*strand.status {
        "deferred" => strand.defer_until.as_ref().is_some_and(|until| until.instant() <= NOW),
        status => ["open", "in_progress"].contains(&status),
    };
    let is_blocked = |strand: &&Strand| {
        let mut blocking = strand.dependencies.values().filter(|edge| ["blocks", "waits-for"].contains(&&*edge.r#type));
        blocking.any(|edge| strands.iter().any(|other| other.id == edge.depends_on_id && &*other.status != "closed"))
    };
    let (blocked, ready): (Vec<_>, Vec<_>) = strands.iter().filter(is_awake).partition(is_blocked);
    assert_eq!(scan(store, StrandScope::Ready(NOW)), Vec::from_iter(ready.iter().map(|strand| strand.to_json())));
    assert_eq!(scan(store, StrandScope::Blocked(NOW)), Vec::from_iter(blocked.iter().map(|strand| strand.to_json())));

    let mut by_status = BTreeMap::new();
    strands.iter().for_each(|strand| *by_status.entry(strand.status.to_string()).or_default() += 1);
    let counts = store.counts(NOW).unwrap();
    assert_eq!((counts.total, counts.ready, counts.by_status), (strands.len(), ready.len(), by_status));
}

#[derive(Clone, Debug)]
enum Step {
    Write(&'static str, Option<Change>, u64),
    /// Any updates made so far: early, late, or again.
    Receive(Vec<Index>),
}

fn step() -> impl Strategy<Value = Step> {
    let write = (prop::sample::select(&IDS[..]), prop::option::weighted(0.9, any_change()), any::<u64>());
    prop_oneof![
        2 => write.prop_map(|(id, change, random)| Step::Write(id, change, random)),
        1 => prop::collection::vec(any::<Index>(), 1..8).prop_map(Step::Receive),
    ]
}

proptest! {
    #![proptest_config(seeded_config(24))]

    #[test]
    fn replicas_converge(steps in prop::collection::vec((0..REPLICAS, step()), 20..60)) {
        let replicas = [(); REPLICAS].map(|()| Replica::new());
        let mut log = Vec::new();
        for (at, step) in steps {
            match step {
                Step::Write(id, change, random) => log.extend(replicas[at].write(id, change.as_ref(), random)),
                Step::Receive(_) if log.is_empty() => {}
                Step::Receive(picks) => replicas[at].merge(picks.iter().map(|pick| pick.get(&log))),
            }
            replicas[at].export();
        }
        let newcomer = Replica::new();
        newcomer.merge(&log);
        for replica in &replicas {
            replica.merge(log.iter().rev());
            prop_assert_eq!(replica.export(), newcomer.export());
        }
    }

    #[test]
    fn an_update_that_comes_early_waits_in_the_store(
        changes in prop::array::uniform6(any_change()),
        order in Just(vec![0, 1, 2, 3, 4, 5]).prop_shuffle(),
        randoms: [u64; 6],
    ) {
        let (writer, reader) = (Replica::new(), Replica::new());
        let write = |(change, random)| writer.write("a", Some(change), random).unwrap();
        let updates: Vec<_> = changes.iter().zip(randoms).map(write).collect();
        order.into_iter().for_each(|at: usize| reader.merge([&updates[at]]));
        prop_assert_eq!(reader.export(), writer.export());
    }
}
