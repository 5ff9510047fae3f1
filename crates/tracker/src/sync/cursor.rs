//! What a store remembers of the log that it follows, and what one connection knows of that log.

use braid_log::LogPosition;
use braid_log::wire::{Hex, RelayId};
use serde::{Deserialize, Serialize};

/// Which log a store follows, and how far it has applied it.
///
/// It is saved as JSON, in the same transaction as the entries that advance it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct SyncCursor {
    /// How many times the store has started a log from its beginning. It is 0 until the store first meets a relay.
    pub epoch: u64,
    /// The relay that has the log.
    pub relay: Option<RelayId>,
    /// The URL at which the store met that relay.
    #[serde(rename = "via")]
    pub url_hash: Option<UrlHash>,
    /// Whether the user must have chosen that URL before the relay token is sent to it.
    ///
    /// Once a store has met a relay, this is false only if the first release made the cursor. That release sent the
    /// token to any server, and did not write this key.
    #[serde(rename = "via_needs_choice")]
    pub url_needs_choice: bool,
    /// The last entry that the store has applied.
    #[serde(rename = "at")]
    pub position: LogPosition,
    /// Whether that entry left its batch unfinished.
    pub mid_batch: bool,
}

/// A hash of a URL. The URL itself is not stored, since it may hold a password.
pub(crate) type UrlHash = Hex<32>;

/// The form in which a [`SyncCursor`] has this URL.
pub(crate) fn hash_url(url: &str) -> UrlHash {
    Hex(blake3::hash(url.as_bytes()).into())
}

/// What one connection knows of the log that it has open.
pub(super) struct OpenLog {
    /// The store's epoch when the log was opened. If that changes, another process has started the store on a new log.
    pub(super) epoch: u64,
    /// The last entry that the relay sent on this connection. The store may be further on, through another process.
    pub(super) last_received: LogPosition,
    /// The number of the log's last entry when it was opened. A store that has that entry has caught up.
    pub(super) head_when_opened: i64,
}
