//! Measures each speed target of `docs/performance.md` as a ratio within one run, on data that it makes itself.
//!
//! `cargo bench --bench speed` uses skeins of 1,000, 10,000 and 100,000 strands. Add `-- 500 5000` for other sizes,
//! or the names of some of the [`GROUPS`] to run only those.
//!
//! - [`data`] makes the strands, and a [`Skein`] holds them on disk.
//! - [`bare`] has the baselines, [`measure`] times processes, [`ui`] times pages, and a [`Report`] prints the figures.
//! - Each other module measures one group of targets.

mod ageing;
mod bare;
mod bulk;
mod catching_up;
mod commands;
mod data;
mod delay;
mod fleet;
mod git;
mod load;
mod measure;
mod questions;
mod relay;
mod report;
mod server;
mod sharing;
mod skein;
mod ui;
mod web;

use report::Report;
use skein::Skein;

const DEFAULT_SIZES: [usize; 3] = [1_000, 10_000, 100_000];

/// Measures some of the targets. It is given the sizes of skein, which only some groups need.
type Group = fn(&mut Report, &[usize]);

const GROUPS: [(&str, Group); 9] = [
    ("size", measure_by_size),
    ("commands", measure_commands),
    ("questions", |report, sizes| questions::measure(report, &skeins_of(sizes))),
    ("pages", |report, sizes| web::measure(report, &skeins_of(sizes))),
    ("ageing", |report, _| ageing::measure(report)),
    ("catching-up", |report, _| catching_up::measure(report)),
    ("fleet", |report, _| fleet::measure(report)),
    ("git", |report, _| git::measure(report)),
    ("relay", |_, _| {
        load::print_table();
        relay::measure_idle_memory();
    }),
];

/// Runs the benchmarks. They start this same executable again, with a flag, to act as a baseline or to measure the
/// peak memory of a command.
fn main() {
    let args: Vec<String> = std::env::args().skip(1).collect();
    match args.first().map(String::as_str) {
        Some(bare::FLAG) => bare::run(&args[1..]),
        Some(measure::PEAK_MEMORY_FLAG) => measure::run_and_print_peak_memory(&args[1..]),
        _ => measure_groups(&args),
    }
}

/// The skein sizes that the command line asks for. Cargo adds flags of its own, which are ignored.
fn sizes_in(args: &[String]) -> Vec<usize> {
    let sizes: Vec<usize> = args.iter().filter_map(|arg| arg.parse().ok()).collect();
    if sizes.is_empty() { DEFAULT_SIZES.to_vec() } else { sizes }
}

/// Runs the groups that the command line names, or all of them if it names none.
fn measure_groups(args: &[String]) {
    let is_named = |name: &str| args.iter().any(|arg| arg == name);
    let runs_all = !GROUPS.iter().any(|(name, _)| is_named(name));

    let mut report = Report::start();
    for (name, measure) in GROUPS {
        if runs_all || is_named(name) {
            measure(&mut report, &sizes_in(args));
        }
    }
    report.finish();
}

fn skeins_of(sizes: &[usize]) -> Vec<Skein> {
    sizes.iter().map(|&size| Skein::with_strands(size)).collect()
}

fn measure_by_size(report: &mut Report, sizes: &[usize]) {
    let skeins = skeins_of(sizes);

    // This needs each skein exactly as it was imported, so it comes before anything that writes to it.
    bulk::measure(report, &skeins);

    server::measure(report, &skeins);
    sharing::measure_call(report);
}

fn measure_commands(report: &mut Report, sizes: &[usize]) {
    let skeins = skeins_of(sizes);

    // The scans need each skein exactly as it was imported.
    commands::measure_scans(report, &skeins);
    commands::measure_small_commands(report, &skeins);
    commands::measure_agent_queries(report, &skeins);
}
