//! Waiting for something that another process does.

use std::thread;
use std::time::{Duration, Instant};

/// The longest that a test waits for anything. Only a test that has failed waits this long.
pub const TIMEOUT: Duration = Duration::from_secs(60);

const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// Calls `attempt` until it gives a value. `description` says in the failure what was awaited.
#[track_caller]
pub fn wait_for<T>(description: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(value) = attempt() {
            return value;
        }
        assert!(started.elapsed() < TIMEOUT, "gave up waiting until {description}");
        thread::sleep(POLL_INTERVAL);
    }
}

/// Calls `condition` until it is true.
#[track_caller]
pub fn wait_until(description: &str, mut condition: impl FnMut() -> bool) {
    wait_for(description, || condition().then_some(()));
}
