//! The cost of one strand as it ages: after many edits, after concurrent ones, and after very large ones.

use std::process::Command;
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use crate::measure::{Job, SMALL_RUNS, median, medians, peak_megabytes, stdout_of, time_command};
use crate::relay::Relay;
use crate::report::Report;
use crate::server::Server;
use crate::skein::{NO_RELAY, Skein, words};

const FEW_EDITS: usize = 10;
const MANY_EDITS: usize = 1_000;
const EDITS_BEFORE_HISTORY: usize = 5_000;
const MERGE_ROUNDS: usize = 5;
/// With no pause, the writer would keep the merge from the lock, and make it look slow.
const PAUSE_BETWEEN_WRITES: Duration = Duration::from_millis(5);

const MAX_OLD_STRAND_RATIO: f64 = 2.5;
const MAX_AFTER_MERGE_RATIO: f64 = 1.5;
const MAX_LARGE_MERGE_RATIO: f64 = 15.0;
const MAX_WRITE_DURING_MERGE_RATIO: f64 = 0.5;
const MAX_HISTORY_MEGABYTES: f64 = 100.0;

/// A tool's name and arguments, given a strand's id and the number of the call.
type Call = fn(&str, usize) -> (&'static str, Value);

pub fn measure(report: &mut Report) {
    let relay = Relay::start();
    for (place, relay_url) in [("", NO_RELAY), (", confirmed", &relay.url)] {
        measure_old_strand(report, &format!("edit{place}"), relay_url, retitle);
        measure_old_strand(report, &format!("renewal{place}"), relay_url, renew);
    }
    measure_comment_after_merge(report, &relay);
    measure_large_merge(report, &relay);
    measure_write_during_merge(report, &relay);
    measure_history(report);
}

fn retitle(id: &str, number: usize) -> (&'static str, Value) {
    ("update", json!({"id": id, "title": format!("title {number}")}))
}

fn renew(id: &str, _number: usize) -> (&'static str, Value) {
    ("claim", json!({"id": id, "renew": true}))
}

fn append_note(id: &str, number: usize) -> (&'static str, Value) {
    ("update", json!({"id": id, "append_notes": format!("note {number}")}))
}

/// Makes a strand, claims it, and then makes `count` calls on it. Returns its id.
fn strand_after_calls(skein: &Skein, server: &mut Server, call: Call, count: usize) -> String {
    let id = skein.run("create strand");
    server.call("claim", json!({"id": id}));
    for number in 0..count {
        let (tool, arguments) = call(&id, number);
        server.call(tool, arguments);
    }
    id
}

/// Compares a call on a strand that has had many such calls with the same on one that has had few.
fn measure_old_strand(report: &mut Report, work: &str, relay_url: &str, call: Call) {
    let skein = Skein::empty(relay_url);
    let mut server = Server::start(skein.braid(&words("mcp --extended")));
    let old_id = strand_after_calls(&skein, &mut server, call, MANY_EDITS);

    let mut old_times = Vec::new();
    let mut young_times = Vec::new();
    for run in 0..SMALL_RUNS {
        let young_id = strand_after_calls(&skein, &mut server, call, FEW_EDITS);
        for (id, times) in [(&old_id, &mut old_times), (&young_id, &mut young_times)] {
            let (tool, arguments) = call(id, MANY_EDITS + run);
            times.push(server.call(tool, arguments));
        }
    }
    server.stop();

    let work = format!("{work}, after {MANY_EDITS}");
    report.ratio(&work, 1, median(old_times), "after 10", median(young_times), MAX_OLD_STRAND_RATIO);
}

/// Lines of text that differ from each other, to at least this many bytes.
fn prose(word: &str, bytes: usize) -> String {
    let mut text = String::new();
    while text.len() < bytes {
        text.push_str(&format!("{word} wrote this line of prose at byte {}\n", text.len()));
    }
    text
}

/// Makes a strand with this description, and has two replicas each add `bytes` to it while they are apart. The second
/// uploads its edit. Returns the strand's id, and leaves it to the first to sync.
fn append_on_both(first: &Skein, second: &Skein, description: &str, bytes: usize) -> String {
    let id = first.run_with_input("create strand --description -", description);
    second.run("sync");

    for (replica, author) in [(first, "ann"), (second, "bob")] {
        let longer = format!("{description}{}", prose(author, bytes));
        replica.offline().run_with_input(&format!("update {id} --description -"), &longer);
    }
    second.run("sync");
    id
}

fn measure_comment_after_merge(report: &mut Report, relay: &Relay) {
    let skein = Skein::empty(&relay.url);
    let description = prose("cy", 100_000);
    let merged_id = append_on_both(&skein, &skein.replica(), &description, 1);
    let unmerged_id = skein.run_with_input("create strand --description -", &description);

    let offline = skein.offline();
    let comment_on = |id: &str| -> Job<'_> {
        let arguments = words(&format!("comment {id} hello"));
        let offline = &offline;
        Box::new(move |_| offline.braid(&arguments))
    };
    let [after, before] = medians(SMALL_RUNS, &[comment_on(&merged_id), comment_on(&unmerged_id)]).try_into().unwrap();
    report.ratio("comment on 100 KB, after concurrent edits", 1, after, "before them", before, MAX_AFTER_MERGE_RATIO);
}

fn measure_large_merge(report: &mut Report, relay: &Relay) {
    let time_merge = |bytes: usize| -> Duration {
        let skein = Skein::empty(&relay.url);
        let id = append_on_both(&skein, &skein.replica(), "start\n", bytes);
        let time = time_command(skein.braid(&words("sync")));
        assert!(skein.run(&format!("show {id} --json")).len() > 2 * bytes);
        time
    };
    let rounds = (0..MERGE_ROUNDS).map(|_| (time_merge(500_000), time_merge(50_000)));
    let (large, small) = rounds.unzip();
    report.ratio(
        "merging two appends of 500 KB",
        1,
        median(large),
        "two of 50 KB",
        median(small),
        MAX_LARGE_MERGE_RATIO,
    );
}

/// Compares the slowest write that another process makes during a large merge with the merge itself. If the merge held
/// the store's lock, the two would take about as long.
fn measure_write_during_merge(report: &mut Report, relay: &Relay) {
    let rounds = (0..MERGE_ROUNDS).map(|_| time_slowest_write_and_merge(relay));
    let (writes, merges) = rounds.unzip();
    let work = "the slowest write during that merge";
    report.ratio(work, 1, median(writes), "the merge", median(merges), MAX_WRITE_DURING_MERGE_RATIO);
}

fn time_slowest_write_and_merge(relay: &Relay) -> (Duration, Duration) {
    let skein = Skein::empty(&relay.url);
    append_on_both(&skein, &skein.replica(), "start\n", 500_000);
    let mut writer = Server::start(skein.offline().braid(&words("mcp")));

    let sync = skein.braid(&words("sync"));
    let merge = thread::spawn(move || time_command(sync));
    let mut slowest_write = Duration::ZERO;
    while !merge.is_finished() {
        slowest_write = slowest_write.max(writer.call("create", json!({"title": "meanwhile"})));
        thread::sleep(PAUSE_BETWEEN_WRITES);
    }
    writer.stop();
    (slowest_write, merge.join().unwrap())
}

fn measure_history(report: &mut Report) {
    let skein = Skein::empty(NO_RELAY);
    let latest_page = |id: &str| -> Command { skein.braid(&words(&format!("history {id} --limit 20"))) };

    let mut server = Server::start(skein.braid(&words("mcp --extended")));
    let edited_id = strand_after_calls(&skein, &mut server, append_note, EDITS_BEFORE_HISTORY);
    server.stop();
    report.memory("history, after 5000 edits", 1, peak_megabytes(latest_page(&edited_id)), MAX_HISTORY_MEGABYTES);

    // One-letter lines are the most lines that a text can have with every one of them changed.
    let line_count = (1 << 20) / 2;
    let rewritten_id = skein.run_with_input("create strand --description -", &"a\n".repeat(line_count));
    skein.run_with_input(&format!("update {rewritten_id} --description -"), &"b\n".repeat(line_count));
    assert!(stdout_of(latest_page(&rewritten_id)).len() > 2 * line_count);
    report.memory(
        "history, after a rewrite of 1 MiB",
        1,
        peak_megabytes(latest_page(&rewritten_id)),
        MAX_HISTORY_MEGABYTES,
    );
}
