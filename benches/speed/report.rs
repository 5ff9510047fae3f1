//! Prints each figure beside its target, as a Markdown table.

use std::collections::HashMap;
use std::time::Duration;

pub struct Report {
    missed: usize,
    times: HashMap<(&'static str, usize), Duration>,
}

impl Report {
    pub fn start() -> Self {
        println!("| Work | Strands | Measured | Against | Result | Target |\n|---|---:|---:|---|---:|---|");
        Self { missed: 0, times: HashMap::new() }
    }

    pub fn ratio(&mut self, work: &str, size: usize, ours: Duration, against: &str, base: Duration, most: f64) {
        let ratio = ours.div_duration_f64(base);
        let verdict = self.verdict(ratio, most);
        println!("| `{work}` | {size} | {ours:.1?} | {against}, {base:.1?} | {ratio:.2}× | {most}×{verdict} |");
    }

    /// Holds bulk work against the same work on a tenth of the data, if that was measured.
    pub fn growth(&mut self, work: &'static str, size: usize, time: Duration) {
        if let Some(&tenth) = self.times.get(&(work, size / 10)) {
            self.ratio(work, size, time, "a tenth of the data", tenth, 12.0);
        }
        self.times.insert((work, size), time);
    }

    pub fn memory(&mut self, work: &str, size: usize, megabytes: f64, most: f64) {
        let verdict = self.verdict(megabytes, most);
        println!("| `{work}` | {size} | peak memory | | {megabytes:.0} MB | {most} MB{verdict} |");
    }

    pub fn finish(self) {
        println!("\n{} targets missed", self.missed);
    }

    fn verdict(&mut self, result: f64, most: f64) -> &'static str {
        self.missed += usize::from(result > most);
        if result > most { " MISSED" } else { "" }
    }
}
