//! How far a connection has got in reading its log and in sending its changes.

use braid_base::error::UserError;
use serde::{Deserialize, Serialize};

/// What a protocol client reports after each step. The default is a connection that knows nothing yet.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SyncProgress {
    /// The number of the last entry that the relay is known to have.
    pub known_head: i64,
    /// The number of the last entry that the store has applied.
    pub applied_seq: i64,
    /// Whether the store has all that the log had when it was opened.
    pub caught_up: bool,
    /// Every change that this store made before this revision is in the log.
    pub confirmed_before: i64,
    /// How many appends the relay has acknowledged on this connection.
    pub acknowledged_appends: usize,
    /// Whether entries that the store is waiting for are on their way.
    pub expects_entries: bool,
    /// Why nothing more will be confirmed, such as a full log.
    pub refusal: Option<UserError>,
    /// Whether a rotation has ended the skein.
    pub is_rotated: bool,
}

impl SyncProgress {
    /// Whether the store's changes up to this revision are in the log.
    pub fn is_confirmed(&self, revision: i64) -> bool {
        revision < self.confirmed_before
    }

    /// Whether there is nothing left to wait for: the store has caught up with the log, and its changes up to
    /// `revision` are either confirmed or stopped by a refusal.
    pub fn is_settled(&self, revision: i64) -> bool {
        self.caught_up && (self.is_confirmed(revision) || self.refusal.is_some())
    }

    /// Whether anything that a waiting command cares about has moved since `earlier`.
    ///
    /// Once the store has caught up, reading more entries does not count. Otherwise a busy log would keep restarting
    /// the timeout of a command whose own change is stuck, and that command would wait for ever.
    pub(crate) fn has_advanced_since(&self, earlier: &Self) -> bool {
        let has_sent_more = self.confirmed_before != earlier.confirmed_before
            || self.acknowledged_appends != earlier.acknowledged_appends;
        let has_read_more = self.applied_seq != earlier.applied_seq;
        has_sent_more || (has_read_more && !earlier.caught_up)
    }
}
