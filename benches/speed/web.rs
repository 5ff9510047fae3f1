//! How long the web pages take: the board as a skein grows, graphs of each shape, and one page beside another.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde_json::{Value, json};

use crate::measure::{median, medians_in_turn};
use crate::report::Report;
use crate::skein::{NO_RELAY, Skein};
use crate::ui::Ui;

const BOARD_RUNS: usize = 201;
const GRAPH_RUNS: usize = 31;

/// The board may take this many times as long as it does on the smallest skein.
const MAX_GROWTH: f64 = 2.0;
/// A graph may take this many times as long as a chain of as many strands.
const MAX_AGAINST_A_CHAIN: f64 = 20.0;
/// The board may take this many times as long while a slow page is being made.
const MAX_SLOWDOWN: f64 = 2.0;

/// Half a page of the graph, a whole one, and many.
const GRAPH_SIZES: [usize; 3] = [60, 120, 1_000];

/// The shape of a graph: given a strand's number, the numbers of the strands that it waits for.
type Shape = fn(usize) -> Vec<usize>;

const CHAIN: Shape = |n| n.checked_sub(1).into_iter().collect();
const SHAPES: [(&str, Shape); 5] = [
    ("the one before and the first", |n| (0..n).filter(|&other| other == 0 || other + 1 == n).collect()),
    ("the first", |n| (0..n).take(1).collect()),
    ("the 120 before", |n| (n.saturating_sub(120)..n).collect()),
    ("all of the ten in the layer before", |n| (0..n).filter(|other| other / 10 + 1 == n / 10).collect()),
    ("four far apart", |n| (0..n).filter(|other| [2, 3, 5, 7].map(|part| n / part).contains(other)).collect()),
];

pub fn measure(report: &mut Report, skeins: &[Skein]) {
    let uis: Vec<_> = skeins.iter().map(Ui::start).collect();
    measure_board(report, "the board", skeins, &uis, |_| {});
    measure_board(report, "the board after a write", skeins, &uis, |skein| {
        skein.run(&format!("comment {} x", skein.ready_id(0)));
    });

    if let Some((skein, ui)) = skeins.iter().zip(&uis).next_back() {
        measure_board_beside_graph(report, skein.size, ui);
    }
    for size in GRAPH_SIZES {
        measure_shapes(report, size);
    }
}

fn time_board(ui: &Ui) -> Duration {
    ui.time("/", "class=\"card ")
}

fn time_graph(ui: &Ui) -> Duration {
    ui.time("/graph", "class=\"curve ")
}

/// Compares the time to fetch each skein's board with the time for the first skein, which is taken to be the smallest.
fn measure_board(report: &mut Report, work: &str, skeins: &[Skein], uis: &[Ui], before_each: impl Fn(&Skein)) {
    let skeins_and_uis: Vec<_> = skeins.iter().zip(uis).collect();
    let medians = medians_in_turn(BOARD_RUNS, &skeins_and_uis, |(skein, ui), _run| {
        before_each(skein);
        time_board(ui)
    });

    let time_on_smallest = medians[0];
    for (skein, &time) in skeins.iter().zip(&medians).skip(1) {
        report.ratio(work, skein.size, time, "the smallest skein", time_on_smallest, MAX_GROWTH);
    }
}

/// Times the board while another client asks for the whole graph, the slowest page, again and again.
fn measure_board_beside_graph(report: &mut Report, size: usize, ui: &Ui) {
    let time_boards = || median((0..BOARD_RUNS).map(|_| time_board(ui)).collect());
    let time_alone = time_boards();

    let is_done = AtomicBool::new(false);
    let (time, graph_time) = std::thread::scope(|scope| {
        let other_client = scope.spawn(|| {
            let mut times = vec![time_graph(ui)];
            while !is_done.load(Ordering::Relaxed) {
                times.push(time_graph(ui));
            }
            median(times)
        });
        let time = time_boards();
        is_done.store(true, Ordering::Relaxed);
        (time, other_client.join().unwrap())
    });

    let work = format!("the board, beside a graph that takes {graph_time:.0?}");
    report.ratio(&work, size, time, "alone", time_alone, MAX_SLOWDOWN);
}

fn measure_shapes(report: &mut Report, size: usize) {
    let chain = skein_shaped(CHAIN, size);
    let chain_ui = Ui::start(&chain);
    for (name, shape) in SHAPES {
        let skein = skein_shaped(shape, size);
        let ui = Ui::start(&skein);
        let medians = medians_in_turn(GRAPH_RUNS, &[&ui, &chain_ui], |ui, _run| time_graph(ui));

        let work = format!("a graph where each waits for {name}");
        report.ratio(&work, size, medians[0], "a chain", medians[1], MAX_AGAINST_A_CHAIN);
    }
}

fn skein_shaped(shape: Shape, size: usize) -> Skein {
    let id = |number: usize| format!("br-{number}");
    let edge_to = |number: usize| json!({ "depends_on_id": id(number), "type": "blocks" });
    let lines = (0..size).map(|number| {
        let edges: Vec<Value> = shape(number).into_iter().map(edge_to).collect();
        json!({ "id": id(number), "title": format!("Step {number}"), "dependencies": edges }).to_string()
    });

    let skein = Skein::empty(NO_RELAY);
    skein.run_with_input("import -", &lines.collect::<Vec<_>>().join("\n"));
    skein
}
