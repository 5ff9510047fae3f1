//! The checks that need the relay: that the store is in sync with it, and that the two clocks agree.

use std::sync::Arc;

use braid_base::error::{Result, UserError};
use jiff::SignedDuration;

use super::diagnosis::NOT_CHECKED;
use crate::config::Config;
use crate::ops::rotation_notice;
use crate::ops::sync::{SyncedStore, missing_update_error, only_copy_note};

/// A lease of a few minutes is still judged about right by a clock that is off by no more than this.
const MAX_CLOCK_SKEW: SignedDuration = SignedDuration::from_secs(30);

/// What came of trying to sync. Both checks use the one attempt.
pub(super) enum RelayState {
    /// The settings name no relay.
    NotSet,
    /// The sync failed for this reason.
    Failed(UserError),
    /// The store has read the whole log, and sent all that it has.
    Synced(Box<SyncedStore>),
}

impl RelayState {
    /// Syncs the store once, if the settings name a relay, and returns how that went.
    pub fn after_syncing(config: &Config) -> Self {
        if config.sync_server.is_none() {
            return Self::NotSet;
        }
        match sync_now(config) {
            Ok(synced) => Self::Synced(Box::new(synced)),
            Err(error) => Self::Failed(error),
        }
    }
}

fn sync_now(config: &Config) -> Result<SyncedStore> {
    let ignore_warnings = Arc::new(drop);
    let synced = SyncedStore::open(config.clone(), ignore_warnings)?;
    synced.flush()?;
    Ok(synced)
}

/// Checks that the sync worked, found the skein not rotated, and left no update waiting for one that is missing.
pub(super) fn check_relay(relay: &RelayState, config: &Config) -> Result<String> {
    let synced = match relay {
        RelayState::NotSet => return Ok(only_copy_note(config.skein_folder())),
        RelayState::Failed(error) => return Err(error.clone()),
        RelayState::Synced(synced) => synced,
    };
    if let Some(notice) = rotation_notice(&synced.config) {
        return Err(notice);
    }
    if let Some(error) = synced.store.read(missing_update_error)? {
        return Err(error);
    }

    Ok(format!("in sync with {}", config.shown_server().unwrap_or_default()))
}

/// Checks this machine's clock against the relay's.
pub(super) fn check_clock(relay: &RelayState) -> Result<String> {
    let synced = match relay {
        RelayState::NotSet => return Ok(format!("{NOT_CHECKED}: there is no relay to compare it with")),
        RelayState::Failed(_) => {
            return Err(UserError::new(format!("{NOT_CHECKED}: the sync server could not be reached")));
        }
        RelayState::Synced(synced) => synced,
    };
    let Some(relay_lead) = synced.clock_offset() else {
        return Ok(format!("{NOT_CHECKED}: the sync server does not give its time"));
    };
    if relay_lead.abs() <= MAX_CLOCK_SKEW {
        return Ok("it agrees with the relay's".to_owned());
    }

    let direction = if relay_lead.is_negative() { "ahead of" } else { "behind" };
    let skew_in_whole_seconds = SignedDuration::from_secs(relay_lead.as_secs().abs());
    Err(UserError::new(format!("this machine's clock is {skew_in_whole_seconds:#} {direction} the relay's"))
        .hint("set the clock that is wrong; offline, leases are judged by this one"))
}
