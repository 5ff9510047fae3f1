//! Five replicas and a relay, all real but for the sockets, under seeded schedules of writes and faults.
//!
//! Whenever a write is confirmed, a replica that knows only the relay must have it. At the end, with
//! the faults over, all exports are the same and hold every write.
//! `BRAID_SCHEDULES=10000 cargo test --test product simulation` runs more than the usual number.

mod network;

use std::collections::BTreeSet;
use std::fs;

use braid_core::{ChangeStamp, Comment, Header};
use braid_tracker::store::Store;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

use crate::generators::{Change, IDS, plain_strand, time_at};
use network::{Network, Node};

const REPLICAS: usize = 5;
const STEPS: usize = 120;
/// The one strand that is ever deleted, and so the one that carries no marks.
const DOOMED: &str = "doomed";

struct Schedule {
    random: StdRng,
    network: Network,
    nodes: Vec<Node>,
    /// Reads from the relay alone, and is replaced whenever that loses its log.
    witness: Node,
    /// A text that each write leaves, which no later write removes.
    marks: Vec<String>,
    /// The node, revision and mark of each write that has not been confirmed.
    unconfirmed: Vec<(usize, i64, String)>,
    seen: BTreeSet<&'static str>,
}

#[test]
fn replicas_agree_and_lose_no_write_whatever_goes_wrong() {
    let schedules = std::env::var("BRAID_SCHEDULES").map_or(200, |count| count.parse().unwrap());
    let seen: BTreeSet<_> = (0..schedules).into_par_iter().flat_map_iter(run).collect();
    let all = ["confirmed", "copied", "crashed", "cut", "lost", "repeated", "restored", "shared", "spanned", "wiped"];
    assert_eq!(Vec::from_iter(seen), all);
}

/// Returns what came to pass.
fn run(seed: u64) -> BTreeSet<&'static str> {
    let mut network = Network::new();
    let header = Header { name: "test".into(), id_prefix: "br".parse().unwrap(), created_at: time_at(0) };
    let nodes = (0..REPLICAS).map(|at| network.new_node((at == 0).then_some(&header))).collect();
    let witness = network.new_node(None);
    let random = StdRng::seed_from_u64(seed);
    let mut schedule =
        Schedule { random, network, nodes, witness, marks: vec![], unconfirmed: vec![], seen: BTreeSet::new() };
    for _ in 0..STEPS {
        schedule.step();
        schedule.check_confirmations(seed);
    }
    schedule.heal_and_compare(seed);
    schedule.seen
}

impl Schedule {
    fn step(&mut self) {
        let at = self.random.random_range(0..self.nodes.len());
        let (node, network, count) = (&mut self.nodes[at], &mut self.network, self.random.random_range(1..8));
        let mut note = |event, happened: bool| self.seen.extend(happened.then_some(event));
        match self.random.random_range(0..100) {
            0..22 => self.write(at),
            22..46 => network.deliver_up(node, count),
            46..70 => node.deliver_down(count),
            70..80 => network.settle(node),
            80..85 => network.connect(node),
            85..88 => note("cut", node.cut()),
            88..90 => note("lost", node.lose(count % 2 == 0)),
            90..92 => note("repeated", node.repeat(count % 2 == 0)),
            92..94 => {
                *node = network.open_node(node.folder.clone());
                note("crashed", true);
            }
            94 => {
                let (copy, folder) = (network.new_folder(), node.folder.clone());
                fs::create_dir(&copy).unwrap();
                for name in ["skein.db", "skein.db-wal"].into_iter().filter(|name| folder.join(name).exists()) {
                    fs::copy(folder.join(name), copy.join(name)).unwrap();
                }
                self.nodes.push(network.open_node(copy));
                note("copied", true);
            }
            95 => {
                let second_process = network.open_node(node.folder.clone());
                self.nodes.push(second_process);
                note("shared", true);
            }
            event => {
                self.nodes.iter_mut().chain([&mut self.witness]).for_each(|node| _ = node.cut());
                match event {
                    96 | 97 => network.back_up(),
                    98 => note("restored", network.restore()),
                    _ => note("wiped", network.wipe()),
                }
                self.witness = network.new_node(None);
            }
        }
    }

    /// One transaction, on one to three strands.
    fn write(&mut self, at: usize) {
        let (mark, now) = (format!("mark-{}.", self.marks.len()), time_at(self.marks.len() as i64));
        let is_long = self.random.random_ratio(1, 8);
        let filler: String = (0..if is_long { 3000 } else { 0 }).map(|_| self.random.random_range('a'..='z')).collect();
        let (random, mut store) =
            (&mut self.random, Store::open(&self.nodes[at].folder).unwrap().without_waiting_for_disk().unwrap());
        let revision = store.write(|store| {
            for nth in 0..random.random_range(1..=3) {
                let id = if nth > 0 && random.random_ratio(1, 4) { DOOMED } else { IDS.choose(random).unwrap() };
                let stamp = ChangeStamp { author: "ann", time: &now, random: random.random() };
                let strand = store.strand(id)?;
                if id == DOOMED && strand.is_some() && random.random_bool(0.5) {
                    store.delete(id, &stamp)?;
                    continue;
                }
                let mut strand = strand.unwrap_or_else(|| plain_strand(id));
                if nth == 0 {
                    let text = format!("{mark}{filler}");
                    let comment = Comment { id: mark.clone(), author: "ann".into(), created_at: now.clone(), text };
                    strand.comments.insert(mark.clone(), comment);
                }
                let word = format!("w{}", random.random_range(0..9));
                let changes = [
                    Change::Title(word.clone()),
                    Change::Append(word.clone()),
                    Change::Prose(0, word.clone()),
                    Change::ToggleLabel(word),
                    Change::Status("closed"),
                    Change::Status("open"),
                    Change::ToggleEdge("a", "blocks"),
                ];
                let strand = changes.choose(random).unwrap().applied_to(strand);
                store.put(&strand, &strand.to_json(), &stamp)?;
            }
            store.resulting_revision()
        });
        self.nodes[at].deliver_down(0);
        self.seen.extend(is_long.then_some("spanned"));
        self.unconfirmed.push((at, revision.unwrap(), mark.clone()));
        self.marks.push(mark);
    }

    fn check_confirmations(&mut self, seed: u64) {
        let is_confirmed =
            |(at, revision, _): &mut (usize, i64, String)| self.nodes[*at].standing.is_confirmed(*revision);
        for (_, _, mark) in self.unconfirmed.extract_if(.., is_confirmed).collect::<Vec<_>>() {
            self.network.settle(&mut self.witness);
            assert!(self.witness.export().contains(&mark), "seed {seed}: {mark} was confirmed, but is not in the log");
            self.seen.insert("confirmed");
        }
    }

    fn heal_and_compare(&mut self, seed: u64) {
        self.nodes.iter_mut().for_each(|node| _ = node.cut());
        for _round in ["send", "fetch"] {
            self.nodes.iter_mut().for_each(|node| self.network.settle(node));
        }
        self.check_confirmations(seed);
        assert_eq!(self.unconfirmed, [], "seed {seed}");
        let mut newcomer = self.network.new_node(None);
        self.network.settle(&mut newcomer);
        let export = newcomer.export();
        for node in self.nodes.iter().chain([&newcomer]) {
            assert_eq!(node.export(), export, "seed {seed}");
            let state = node.replica.store.read(|store| {
                Ok((
                    store.is_fetched()?,
                    store.count_documents_with_pending_updates()?,
                    store.oldest_unconfirmed_revision()?,
                ))
            });
            assert_eq!(state.unwrap(), (true, 0, None), "seed {seed}");
        }
        for mark in &self.marks {
            assert_eq!(export.matches(&format!(r#""text":"{mark}"#)).count(), 1, "seed {seed}: {mark}");
        }
    }
}
