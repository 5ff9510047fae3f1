//! How sync tells the user of a problem that fails no operation.

use std::sync::Arc;

use braid_base::error::UserError;

/// Where warnings go. They may come from another thread, at any time.
pub type WarningSink = Arc<dyn Fn(String) + Send + Sync>;

/// The warning that work goes on without the relay.
pub fn offline_warning(cause: &UserError) -> String {
    format!("working offline: {}", cause.message)
}
