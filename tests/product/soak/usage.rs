//! The resources that a long-running server uses, and whether they grow.

use std::fs;
use std::path::Path;

/// What one server uses at one moment.
#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    memory_kib: u64,
    open_files: u64,
    write_ahead_log_kib: u64,
}

/// How far a run's second half may be above its first.
const ALLOWED_GROWTH: Usage = Usage { memory_kib: 4096, open_files: 4, write_ahead_log_kib: 4096 };

impl Usage {
    /// Measures a process and its store's write-ahead log. `None` if either cannot be read, as on a system with no
    /// `/proc`.
    pub fn measure(process_id: u32, write_ahead_log: &Path) -> Option<Self> {
        let status = fs::read_to_string(format!("/proc/{process_id}/status")).ok()?;
        let (_, after_label) = status.split_once("VmRSS:")?;
        let memory_kib = after_label.split_whitespace().next()?.parse().ok()?;

        let open_files = fs::read_dir(format!("/proc/{process_id}/fd")).ok()?.count() as u64;
        let write_ahead_log_kib = write_ahead_log.metadata().ok()?.len() / 1024;
        Some(Self { memory_kib, open_files, write_ahead_log_kib })
    }

    /// The highest value of each figure.
    pub fn highest(usages: &[Self]) -> Self {
        let mut highest = Self::default();
        for usage in usages {
            highest.memory_kib = highest.memory_kib.max(usage.memory_kib);
            highest.open_files = highest.open_files.max(usage.open_files);
            highest.write_ahead_log_kib = highest.write_ahead_log_kib.max(usage.write_ahead_log_kib);
        }
        highest
    }
}

/// Checks that the second half of a run's samples is not much above the first.
pub fn assert_no_growth(samples: &[Usage]) {
    // The last sample may have been taken as the run ended.
    let (_last, earlier_samples) = samples.split_last().unwrap();
    let (first_half, second_half) = earlier_samples.split_at(samples.len() / 2);
    assert!(!second_half.is_empty(), "there are too few samples");
    let early = Usage::highest(first_half);
    let late = Usage::highest(second_half);

    let check = |name: &str, figure: fn(Usage) -> u64| {
        assert!(figure(early) > 0, "{name} was not measured");
        assert!(figure(late) <= figure(early) + figure(ALLOWED_GROWTH), "{name} grew");
    };
    check("memory", |usage| usage.memory_kib);
    check("the write-ahead log", |usage| usage.write_ahead_log_kib);

    // A server has a dozen more files open while it runs git, so their peak is down to chance. A leak raises the floor.
    let fewest_open_files = |half: &[Usage]| {
        let measured = half.iter().map(|usage| usage.open_files).filter(|&count| count > 0);
        measured.min().expect("the number of open files was not measured")
    };
    let allowed = fewest_open_files(first_half) + ALLOWED_GROWTH.open_files;
    assert!(fewest_open_files(second_half) <= allowed, "the number of open files grew");
}
