//! The [`Caller`] of one operation: their settings, and the warnings that its result will carry.

use std::cell::RefCell;
use std::collections::HashSet;

use braid_log::SyncHandle;

use crate::config::Config;
use crate::ops::SessionMode;

/// More warnings than this would bury the result.
const MAX_WARNINGS: usize = 30;

/// Who one operation is for, and the warnings that it has collected for them.
pub(crate) struct Caller<'a> {
    pub(super) config: &'a Config,
    /// `None` if the session has no sync thread.
    pub(super) sync_handle: Option<&'a SyncHandle>,
    /// In a cell so that a query, which has only shared references, can add to them.
    warnings: RefCell<Vec<String>>,
}

impl<'a> Caller<'a> {
    pub(crate) fn new(config: &'a Config, sync_handle: Option<&'a SyncHandle>, mode: SessionMode) -> Self {
        let mut warnings = Vec::new();

        // The relay's access token is withheld from a relay that the user did not choose, which may be why there is no
        // connection. A command warns of that when it starts. A server's stderr is seldom read, so a server repeats the
        // warning in each result for as long as it is offline.
        if mode == SessionMode::Server && !sync_handle.is_some_and(SyncHandle::is_connected) {
            warnings.extend(config.withheld_token_warning());
        }

        Self { config, sync_handle, warnings: RefCell::new(warnings) }
    }

    pub(super) fn add_warnings(&self, warnings: impl IntoIterator<Item = String>) {
        self.warnings.borrow_mut().extend(warnings);
    }

    pub(super) fn clear_warnings(&self) {
        self.warnings.borrow_mut().clear();
    }

    /// Takes the warnings, without repeats. If there are too many, the last line counts those that are left out.
    pub(crate) fn take_warnings(&self) -> Vec<String> {
        let mut seen = HashSet::new();
        let mut warnings = Vec::new();
        for warning in self.warnings.take() {
            let is_new = seen.insert(warning.clone());
            if is_new {
                warnings.push(warning);
            }
        }

        if warnings.len() > MAX_WARNINGS {
            let left_out = warnings.split_off(MAX_WARNINGS - 1);
            warnings.push(format!("and {} more warnings", left_out.len()));
        }
        warnings
    }
}
