//! How sync tells the user of a problem that fails no operation.

use std::sync::Arc;

use braid_base::error::UserError;

/// Where warnings go. They may come from another thread, at any time.
pub type WarningSink = Arc<dyn Fn(String) + Send + Sync>;

/// The warning that work goes on without the relay.
pub fn offline_warning(cause: &UserError) -> String {
    format!("working offline: {}", cause.message)
}

/// How an [`offline_warning`] starts.
// SHIM: use `offline_warning` to word the warning. Nothing need look for it: `SyncNow::run` and `Rotate::run` never
// report it, so `cli/sync.rs` needs no filter, and `init` calls `braid_tracker::ops::sync::first_sync`, which returns
// `FirstSync::Offline { warning }`.
pub const OFFLINE_WARNING_PREFIX: &str = "working offline";
