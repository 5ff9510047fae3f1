//! A [`PendingWrite`] is a change between its commit and its confirmation.

use braid_base::error::Result;

use super::results::{Saved, SyncStatus, WithWarnings};
use crate::ops::online::PendingConfirmation;

/// A change that is saved on this machine, and that the relay may not have yet.
///
/// It does not borrow its session, so a server can go on to other calls while this one waits for the relay.
pub struct PendingWrite<T> {
    pub(super) result: T,
    pub(super) warnings: Vec<String>,
    /// `None` if the session has no sync thread.
    pub(super) confirmation: Option<PendingConfirmation>,
}

impl<T> PendingWrite<T> {
    /// Waits for the relay to confirm the change, for no longer than the sync timeout allows.
    pub fn confirm(mut self) -> Result<Saved<T>> {
        let sync = match self.confirmation {
            Some(confirmation) => confirmation.wait(&mut self.warnings)?,
            None => SyncStatus::Offline,
        };
        Ok(Saved { result: self.result, sync, warnings: self.warnings })
    }

    /// Gives the result with no wait, for an operation that has already learned what the relay has.
    pub(crate) fn skip_confirmation(self) -> WithWarnings<T> {
        WithWarnings { result: self.result, warnings: self.warnings }
    }

    /// The same write, with its result converted.
    pub(crate) fn try_map<U>(self, convert: impl FnOnce(T) -> Result<U>) -> Result<PendingWrite<U>> {
        let result = convert(self.result)?;
        Ok(PendingWrite { result, warnings: self.warnings, confirmation: self.confirmation })
    }
}
