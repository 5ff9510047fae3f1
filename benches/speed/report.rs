//! Prints each figure beside its target, as a row of a Markdown table.

use std::collections::HashMap;
use std::time::Duration;

/// How many times as long bulk work may take on ten times the data.
pub const MAX_GROWTH: f64 = 12.0;

/// The table that is being printed. In each method, `work` names the row and `size` is the number of strands.
pub struct Report {
    missed_targets: usize,
    /// The time of each piece of bulk work so far, by its name and size.
    bulk_times: HashMap<(&'static str, usize), Duration>,
}

impl Report {
    /// Prints the table's header.
    pub fn start() -> Self {
        println!("| Work | Strands | Measured | Against | Result | Target |");
        println!("|---|---:|---:|---|---:|---|");
        Self { missed_targets: 0, bulk_times: HashMap::new() }
    }

    /// Reports a time that may be at most `max_ratio` times that of a baseline.
    pub fn ratio(
        &mut self,
        work: &str,
        size: usize,
        time: Duration,
        baseline: &str,
        baseline_time: Duration,
        max_ratio: f64,
    ) {
        let ratio = time.div_duration_f64(baseline_time);
        let mark = self.check_target(ratio, max_ratio);
        println!(
            "| `{work}` | {size} | {time:.1?} | {baseline}, {baseline_time:.1?} | {ratio:.2}× | {max_ratio}×{mark} |"
        );
    }

    /// Reports a number per second that must be at least `min_ratio` times that of a baseline.
    pub fn rate(&mut self, work: &str, size: usize, rate: f64, baseline: &str, baseline_rate: f64, min_ratio: f64) {
        let ratio = rate / baseline_rate;
        let mark = self.check_target(min_ratio, ratio);
        println!(
            "| `{work}` | {size} | {rate:.1}/s | {baseline}, {baseline_rate:.1}/s | {ratio:.2}× | {min_ratio}× or more{mark} |"
        );
    }

    /// Reports a number of round trips that was worked out from times, and so is not quite a whole number.
    pub fn round_trips(&mut self, work: &str, size: usize, count: f64, max_count: f64) {
        let mark = self.check_target(count.round(), max_count);
        println!("| `{work}` | {size} | round trips | | {count:.2} | {max_count}{mark} |");
    }

    /// Compares bulk work with the same work on a tenth of the data, if that was measured before.
    pub fn growth(&mut self, work: &'static str, size: usize, time: Duration) {
        if let Some(&time_on_a_tenth) = self.bulk_times.get(&(work, size / 10)) {
            self.ratio(work, size, time, "a tenth of the data", time_on_a_tenth, MAX_GROWTH);
        }
        self.bulk_times.insert((work, size), time);
    }

    /// Reports a peak of memory that may be at most `max_megabytes`.
    pub fn memory(&mut self, work: &str, size: usize, megabytes: f64, max_megabytes: f64) {
        let mark = self.check_target(megabytes, max_megabytes);
        println!("| `{work}` | {size} | peak memory | | {megabytes:.0} MB | {max_megabytes} MB{mark} |");
    }

    /// Prints how many targets were missed.
    pub fn finish(self) {
        println!("\n{} targets missed", self.missed_targets);
    }

    /// Counts a miss if `result` is above `limit`. Returns the mark to print after the target.
    fn check_target(&mut self, result: f64, limit: f64) -> &'static str {
        if result > limit {
            self.missed_targets += 1;
            return " MISSED";
        }
        ""
    }
}
