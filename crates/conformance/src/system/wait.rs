//! Waiting for something, with a deadline that turns a hang into a failure.

use std::time::Duration;

/// The longest that the runner waits for anything.
pub const DEADLINE: Duration = Duration::from_secs(60);

const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// Does `work`, and fails the step if it outlasts the [`DEADLINE`]. `awaited` describes it in that failure.
pub async fn with_deadline<T>(awaited: &str, work: impl Future<Output = T>) -> T {
    match tokio::time::timeout(DEADLINE, work).await {
        Ok(result) => result,
        Err(_) => panic!("gave up waiting for {awaited}"),
    }
}

/// Polls until `condition` holds, for no longer than the [`DEADLINE`].
pub async fn wait_until(awaited: &str, mut condition: impl FnMut() -> bool) {
    with_deadline(awaited, async {
        while !condition() {
            pause().await;
        }
    })
    .await;
}

/// Sleeps for the time between two polls.
pub async fn pause() {
    tokio::time::sleep(POLL_INTERVAL).await;
}
