//! Times imports and first syncs. Each is compared with the time that Loro alone takes to encode the same issues, and
//! with the same work on a tenth of the data.

use std::time::Duration;

use crate::bare::time_loro_encoding;
use crate::data::Issues;
use crate::measure::{median, peak_megabytes, time_command};
use crate::relay::{self, Relay};
use crate::report::Report;
use crate::skein::{NO_RELAY, Skein, words};

const ROUNDS: usize = 5;
const MAX_MEGABYTES: f64 = 300.0;
/// An import or a first sync may take this many times as long as Loro alone takes to encode the issues.
const MAX_ENCODING_RATIO: f64 = 4.0;

/// Measures the bulk work on each skein, and then the writes that go through its relay.
pub fn measure(report: &mut Report, skeins: &[Skein]) {
    let mut subjects: Vec<_> = skeins.iter().map(Subject::new).collect();
    for subject in &subjects {
        let megabytes = peak_megabytes(subject.synced_copy.braid(&words("sync")));
        report.memory("first upload", subject.skein.size, megabytes, MAX_MEGABYTES);
    }

    // Every size runs in every round, so that drift in the machine's speed cancels out.
    for _ in 0..ROUNDS {
        for subject in &mut subjects {
            subject.time_one_round();
        }
    }

    for subject in &subjects {
        subject.report(report);
        relay::measure_writes(report, &subject.synced_copy, subject.skein);
    }
}

/// One skein, a relay for it, and its times so far.
struct Subject<'a> {
    skein: &'a Skein,
    /// The replica that uploads to the relay. It is a copy, since later measurements need the skein as it was imported.
    synced_copy: Skein,
    _relay: Relay,
    import_times: Vec<Duration>,
    encoding_times: Vec<Duration>,
    first_sync_times: Vec<Duration>,
}

impl<'a> Subject<'a> {
    fn new(skein: &'a Skein) -> Self {
        let relay = Relay::start();
        Self {
            skein,
            synced_copy: skein.copy(&relay.url),
            _relay: relay,
            import_times: Vec::new(),
            encoding_times: Vec::new(),
            first_sync_times: Vec::new(),
        }
    }

    /// Times one import, one encoding of the same issues by Loro alone, and one new replica's first sync.
    fn time_one_round(&mut self) {
        self.import_times.push(self.time_import());

        let issues = Issues::new().take(self.skein.size);
        self.encoding_times.push(issues.map(|issue| time_loro_encoding(&issue)).sum());

        let new_replica = self.synced_copy.replica();
        self.first_sync_times.push(time_command(new_replica.braid(&words("sync"))));
    }

    fn time_import(&self) -> Duration {
        let target = Skein::empty(NO_RELAY);
        time_command(self.skein.import_into(&target))
    }

    /// Reports the median times against their targets. Then runs one more import, to measure its memory.
    fn report(&self, report: &mut Report) {
        let size = self.skein.size;
        let encoding_time = median(self.encoding_times.clone());
        for (work, times) in [("import", &self.import_times), ("first sync", &self.first_sync_times)] {
            let time = median(times.clone());
            report.ratio(work, size, time, "bare Loro encoding", encoding_time, MAX_ENCODING_RATIO);
            report.growth(work, size, time);
        }

        let target = Skein::empty(NO_RELAY);
        report.memory("import", size, peak_megabytes(self.skein.import_into(&target)), MAX_MEGABYTES);
    }
}
