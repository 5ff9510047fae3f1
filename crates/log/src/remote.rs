//! Where a log is.

use std::sync::Arc;
use std::time::Duration;

use braid_base::error::UserError;

/// A relay, and how long to wait for it when nothing is moving.
#[derive(Clone)]
pub struct Remote {
    pub endpoint: crate::Endpoint,
    pub timeout: Duration,
}

/// Where warnings go. They may come from another thread, at any time.
pub type WarningSink = Arc<dyn Fn(String) + Send + Sync>;

pub(crate) fn unanswered(patience: Duration) -> UserError {
    UserError::new(format!("the sync server did not answer within {} s", patience.as_secs_f64()))
}
