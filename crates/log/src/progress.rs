//! How far a connection has got.

use braid_base::error::UserError;

/// How far a link has got. The default is a link that knows nothing yet.
#[derive(Clone, Debug, Default)]
pub struct SyncProgress {
    /// The last entry that the relay is known to have, and the last that the store has applied.
    pub known: i64,
    pub applied_seq: i64,
    /// Whether the store has all that the log had when it was opened.
    pub caught_up: bool,
    /// Every change of this store's before this revision is in the log.
    pub confirmed_before: i64,
    /// How many appends the relay has acknowledged.
    pub answers: usize,
    /// Whether entries that this replica is waiting for are on their way.
    pub expects_entries: bool,
    /// Why nothing more will be confirmed.
    pub refusal: Option<UserError>,
    pub is_rotated: bool,
}

impl SyncProgress {
    pub fn is_confirmed(&self, revision: i64) -> bool {
        revision < self.confirmed_before
    }

    /// Whether the log has been read, and the changes up to this revision are in it or never will be.
    pub fn is_settled(&self, revision: i64) -> bool {
        self.caught_up && (self.is_confirmed(revision) || self.refusal.is_some())
    }
}
