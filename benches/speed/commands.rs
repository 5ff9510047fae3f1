//! The time and memory of single commands, each as a whole process.
//!
//! Most are compared with a *bare process*, which does the same job on a plain SQLite table. A *scan* is a command
//! whose work grows with the skein.

use std::process::Command;

use crate::bare::Baseline;
use crate::data::{Issues, SEARCH_WORD};
use crate::measure::{Job, SMALL_RUNS, medians, peak_megabytes};
use crate::report::Report;
use crate::skein::{Skein, words};

/// How many times each command that reads the whole skein is timed.
const SCAN_RUNS: usize = 31;

/// A command, and the bare process that does the same work.
struct Comparison {
    /// The command's name in the report.
    name: &'static str,
    /// Gives the command's arguments for a skein and the number of a run.
    arguments: fn(&Skein, usize) -> String,
    baseline: Baseline,
}

impl Comparison {
    fn command(&self, skein: &Skein, run: usize) -> Command {
        let arguments = (self.arguments)(skein, run);
        skein.braid(&words(&arguments))
    }

    /// The jobs that time braid and then the bare process.
    fn jobs<'a>(&'a self, skein: &'a Skein) -> [Job<'a>; 2] {
        [Box::new(|run| self.command(skein, run)), Box::new(|run| skein.bare_process(self.baseline, run))]
    }
}

/// The commands whose work grows with the skein.
const SCANS: [Comparison; 3] = [
    Comparison { name: "ready --json", arguments: |_, _| "ready --json".into(), baseline: Baseline::Ready },
    Comparison {
        name: "search --json",
        arguments: |_, _| format!("search {SEARCH_WORD} --json"),
        baseline: Baseline::Search,
    },
    Comparison { name: "export", arguments: |_, _| "export".into(), baseline: Baseline::Export },
];

/// The commands that must take the same time on a skein of any size.
const SMALL_COMMANDS: [Comparison; 5] = [
    Comparison {
        name: "show",
        arguments: |skein, run| format!("show {}", skein.ready_id(run)),
        baseline: Baseline::Show,
    },
    Comparison {
        name: "ready --limit 50",
        arguments: |_, _| "ready --limit 50".into(),
        baseline: Baseline::First50Ready,
    },
    Comparison {
        name: "create",
        arguments: |_, run| format!("create {} -d some-words -l area-1", Issues::new_title(run)),
        baseline: Baseline::Insert,
    },
    Comparison { name: "claim", arguments: |_, _| "claim".into(), baseline: Baseline::Insert },
    Comparison {
        name: "close",
        arguments: |skein, run| format!("close --force {}", skein.ready_id(run)),
        baseline: Baseline::Insert,
    },
];

const MAX_SCAN_RATIO: f64 = 2.0;
const MAX_SCAN_MEGABYTES: f64 = 300.0;

/// A small command may take this many times as long as its bare process.
const MAX_SMALL_RATIO: f64 = 3.0;
/// A small command may take this many times as long as it does on the smallest skein.
const MAX_GROWTH: f64 = 1.5;
const MAX_SMALL_MEGABYTES: f64 = 40.0;

/// An agent's query may take this many times as long as a plain listing.
pub const MAX_AGENT_QUERY_RATIO: f64 = 3.0;
/// That listing.
pub const LISTING: &str = "ready --limit 50";

/// Times each scan against a bare process, which reads the same records from plain SQLite, and measures its memory.
pub fn measure_scans(report: &mut Report, skeins: &[Skein]) {
    for skein in skeins {
        for scan in &SCANS {
            skein.assert_same_records(scan.command(skein, 0), scan.baseline);

            let [time, bare_time] = medians(SCAN_RUNS, &scan.jobs(skein)).try_into().unwrap();
            report.ratio(scan.name, skein.size, time, "bare scan", bare_time, MAX_SCAN_RATIO);
            report.memory(scan.name, skein.size, peak_megabytes(scan.command(skein, 0)), MAX_SCAN_MEGABYTES);
        }
    }
}

/// Compares each small command with a bare process, and with the same command on the first skein, which is taken to be
/// the smallest. Also measures its memory.
pub fn measure_small_commands(report: &mut Report, skeins: &[Skein]) {
    for comparison in &SMALL_COMMANDS {
        // Every size runs in every round, so that drift in the machine's speed cancels out.
        let jobs: Vec<_> = skeins.iter().flat_map(|skein| comparison.jobs(skein)).collect();
        let times = medians(SMALL_RUNS, &jobs);

        // `times` has two items for each skein: braid's time, and then the bare process's.
        let (times_by_skein, _) = times.as_chunks::<2>();
        let [time_on_smallest, _] = times_by_skein[0];
        for (skein, &[time, bare_time]) in skeins.iter().zip(times_by_skein) {
            report.ratio(comparison.name, skein.size, time, "bare process", bare_time, MAX_SMALL_RATIO);
            if skein.size != skeins[0].size {
                report.ratio(comparison.name, skein.size, time, "the smallest skein", time_on_smallest, MAX_GROWTH);
            }

            // This run has a new number, so that `close` has a strand that is still open.
            let megabytes = peak_megabytes(comparison.command(skein, SMALL_RUNS));
            report.memory(comparison.name, skein.size, megabytes, MAX_SMALL_MEGABYTES);
        }
    }
}

/// Times the queries that an agent uses to find its next strand. Each is compared with a plain listing.
pub fn measure_agent_queries(report: &mut Report, skeins: &[Skein]) {
    const CLAIMABLE: &str = "ready --claimable --limit 50";

    for skein in skeins {
        let jobs: [Job<'_>; 4] = [
            Box::new(|_| skein.braid(&words(LISTING))),
            Box::new(|_| skein.braid(&words("prime"))),
            Box::new(|run| skein.braid(&words(&format!("why {}", skein.blocked_id(run))))),
            Box::new(|_| skein.braid(&words(CLAIMABLE))),
        ];
        let [listing, prime, why, claimable] = medians(SMALL_RUNS, &jobs).try_into().unwrap();

        for (name, time) in [("prime", prime), ("why", why), (CLAIMABLE, claimable)] {
            report.ratio(name, skein.size, time, LISTING, listing, MAX_AGENT_QUERY_RATIO);
        }
    }
}
