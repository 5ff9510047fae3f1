//! Remembers between commands that the relay has just failed to answer, so that each need not wait to find that out.

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use braid_log::{WaitFailure, WaitFailureKind};
use braid_system::files::private_file;

use crate::config::Config;

/// How long a timeout is remembered.
const RECENT: Duration = Duration::from_secs(5);

/// An empty file in the store's folder, whose modification time says when a wait last timed out.
///
/// Failures to read or write it are ignored. Without it, the next command merely waits as long as this one did.
#[derive(Clone)]
pub(crate) struct TimeoutMarker {
    file: PathBuf,
}

impl TimeoutMarker {
    pub(crate) fn of(config: &Config) -> Self {
        Self { file: config.store_folder.join("timed-out") }
    }

    /// Whether a wait has timed out in the last few seconds.
    pub(super) fn is_recent(&self) -> bool {
        self.age().is_some_and(|age| age < RECENT)
    }

    fn age(&self) -> Option<Duration> {
        let modified = fs::metadata(&self.file).ok()?.modified().ok()?;
        modified.elapsed().ok()
    }

    /// Sets the marker to now, if what ended the wait was its timeout.
    pub(super) fn set_if_timed_out(&self, failure: &WaitFailure) {
        if failure.kind == WaitFailureKind::TimedOut
            && let Ok(file) = private_file(&self.file)
        {
            file.set_modified(SystemTime::now()).ok();
        }
    }

    /// Forgets the timeout, for when the relay is known to answer again.
    pub(crate) fn clear(&self) {
        fs::remove_file(&self.file).ok();
    }
}
