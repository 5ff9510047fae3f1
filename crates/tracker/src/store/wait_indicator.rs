//! Lets other threads see that one thread is waiting on something outside this process, so that their reads need not
//! queue behind it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

/// A wait counts as long after this time. Writers that are only taking turns wait for less.
pub const LONG_WAIT: Duration = Duration::from_secs(1);

/// Shows whether a wait is under way. Its clones all show the same wait.
#[derive(Clone, Default)]
pub struct WaitIndicator {
    waiting_since: Arc<Mutex<Option<Instant>>>,
}

impl WaitIndicator {
    /// Marks a wait, until the guard is dropped. A wait inside another counts from the start of the outer one.
    pub fn begin(&self) -> WaitGuard {
        let mut waiting_since = self.waiting_since.lock();
        let outer_wait = *waiting_since;
        if outer_wait.is_none() {
            *waiting_since = Some(Instant::now());
        }
        WaitGuard { indicator: self.clone(), outer_wait }
    }

    /// Whether a wait is under way that has lasted for [`LONG_WAIT`].
    pub fn is_long(&self) -> bool {
        self.waiting_since.lock().is_some_and(|since| since.elapsed() >= LONG_WAIT)
    }
}

/// When it is dropped, it puts its [`WaitIndicator`] back as it was before the wait began.
pub struct WaitGuard {
    indicator: WaitIndicator,
    outer_wait: Option<Instant>,
}

impl Drop for WaitGuard {
    fn drop(&mut self) {
        *self.indicator.waiting_since.lock() = self.outer_wait;
    }
}
