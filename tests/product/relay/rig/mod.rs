//! The servers that the relay's tests start, and the clients that they use.

mod client;
mod cluster;
mod database;
mod keys;
mod process;
mod relay;
mod replica;
mod tap;

use std::thread;
use std::time::{Duration, Instant};

pub use client::{Client, Frame, Log, START, entry_id, hex};
pub use cluster::Cluster;
pub use database::Database;
pub use keys::{Keys, batch, part};
pub use process::{Port, Process};
pub use relay::Relay;
pub use replica::Replica;
pub use tap::Tap;

/// Only a test that has failed waits this long.
pub const PATIENCE: Duration = Duration::from_secs(60);

#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < PATIENCE, "gave up waiting until {what}");
        thread::sleep(Duration::from_millis(10));
    }
}
