//! Prints each figure beside its target, as a Markdown table.

use std::time::Duration;

pub struct Report {
    missed: usize,
}

impl Report {
    pub fn start() -> Self {
        println!("| Work | Strands | Measured | Against | Result | Target |\n|---|---:|---:|---|---:|---|");
        Self { missed: 0 }
    }

    pub fn ratio(&mut self, work: &str, size: usize, ours: Duration, against: &str, base: Duration, most: f64) {
        let ratio = ours.div_duration_f64(base);
        let verdict = self.verdict(ratio, most);
        println!("| `{work}` | {size} | {ours:.1?} | {against}, {base:.1?} | {ratio:.2}× | {most}×{verdict} |");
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
