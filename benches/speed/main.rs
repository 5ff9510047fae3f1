//! Measures each speed target as a ratio within one run, on data that it makes itself.
//!
//! `cargo bench` uses 1,000, 10,000 and 100,000 strands; `cargo bench -- 500 5000` uses those.

mod bare;
mod bulk;
mod data;
mod measure;
mod relay;
mod report;
mod server;
mod sharing;
mod skein;
mod web;

use measure::{Job, medians, peak_megabytes};
use report::Report;
use skein::Skein;

/// A command, the bare process that it is held against, and how to run both.
struct Row {
    name: &'static str,
    ours: fn(&Skein, usize) -> Vec<String>,
    bare: &'static str,
}

fn words(line: &str) -> Vec<String> {
    line.split(' ').map(String::from).collect()
}

const SCANS: [Row; 3] = [
    Row { name: "ready --json", ours: |_, _| words("ready --json"), bare: "ready" },
    Row { name: "search --json", ours: |_, _| words(&format!("search {} --json", data::NEEDLE)), bare: "search" },
    Row { name: "export", ours: |_, _| words("export"), bare: "export" },
];

const SMALL: [Row; 5] = [
    Row { name: "show", ours: |skein, run| words(&format!("show {}", skein.ready_id(run))), bare: "show" },
    Row { name: "ready --limit 50", ours: |_, _| words("ready --limit 50"), bare: "ready-50" },
    Row { name: "create", ours: |_, _| words("create a-new-strand -d some-words -l area-1"), bare: "insert" },
    Row { name: "claim", ours: |_, _| words("claim"), bare: "insert" },
    Row { name: "close", ours: |skein, run| words(&format!("close --force {}", skein.ready_id(run))), bare: "insert" },
];

const SMALL_RUNS: usize = 61;
const SCAN_RUNS: usize = 31;

fn main() {
    let args: Vec<String> = std::env::args().skip(1).collect();
    match args.first().map(String::as_str) {
        Some(bare::FLAG) => bare::run(&args[1..]),
        Some(measure::PEAK_FLAG) => measure::run_for_peak(&args[1..]),
        _ => {
            let sizes: Vec<usize> = args.iter().filter_map(|arg| arg.parse().ok()).collect();
            bench(if sizes.is_empty() { &[1_000, 10_000, 100_000] } else { &sizes });
        }
    }
}

fn bench(sizes: &[usize]) {
    let mut report = Report::start();
    let skeins: Vec<Skein> = sizes.iter().map(|&size| Skein::imported(size)).collect();
    bulk::run(&mut report, &skeins);
    for skein in &skeins {
        for row in &SCANS {
            skein.assert_same_records(&(row.ours)(skein, 0), row.bare);
            let times = medians(SCAN_RUNS, &jobs(row, skein));
            report.ratio(row.name, skein.size, times[0], "bare scan", times[1], 2.0);
            report.memory(row.name, skein.size, peak_megabytes(skein.braid(&(row.ours)(skein, 0))), 300.0);
        }
    }
    for skein in &skeins {
        let served = server::exercise(skein);
        report.ratio("braid_show", skein.size, served.show, "ping", served.ping, 5.0);
        report.memory("braid mcp", skein.size, served.megabytes, 40.0);
    }
    for row in &SMALL {
        // Every size runs in every round, so that drift in the machine's speed cancels out.
        let times = medians(SMALL_RUNS, &Vec::from_iter(skeins.iter().flat_map(|skein| jobs(row, skein))));
        for (skein, pair) in skeins.iter().zip(times.chunks(2)) {
            report.ratio(row.name, skein.size, pair[0], "bare process", pair[1], 3.0);
            if skein.size != sizes[0] {
                report.ratio(row.name, skein.size, pair[0], "the smallest skein", times[0], 1.5);
            }
            report.memory(row.name, skein.size, peak_megabytes(skein.braid(&(row.ours)(skein, SMALL_RUNS))), 40.0);
        }
    }
    for skein in &skeins {
        let lines = ["ready --limit 50", "prime", "why", "ready --claimable --limit 50"];
        let job = |line: &'static str| -> Job<'_> {
            Box::new(move |run| skein.braid(&words(&line.replace("why", &format!("why {}", skein.blocked_id(run))))))
        };
        let times = medians(SMALL_RUNS, &lines.map(job));
        (1..4).for_each(|at| report.ratio(lines[at], skein.size, times[at], lines[0], times[0], 3.0));
    }
    web::board(&mut report, &skeins);
    sharing::call(&mut report);
    relay::measure_load();
    relay::measure_idle_memory();
    report.finish();
}

fn jobs<'a>(row: &'a Row, skein: &'a Skein) -> [Job<'a>; 2] {
    [Box::new(|run| skein.braid(&(row.ours)(skein, run))), Box::new(|run| skein.bare(row.bare, run))]
}
