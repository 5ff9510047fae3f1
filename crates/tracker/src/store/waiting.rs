//! Lets other threads see that one is waiting for someone else, so that reads need not queue behind it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

/// A wait this long is no longer one of the ordinary turns that writers take.
pub const LONG_WAIT: Duration = Duration::from_secs(1);

/// When the present wait began, if there is one.
#[derive(Clone, Default)]
pub struct WaitIndicator(Arc<Mutex<Option<Instant>>>);

/// Ends the wait when it is dropped, unless that had begun earlier.
pub struct WaitGuard {
    waiting: WaitIndicator,
    earlier: Option<Instant>,
}

impl WaitIndicator {
    pub fn begin(&self) -> WaitGuard {
        let mut since = self.0.lock();
        let earlier = *since;
        since.get_or_insert_with(Instant::now);
        WaitGuard { waiting: self.clone(), earlier }
    }

    pub fn is_long(&self) -> bool {
        self.0.lock().is_some_and(|since| since.elapsed() >= LONG_WAIT)
    }
}

impl Drop for WaitGuard {
    fn drop(&mut self) {
        *self.waiting.0.lock() = self.earlier;
    }
}
