//! Has the processes on one machine take turns at a mirror. Those that wait then often find their work done: the next
//! push carries all their writes, and one fetch serves them all.
//!
//! Turns only save work. A process that goes ahead without one may have to push or fetch twice, and loses nothing.

use std::fs::{File, TryLockError};
use std::io;
use std::path::Path;
use std::time::{Duration, Instant, SystemTime};

use braid_system::files::private_file;
use tokio::time::sleep;

const POLL_INTERVAL: Duration = Duration::from_millis(3);
/// Nobody waits longer than this for a process that is getting nowhere, since it may be suspended.
const LONGEST_PATIENCE: Duration = Duration::from_secs(3);

/// A file that is locked during a turn. Its modification time is when any process's transfer last moved on.
pub(super) struct Turns {
    file: File,
    patience: Duration,
}

impl Turns {
    pub(super) fn open(mirror_folder: &Path, sync_timeout: Duration) -> io::Result<Self> {
        let file = private_file(&mirror_folder.join("turn"))?;
        // Half the timeout is left for this process's own attempt.
        Ok(Self { file, patience: LONGEST_PATIENCE.min(sync_timeout / 2) })
    }

    /// Waits for a turn, or for as long as the others' transfers advance. Returns whether it had to wait.
    pub(super) async fn begin(&self, on_advance: impl Fn()) -> bool {
        let mut has_waited = false;
        let mut last_advance = self.last_advance();
        let mut waiting_since = Instant::now();
        while matches!(self.file.try_lock(), Err(TryLockError::WouldBlock)) && waiting_since.elapsed() < self.patience {
            has_waited = true;
            sleep(POLL_INTERVAL).await;
            if self.last_advance() != last_advance {
                last_advance = self.last_advance();
                waiting_since = Instant::now();
                on_advance();
            }
        }
        has_waited
    }

    /// Ends the turn. So does the end of the process.
    pub(super) fn end(&self) {
        self.file.unlock().ok();
    }

    /// Shows those who wait that a transfer has moved on.
    pub(super) fn record_advance(&self) {
        self.file.set_modified(SystemTime::now()).ok();
    }

    fn last_advance(&self) -> Option<SystemTime> {
        self.file.metadata().ok()?.modified().ok()
    }
}
