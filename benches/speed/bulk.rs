//! Imports and first syncs, against bare Loro encoding and against a tenth of the data.

use std::time::Duration;

use crate::measure::{median, peak_megabytes, time};
use crate::relay::{self, Relay};
use crate::report::Report;
use crate::skein::Skein;
use crate::{bare, data, words};

const ROUNDS: usize = 5;

pub fn run(report: &mut Report, skeins: &[Skein]) {
    let relays = Vec::from_iter(skeins.iter().map(|_| Relay::start()));
    // Copies, since later rows need each skein as it was imported.
    let writers = Vec::from_iter(skeins.iter().zip(&relays).map(|(skein, relay)| skein.copy(&relay.url)));
    for writer in &writers {
        report.memory("first upload", writer.size, peak_megabytes(writer.braid(&words("sync"))), 300.0);
    }
    // Every size runs in every round, so that drift in the machine's speed cancels out.
    let rounds = [(); ROUNDS].map(|()| Vec::from_iter(skeins.iter().zip(&writers).map(round)));
    for (at, (skein, writer)) in skeins.iter().zip(&writers).enumerate() {
        let [import, encoding, fetch] =
            [0, 1, 2].map(|job| median(rounds.iter().map(|times| times[at][job]).collect()));
        for (work, time) in [("import", import), ("first sync", fetch)] {
            report.ratio(work, skein.size, time, "bare Loro encoding", encoding, 4.0);
            report.growth(work, skein.size, time);
        }
        report.memory("import", skein.size, peak_megabytes(skein.import_into(&Skein::empty(""))), 300.0);
        relay::measure_writes(report, writer, skein);
    }
}

fn round((skein, writer): (&Skein, &Skein)) -> [Duration; 3] {
    let import = time(skein.import_into(&Skein::empty("")));
    let encoding = data::Issues::new().take(skein.size).map(|one| bare::encoding(&one)).sum();
    [import, encoding, time(writer.replica().braid(&words("sync")))]
}
