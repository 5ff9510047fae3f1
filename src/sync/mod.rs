//! Keeps a store in step with its skein's log, which the relay cannot read.
//!
//! [`Keys`] seal and open entries, a [`Replica`] applies them, and a [`Link`] is one
//! connection's part of the protocol, with no socket or clock. A [`Syncer`] runs links
//! on a thread, and its [`Watch`] says how far they have got. [`Line`] and [`cut`] serve
//! the two operations that end a log: moving and rotating.

pub mod cut;
mod keys;
mod line;
mod link;
mod replica;
mod syncer;
mod watch;

use std::sync::Arc;
use std::time::Duration;

use crate::error::Error;
pub use keys::{Keys, Kind, Sealed, part_bytes, unpack};
pub use line::Line;
pub use link::{Link, Standing};
pub use replica::{Mark, Place, Replica, via_of};
pub use syncer::{Party, Syncer};
pub use watch::{Connection, OFFLINE, Stall, Watch, shared_time};

/// A relay, and how long to wait for it when nothing is moving.
#[derive(Clone)]
pub struct Remote {
    pub endpoint: crate::relay::Endpoint,
    pub timeout: Duration,
}

/// Where warnings go. They may come from another thread, at any time.
pub type Report = Arc<dyn Fn(String) + Send + Sync>;

pub fn moved(to: &str) -> Error {
    Error::new(format!("the skein has moved to {to} (run `braid sync --server` with that URL)"))
}

fn unanswered(patience: Duration) -> Error {
    Error::new(format!("the sync server did not answer within {} s", patience.as_secs_f64()))
}
