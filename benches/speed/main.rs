//! Measures each speed target of `docs/performance.md` as a ratio within one run, on data that it makes itself.
//!
//! `cargo bench --bench speed` uses skeins of 1,000, 10,000 and 100,000 strands. Add `-- 500 5000` for other sizes.
//!
//! - [`data`] makes the strands, and a [`Skein`] holds them on disk.
//! - [`bare`] has the baselines, [`measure`] times processes, and a [`Report`] prints the figures.
//! - Each other module measures one group of targets.

mod bare;
mod bulk;
mod commands;
mod data;
mod measure;
mod relay;
mod report;
mod server;
mod sharing;
mod skein;
mod web;

use report::Report;
use skein::Skein;

const DEFAULT_SIZES: [usize; 3] = [1_000, 10_000, 100_000];

/// Runs the benchmarks. They start this same executable again, with a flag, to act as a baseline or to measure the
/// peak memory of a command.
fn main() {
    let args: Vec<String> = std::env::args().skip(1).collect();
    match args.first().map(String::as_str) {
        Some(bare::FLAG) => bare::run(&args[1..]),
        Some(measure::PEAK_MEMORY_FLAG) => measure::run_and_print_peak_memory(&args[1..]),
        _ => measure_everything(&sizes_in(&args)),
    }
}

/// The skein sizes that the command line asks for. Cargo adds flags of its own, which are ignored.
fn sizes_in(args: &[String]) -> Vec<usize> {
    let sizes: Vec<usize> = args.iter().filter_map(|arg| arg.parse().ok()).collect();
    if sizes.is_empty() { DEFAULT_SIZES.to_vec() } else { sizes }
}

fn measure_everything(sizes: &[usize]) {
    let mut report = Report::start();
    let skeins: Vec<Skein> = sizes.iter().map(|&size| Skein::with_strands(size)).collect();

    // These two need each skein exactly as it was imported, so they come before anything that writes to it.
    bulk::measure(&mut report, &skeins);
    commands::measure_scans(&mut report, &skeins);

    server::measure(&mut report, &skeins);
    commands::measure_small_commands(&mut report, &skeins);
    commands::measure_agent_queries(&mut report, &skeins);
    web::measure_board(&mut report, &skeins);
    sharing::measure_call(&mut report);
    relay::measure_load();
    relay::measure_idle_memory();
    report.finish();
}
