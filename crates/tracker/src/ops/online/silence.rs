//! Remembers between commands that the relay has stopped answering, so that each need not wait to find that out.
//!
//! After a timeout, commands *back off*: for a while they do not wait for the relay. Then one waits in full. If that
//! times out too, the next pause is longer.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use braid_log::{WaitFailure, WaitFailureKind};
use braid_system::files::{age, private_file};

use crate::config::Config;

const SHORTEST_PAUSE: Duration = Duration::from_secs(5);
/// Writes try again sooner than reads, since a claim that the relay has not seen may be lost.
const LONGEST_PAUSE_FOR_WRITES: Duration = Duration::from_secs(30);
const LONGEST_PAUSE_FOR_READS: Duration = Duration::from_mins(5);
/// A pause is this many times as long as the silence has lasted.
const PAUSE_PER_SILENCE: u32 = 4;
/// Two timeouts that are further apart than this are not taken for one silence.
const FORGOTTEN_AFTER: Duration = Duration::from_mins(15);

/// What an operation is about to do once it has caught up.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum StoreAccess {
    Read,
    Write,
}

/// Two empty files in the store's folder. Their modification times say when the first and the latest timeout were.
///
/// Failures to read or write them are ignored. Without them, the next command merely waits as long as this one did.
#[derive(Clone)]
pub(crate) struct SilenceMarker {
    first_timeout: PathBuf,
    latest_timeout: PathBuf,
}

/// A time in which no command has had an answer from the relay.
#[derive(Clone, Copy)]
pub(super) struct Silence {
    /// From its first timeout to its latest.
    length: Duration,
    since_latest_timeout: Duration,
}

impl SilenceMarker {
    pub(crate) fn of(config: &Config) -> Self {
        let folder = &config.store_folder;
        Self { first_timeout: folder.join("silent-since"), latest_timeout: folder.join("timed-out") }
    }

    /// The silence that is marked, if there is one.
    pub(super) fn read(&self) -> Option<Silence> {
        let since_latest_timeout = age(fs::metadata(&self.latest_timeout)).filter(|age| *age < FORGOTTEN_AFTER)?;
        let since_first_timeout = age(fs::metadata(&self.first_timeout)).unwrap_or_default();
        Some(Silence { length: since_first_timeout.saturating_sub(since_latest_timeout), since_latest_timeout })
    }

    /// Notes a timeout, if that is what ended the wait.
    pub(super) fn record_if_timed_out(&self, failure: &WaitFailure) {
        if failure.kind != WaitFailureKind::TimedOut {
            return;
        }
        if self.read().is_none() {
            touch(&self.first_timeout);
        }
        touch(&self.latest_timeout);
    }

    /// Forgets the silence, for when the relay is known to answer again.
    pub(crate) fn clear(&self) {
        fs::remove_file(&self.latest_timeout).ok();
        fs::remove_file(&self.first_timeout).ok();
    }
}

impl Silence {
    /// Whether a command should still back off.
    pub(super) fn is_pausing(self, access: StoreAccess) -> bool {
        let longest_pause = match access {
            StoreAccess::Read => LONGEST_PAUSE_FOR_READS,
            StoreAccess::Write => LONGEST_PAUSE_FOR_WRITES,
        };
        let pause = self.length.saturating_mul(PAUSE_PER_SILENCE).clamp(SHORTEST_PAUSE, longest_pause);
        self.since_latest_timeout < pause
    }

    /// The silence as if it had begun with its latest timeout.
    pub(super) fn shortened(self) -> Self {
        Self { length: Duration::ZERO, ..self }
    }
}

fn touch(file: &Path) {
    if let Ok(file) = private_file(file) {
        file.set_modified(SystemTime::now()).ok();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many seconds commands back off after a silence of this many seconds.
    fn pause_after(silent_seconds: u64, access: StoreAccess) -> usize {
        let length = Duration::from_secs(silent_seconds);
        let silence_at = |second| Silence { length, since_latest_timeout: Duration::from_secs(second) };
        (0..).take_while(|&second| silence_at(second).is_pausing(access)).count()
    }

    #[test]
    fn the_pause_grows_with_the_silence_up_to_a_limit() {
        assert_eq!([0, 5, 60, 3600].map(|seconds| pause_after(seconds, StoreAccess::Read)), [5, 20, 240, 300]);
        assert_eq!([0, 5, 60, 3600].map(|seconds| pause_after(seconds, StoreAccess::Write)), [5, 20, 30, 30]);
    }
}
